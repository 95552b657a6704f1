"""`fit --data.unlabelled`, with a teacher of its own or with given ones."""

import shutil
import signal
import subprocess
import weakref
from pathlib import Path

import pytest

import spanwright
from lightning_modules import SequenceTagger
from lightning_modules.saving.checkpoint import read_checkpoint
from standoff import Document, formats
from standoff.errors import ConfigError
from tests.offline_wandb import read_runs
from tests.runs import assert_same_weights, column, kill_training, results, weights
from tests.toy_corpus import found, make_documents

POOL = make_documents(150, seed=5)


@pytest.fixture(scope="module")
def pool(tmp_path_factory):
    path = tmp_path_factory.mktemp("pool") / "pool.jsonl"
    formats.write([Document(document.id, document.text) for document in POOL], path)
    return path


@pytest.fixture(scope="module")
def arguments(fit_arguments, pool):
    return [*fit_arguments, "--data.unlabelled", str(pool), "--trainer.max_epochs", "2"]


@pytest.fixture(scope="module")
def taught_run(tmp_path_factory, arguments):
    from cli import main

    folder = tmp_path_factory.mktemp("taught") / "run"
    assert main([*arguments, "--trainer.logger", "true", "--run_dir", str(folder)]) == 0
    return folder


def test_the_teacher_is_the_model_that_the_annotations_alone_give(cli, fit_arguments, taught_run):
    cli(*fit_arguments, "--trainer.max_epochs", 2, "--run_dir", "plain")
    plain, teacher = weights("plain", "best"), weights(taught_run / "teacher", "best")
    assert all(plain[name].equal(teacher[name]) for name in plain)
    silver = formats.read(taught_run / "silver.jsonl")
    assert list(map(found, silver)) == list(map(found, spanwright.load("plain").predict(silver)))
    assert column(taught_run, "step")[-1] > 1.9 * column("plain", "step")[-1]
    assert "model-labelled text from pool" in (taught_run / "model/README.md").read_text()


def test_one_wandb_run_shows_the_teacher_and_the_student(taught_run):
    ((_, history),) = read_runs(taught_run)
    names = {name for row in history for name in row}
    assert {"teacher/val/f1", "silver/spans", "val/f1"} <= names
    assert not (taught_run / "teacher/wandb").exists()
    assert len([row for row in history if "val/f1" in row]) == 2


def test_a_run_killed_in_either_stage_resumes_to_the_same_weights(cli, arguments, taught_run):
    shutil.copy(arguments[-3], "pool.jsonl")
    fit = [*arguments, "--data.unlabelled=pool.jsonl", "--run_dir=run", "--save_minutes=0"]
    kill_training(cli, fit, lambda module: module.global_step == 20)
    resume = ["fit", "--run_dir=run", "--resume"]
    kill_training(cli, resume, lambda module: module.global_step == 40)
    Path("pool.jsonl").unlink()
    shutil.rmtree("run/teacher")
    cli(*resume)
    assert_same_weights("run", taught_run)


def test_time_that_runs_out_in_the_teacher_leaves_a_run_to_resume(cli, arguments):
    result = cli(*arguments, "--run_dir=run", "--trainer.max_time=00:00:00:00", status=1)
    assert "spanwright fit --run_dir run --resume" in result.err
    assert Path("run/teacher/checkpoints/last.ckpt").exists()
    assert not Path("run/silver.jsonl").exists()


def test_sigterm_after_the_teachers_last_step_stops_the_run(cli, arguments, monkeypatch):
    monkeypatch.setattr(
        SequenceTagger, "on_train_end", lambda _: signal.raise_signal(signal.SIGTERM)
    )
    with pytest.raises(SystemExit, match="143"):
        cli(*arguments, "--run_dir=run", "--trainer.max_epochs=1")
    assert not Path("run/silver.jsonl").exists()
    monkeypatch.setattr(SequenceTagger, "on_train_end", lambda _: None)
    assert "Model: run/model" in cli("fit", "--run_dir=run", "--resume").out


@pytest.mark.parametrize("task", ["tagger", "nested"])
def test_a_student_learns_from_given_teachers_what_its_own_data_lacks(
    cli, task, toy_options, pool, trained_run
):
    """Its own few documents never have iron or lima."""
    own = [d for d in make_documents(40, seed=9) if "iron" not in d.text and "lima" not in d.text]
    formats.write(own, "few.jsonl")
    teachers = ("--teacher", trained_run, trained_run / "checkpoints/best.ckpt")
    data = ("--data.train=few.jsonl", "--data.unlabelled", pool, "--data.silver_ratio=6")
    rate = "--model.head_learning_rate=0.01"
    cli("fit", "-c", task, *toy_options, rate, *data, *teachers, "--run_dir=run")
    (document,) = spanwright.load("run").predict("we sold iron near lima today.", threshold=0.5)
    assert found(document) == [("iron", "Metal"), ("lima", "Place")]
    assert not Path("run/teacher").exists()
    assert str(trained_run) not in str(read_checkpoint(Path("run/checkpoints/best.ckpt")).record)


def test_each_round_is_taught_by_the_one_before_whose_memory_is_freed(cli, arguments, monkeypatch):
    optimizers, alive, configure = [], [], SequenceTagger.configure_optimizers

    def counting(module):
        alive.append(sum(earlier() is not None for earlier in optimizers))
        made = configure(module)
        optimizers.append(weakref.ref(made["optimizer"]))
        return made

    monkeypatch.setattr(SequenceTagger, "configure_optimizers", counting)
    cli(*arguments, "--rounds=2", "--run_dir=run")
    assert alive == [0, 0, 0]
    for teacher, student in (("run/teacher", "run/teacher-2"), ("run/teacher-2", "run")):
        silver = formats.read(f"{student}/silver.jsonl")
        assert [d.spans for d in spanwright.load(teacher).predict(silver)] == [
            d.spans for d in silver
        ]


def test_two_processes_share_the_labelling_of_a_pipe(cli, command, arguments, pool, taught_run):
    piped = ("--data.unlabelled=/dev/stdin", "--trainer.devices=2")
    subprocess.run([*command, *arguments, *piped], input=pool.read_bytes(), check=True, timeout=300)
    ours, theirs = (formats.read(run / "silver.jsonl") for run in (Path("runs/tagger"), taught_run))
    assert [d.text for d in ours] == [d.text for d in theirs]
    assert list(map(found, ours)) == list(
        map(found, spanwright.load("runs/tagger/teacher").predict(ours))
    )
    assert column("runs/tagger", "step") == column(taught_run, "step")
    assert sorted(path.name for path in Path().iterdir()) == ["runs"]


def test_held_out_text_is_never_trained_on_and_other_scored_text_is_named(
    cli, arguments, corpus, pool, trained_run
):
    texts = [d.text.upper() for d in formats.read(corpus)] + [d.text for d in POOL[:30]]
    Path("mixed.txt").write_text("\n".join(texts))
    mixed = ("--data.unlabelled=mixed.txt", "--data.unlabelled_format=lines")
    Path("large").symlink_to(trained_run)
    Path("taught.yaml").write_text("teacher: large")
    result = cli(*arguments, *mixed, "--config=taught.yaml", "--run_dir=run")
    assert "sentence(s) that are in the validation or test data" in result.err
    silver = {d.text for d in formats.read("run/silver.jsonl")}
    assert 20 < len(silver) <= 30 and silver <= {d.text for d in POOL}
    card = Path("run/model/README.md").read_text()
    cli("test", "--ckpt_path=run/checkpoints/best.ckpt")
    assert len(Path("run/model/README.md").read_text()) > len(card)
    formats.write(POOL[:30], "pool-gold.jsonl")
    result = cli("test", "--ckpt_path=run/checkpoints/best.ckpt", "--data.test=pool-gold.jsonl")
    assert "were among the model's unlabelled training text" in result.err
    assert results("run/test")["documents"] == 30


def test_what_cannot_work_is_refused_before_a_run_is_made(
    cli, arguments, fit_arguments, classifier_arguments, pool, corpus, trained_run, classifier_run
):
    Path("pool.dat").write_text("we sold tin.")
    for command, message in (
        ([*arguments, "--data.unlabelled=pool.dat"], "with --data.unlabelled_format."),
        ([*arguments, "--teacher", trained_run, classifier_run], "make no ensemble"),
        ([*fit_arguments, "--teacher", trained_run], "needs text to label"),
        ([*classifier_arguments, "--data.unlabelled", pool], "for taggers and finders"),
        ([*arguments, "--teacher", classifier_run], "is a classifier"),
        ([*arguments, "--teacher", trained_run, "--data.split_seed=1"], "would inflate"),
        ([*arguments, "--teacher", trained_run, "--data.labels=*=X"], "none of the training"),
        ([*arguments, "--data.unlabelled", corpus], "no text for a teacher"),
        ([*arguments, "--data.unlabelled", "gone.txt"], "no such file"),
    ):
        assert message in cli(*command, status=1).err
    assert not Path("runs").exists()


def test_from_python_the_pool_may_be_texts_and_the_teacher_a_run(cli, encoder, corpus, trained_run):
    texts, teacher = [document.text for document in POOL[:20]], spanwright.Run(trained_run)
    options = {"encoder": encoder(), "max_epochs": 1, "logger": False, "val_fraction": 0.1}
    run = spanwright.fit(train=[corpus], unlabelled=texts, teacher=teacher, **options)
    silver = formats.read(run.path / "silver.jsonl")
    assert len(silver) > 10 and {document.text for document in silver} <= set(texts)
    # What only a teacher has labelled is still worth annotating.
    assert len(spanwright.suggest(run, texts, 5)) == 5
    cli("fit", "--run_dir", run.path, "--resume", "--trainer.max_epochs=2")


def test_from_python_a_misplaced_pool_or_teacher_is_refused(cli, corpus, pool, run_copy):
    for given, message in (
        ({"unlabelled": ["we sold tin."], "run_dir": run_copy, "resume": True}, "was not given"),
        ({"unlabelled": [str(pool)]}, "list of files"),
        ({"unlabelled": pool, "teacher": spanwright.load(run_copy)}, "not loaded ones"),
    ):
        with pytest.raises(ConfigError, match=message):
            spanwright.fit(train=corpus, **given)


def test_a_teacher_with_labels_teaches_data_without(cli, arguments, trained_run):
    options = ("--data.labels=*=SPAN", "--teacher", trained_run, "--trainer.max_epochs=1")
    cli(*arguments, *options, "--run_dir=run")
    assert {s.label for d in formats.read("run/silver.jsonl") for s in d.spans} == {"SPAN"}
