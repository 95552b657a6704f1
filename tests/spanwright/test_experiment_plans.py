from dataclasses import replace
from pathlib import Path

import pytest

from lightning_modules.tasks import find_class
from postprocess.rules.parsing import parse_rules
from spanwright.experiments.definition import read_experiment
from spanwright.experiments.planning import Planner, distinct_runs
from spanwright.locations import INSTALLED_IN, find_experiment
from standoff import formats
from tests.toy_corpus import make_documents


def plan(path, *overlays, options=()):
    planner = Planner(Path("models"), overlays, [*options], False)
    return {row.variant.name: row for row in planner.plan(read_experiment(path))}


@pytest.fixture
def written(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SPANWRIGHT_DATA", "absent")
    formats.write(make_documents(30), "toy.jsonl")

    def write(text, base="base: tagger\nsettings: {data.train: toy.jsonl}\n"):
        Path("trial.yaml").write_text(base + text, encoding="utf-8")
        return Path("trial.yaml")

    return write


@pytest.mark.parametrize(
    "name", sorted(path.stem for path in INSTALLED_IN.glob("configs/experiments/*.yaml"))
)
def test_every_shipped_experiment_resolves_for_three_cards(written, name):
    rows = plan(find_experiment(name), "3x1080")
    is_our_own = name.removeprefix("findings_") in ("nested", "best", "defaults")
    assert any(row.variant.published for row in rows.values()) != is_our_own
    for row in rows.values():
        assert row.settings["trainer"]["devices"] == 3
        assert row.encoder == row.published_encoder
        # With no data, planning cannot check these.
        kind = find_class(row.settings["model"]["class_path"], object).featurizer_class.kind
        parse_rules(row.settings["rules"], labels=["Repetition", "Doubt"], model=kind)


def test_the_papers_tables_have_their_settings_and_share_their_models(written):
    one, two, four = (plan(find_experiment(f"chernyavskiy_table{n}")) for n in (1, 2, 4))
    rates = {name: row.settings["model"]["learning_rate"] for name, row in (one | two).items()}
    assert {name for name, rate in rates.items() if rate != 2e-5} == {
        "RoBERTa, KI with CRF",
        *(name for name in two if name.startswith("XLNet") and "SI" not in name),
    }
    assert one["XLNet, KI with CRF"].variant.baseline == "XLNet, KI"
    assert two["XLNet, nesting"].variant.baseline == "XLNet, base"
    paths = [{run.path for run in distinct_runs(list(rows.values()))} for rows in (two, four)]
    assert paths[0] == paths[1]
    assert len(paths[0]) == 2 * 4 * 3
    assert two["XLNet, base"].runs[1].parent.path == one["XLNet, SI with both"].runs[1].path


def test_variants_that_an_overlay_makes_identical_run_once(cli, written):
    listing = cli("experiment", "kavehzadeh_table3", "--config", "cpu", "--dry_run").out
    assert listing.endswith("21 variant(s) need 9 run(s); 9 are not done.\n")
    assert listing.count("all-MiniLM-L6-v2") == 9
    assert not Path("runs").exists()


def test_settings_apply_in_the_order_base_variant_overlay_command_line(written):
    Path("over.yaml").write_text("model: {dropout: 0.3, warmup: 7}")
    path = written("variants:\n  x: {model: {dropout: 0.2, warmup: 5}, model.head: dense}")
    model = plan(path, "over.yaml", options=["--model.warmup=9"])["x"].settings["model"]
    assert [model[key] for key in ("scheme", "head", "dropout", "warmup")] == [
        "BIO",
        "dense",
        0.3,
        9,
    ]


def test_a_renamed_task_keeps_its_share_of_an_overlay(written):
    rows = plan(written("settings: {name: mine}", base="base: propaganda_si\n"), "cpu")
    assert rows["base"].settings["trainer"]["max_epochs"] == 3


def test_steps_add_up_and_each_is_compared_with_the_one_before(written):
    steps = "steps:\n  no:\n  1.10: {model.head: dense}\n  last: {rules: [borders]}\n"
    rows = plan(written(f"grid: {{model.dropout: [0, 0.5]}}\n{steps}"))
    assert len(rows) == 6
    last, before = rows["dropout=0.5, last"], rows["dropout=0.5, 1.10"]
    assert (last.settings["model"]["head"], last.settings["model"]["dropout"]) == ("dense", 0.5)
    assert last.variant.baseline == "dropout=0.5, 1.10"
    assert before.variant.baseline == "dropout=0.5, no"
    assert [run.path for run in last.runs] == [run.path for run in before.runs]


def test_a_grid_alone_is_compared_with_its_first_cell(written):
    rows = plan(written("grid: {model.head: [dense, crf], model.learning_rate: [1e-4]}"))
    assert {name: row.variant.baseline for name, row in rows.items()} == {
        "head=dense, learning_rate=1e-4": None,
        "head=crf, learning_rate=1e-4": "head=dense, learning_rate=1e-4",
    }


def test_a_runs_folder_follows_its_settings_data_and_encoder_but_not_their_paths(written):
    def folder(*options):
        return plan(written(""), options=["--model.encoder=enc", *options])["base"].runs[0].path

    for name in ("enc", "copy"):
        Path(name).mkdir()
        Path(name, "model.safetensors").write_text("weights")
    documents, first = formats.read("toy.jsonl"), folder()
    formats.write(documents, "moved.jsonl")
    assert first == folder(
        "--data.train=moved.jsonl", "--model.encoder=copy", "--trainer.devices=1"
    )
    seen = {first, folder("--trainer.max_epochs=3")}
    formats.write([replace(documents[0], spans=()), *documents[1:]], "toy.jsonl")
    seen.add(folder())
    Path("enc/model.safetensors").write_text("other weights")
    assert len({*seen, folder()}) == 4


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("variant: {}", "Did you mean 'variants'?"),
        ("variants: [a, b]", "variants must hold"),
        ("variants:\n  a:\n  a: {rules: []}", "'a' is given again in line 5"),
        ("variants:\n  a:\n  b: {model.haed: dense}", "Variant 'b'"),
        ("variants:\n  a:\n  b: {model.dropout: 2}", "--model.dropout is 2"),
        ("variants:\n  a:\n  b: {rules: [nesting]}", "is for classifiers"),
        ("variants:\n  a:\n  b: {data.test_fraction: 0}", "no test data"),
        (
            "variants:\n  a:\n  b: {data.val_fraction: 0, adapt.least_val_spans: 0}",
            "nothing to tune the threshold on",
        ),
        ("variants:\n  a:\n  b: {threshold: 35}", "Give 0.01 to 1"),
        ("variants:\n  a:\n  b: {base: classifier, threshold: 0.3}", "Only finders"),
        ("split: val\nvariants:\n  a: {data.val_fraction: 0}", "no validation data"),
        ("variants:\n  a:\n  b: {data.val: absent.jsonl}", "no such file"),
        ("variants:\n  a:\n  b: {data.unlabelled: absent.txt}", "Correct data.unlabelled"),
        ("variants:\n  a:\n  b: {teacher: runs/a}", "needs text to label"),
        ("variants:\n  a:\n  b: {model.encoder: ./absent}", "cannot be loaded"),
        ("variants:\n  a: {start_from: b}\n  b:", "before it"),
        ("variants:\n  a:\n  b: {start_from: a, model.head: dense}", "keeps that model's head"),
        (
            "variants:\n  a: {base: classifier}\n  b: {start_from: a}",
            "but 'a' is a classifier",
        ),
        ("variants:\n  a:\n  b: {start_from: a, data.split_seed: 1}", "holds out"),
        ("variants:\n  a:\n  b: {trainer: {accelerator: gpu, devices: 99}}", "cannot be used here"),
        ("variants:\n  a: {like: b}\n  b:", "not listed before"),
        ("variants:\n  a: {baseline: c}", "No variant is called 'c'"),
        ("variants:\n  a:\n  b: {baseline: a, split: val}", "different data"),
        ("variants:\n  a: {seed_everything: 3}", "under `seeds`"),
        ("variants:\n  a: {model: dense}", "model must hold"),
        ("variants:\n  a: {base: }", "`base` is empty"),
        ("seeds: [1]\nvariants:\n  a: {ensemble: true}", "two seeds"),
        ("seeds: 3", "such as [1, 2, 3]"),
        ("seeds: [1, 1]", "distinct"),
        ("split: dev", "Give test or val"),
        ("published: {base: high}", "percentage"),
        ("published: {bsae: 50}", "Did you mean 'base'?"),
        ("grid: {model.head: dense}", "a list of values"),
        ("grid: {" + ", ".join(f"a{n}: [1, 2]" for n in range(40)) + "}", "the most is"),
        ("variants: {a", "not valid YAML"),
    ],
)
def test_a_fault_anywhere_stops_it_before_any_run(cli, written, encoder, text, message):
    base = f"base: tagger\nsettings: {{data.train: toy.jsonl, model.encoder: {encoder()}}}\n"
    assert message in cli("experiment", written(text, base), status=1).err
    assert not Path("runs").exists()


def test_a_file_saved_on_windows_reads_the_same(written):
    text = written("variants:\n  größer: {model.head: dense}\n").read_text(encoding="utf-8")
    clean = read_experiment(Path("trial.yaml"))
    for encoding in ("utf-8-sig", "utf-16"):
        Path("trial.yaml").write_text(text, encoding=encoding, newline="\r\n")
        assert read_experiment(Path("trial.yaml")) == clean
