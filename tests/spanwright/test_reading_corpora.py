"""The options for reading, and unannotated text, through the commands that train and predict."""

import json
import random
import shlex
from dataclasses import replace
from pathlib import Path

import pytest

from standoff import formats
from tests.toy_corpus import make_documents

TEST = ("test", "--ckpt_path", "run/checkpoints/best.ckpt")


def labels_in(path):
    return {span.label for document in formats.read(path) for span in document.spans}


def metrics():
    return json.loads(Path("run/test/metrics.json").read_text())


def hide_a_span(document):
    first, *others = document.spans
    return document.with_spans(others, [(first.start, first.end)])


def test_the_command_that_check_advises_reads_the_file_as_check_did(cli, toy_options):
    formats.write(make_documents(110), "plain.conll")
    lines = Path("plain.conll").read_text().split("\n")
    Path("two.tsv").write_text("\n".join(line and f"{line}\tB-Other" for line in lines))
    assert "--data.tag_column" in cli("fit", "--data.train", "two.tsv", *toy_options, status=1).err

    options = ("--tag_column", "2", "--labels", "Metal=M")
    (advised,) = json.loads(cli("check", "two.tsv", *options, "--json").out)["advice"]["commands"]
    cli(*shlex.split(advised)[1:], *toy_options, "--run_dir", "run")
    assert labels_in("run/splits/test.jsonl") == labels_in("plain.conll") - {"Metal"} | {"M"}

    # The run's options apply to a new file as far as they can, and new options must apply.
    formats.write(make_documents(20, seed=5), "new.jsonl")
    cli(*TEST, "--data.test", "new.jsonl")
    assert metrics()["labels"]["M"]["f1"] > 0.8
    cli(*TEST, "--data.labels", "M")
    assert metrics()["gold"] == metrics()["labels"]["M"]["gold"]
    for data in ((), ("--data.test", "new.jsonl")):
        assert "applies only to" in cli(*TEST, *data, "--data.articles", ".", status=1).err


def test_an_option_must_apply_to_one_of_the_training_files(cli, fit_arguments):
    for option, value in (("--data.tag_names", "[O]"), ("--data.labels", "Metl=M")):
        assert option in cli(*fit_arguments, option, value, "--run_dir", "run", status=1).err
    assert not Path("run/model").exists()

    Path("val.jsonl").write_text('{"tokens": ["we", "saw", "iron", "."], "e": [[2, 3, "Metal"]]}')
    options = (*fit_arguments, "--data.val", "val.jsonl", "--trainer.max_epochs", "1")
    assert "--data.ends" in cli(*options, "--run_dir", "run", status=1).err
    assert "1 validation" in cli(*options, "--data.ends", "exclusive", "--run_dir", "run").err


@pytest.mark.parametrize("config", ["tagger", "nested"])
def test_unannotated_words_are_neither_learned_as_outside_nor_scored(cli, toy_options, config):
    known, partly = make_documents(110), make_documents(200, seed=3)
    hidden = [replace(hide_a_span(d), id=f"h{d.id}") for d in partly if d.spans]
    raw = [replace(d, id="raw").with_spans((), [(0, len(d.text))]) for d in partly[:1]]
    formats.write([*known, *hidden, *raw], "train.jsonl")
    formats.write([hide_a_span(d) for d in make_documents(30, seed=5) if d.spans], "test.jsonl")
    files = ("--data.train", "train.jsonl", "--data.test", "test.jsonl", "--run_dir", "run")
    rate = ("--model.head_learning_rate", "0.01") if config == "nested" else ()
    notes = cli("fit", "--config", config, *files, *toy_options, *rate).err
    assert "left out documents that nobody has annotated: 1" in notes
    assert "training sentences are partly annotated" in notes
    assert any(document.unannotated for document in formats.read("run/splits/val.jsonl"))

    assert "in unannotated text, which are not scored" in cli(*TEST).err
    assert metrics()["precision"] > 0.9
    pairs = zip(formats.read("test.jsonl"), formats.read("run/test/predictions.jsonl"), strict=True)
    found = [gold.unannotated[0] in {(s.start, s.end) for s in d.spans} for gold, d in pairs]
    assert sum(found) > 0.8 * len(found)
    scored = json.loads(cli("score", "test.jsonl", "run/test/predictions.jsonl", "--json").out)
    assert scored["f1"] == metrics()["f1"]


@pytest.mark.parametrize("config", ["tagger", "nested", "classifier"])
def test_judged_suggestions_alone_train_a_model(cli, toy_options, config):
    records, chance = [], random.Random(0)
    for document in make_documents(200):
        right = {(span.start, span.end, span.label) for span in document.spans}
        for start, end, label in chance.sample(sorted(right), min(1, len(right))):
            for span, answer in (([start, end, label], "accept"), ([start, end, "X"], "reject")):
                asked = {"spans": [span], "answer": answer, "_view_id": "ner"}
                records.append(json.dumps({"text": document.text} | asked))
    Path("train.jsonl").write_text("\n".join(records))
    formats.write(make_documents(30, seed=5), "test.jsonl")
    files = ("--data.train", "train.jsonl", "--data.test", "test.jsonl", "--run_dir", "run")
    rate = ("--model.head_learning_rate", "0.01") if config == "nested" else ()
    cli("fit", "--config", config, *files, *toy_options, *rate)
    cli(*TEST)
    assert metrics()["f1"] > 0.9
    found = formats.read("run/test/predictions.jsonl")
    assert not any(document.is_partial or document.rejected for document in found)


def test_unannotated_words_are_not_suspected_of_errors(cli, trained_run):
    documents = [d for d in make_documents(20, seed=5) if d.spans]
    formats.write((d.with_spans(d.spans[1:]) for d in documents), "missed.jsonl")
    formats.write(map(hide_a_span, documents), "hidden.jsonl")
    missed, hidden = (
        json.loads(cli("check", name, "--model", trained_run, "--json").out)["suspects"]
        for name in ("missed.jsonl", "hidden.jsonl")
    )
    assert len(missed) >= len(hidden) + 0.8 * len(documents)


def test_predict_reads_lines_and_changes_the_models_labels(cli, trained_run):
    Path("in.txt").write_text("\n".join(d.text.replace("\n", " ") for d in make_documents(9)))
    predict = ("predict", trained_run, "in.txt", "--format", "lines", "-o", "out.jsonl")
    cli(*predict, "--labels", "Metal=M,*=")
    assert (len(formats.read("out.jsonl")), labels_in("out.jsonl")) == (9, {"M"})
    assert "'Metal'" in cli(*predict, "--labels", "metal", status=1).err
    assert "applies only to" in cli(*predict, "--tag_column", "2", status=1).err


@pytest.mark.parametrize("command", ["predict", "convert"])
def test_a_gold_folder_is_replaced_only_on_request(cli, trained_run, command):
    documents = make_documents(5)
    formats.write(documents, "in.jsonl")
    gold = [d.with_spans(replace(s, label="GOLD") for s in d.spans) for d in documents]
    formats.write(gold, "gold", format="brat")
    arguments = (trained_run, "in.jsonl", "-o") if command == "predict" else ("in.jsonl",)
    assert "--overwrite" in cli(command, *arguments, "gold", "--to", "brat", status=1).err
    assert labels_in("gold") == {"GOLD"}
    cli(command, *arguments, "gold", "--to", "brat", "--overwrite")
    assert "GOLD" not in labels_in("gold")
    cli(command, *arguments, "gold", "--to", "brat")  # The same files again.
