import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import spanwright
from spanwright.suggesting.doubts import DoubtFinder
from standoff import Document, Span, formats
from standoff.errors import ModelError
from tests.toy_corpus import make_documents

ROOT = Path(__file__).parents[2]
RELEASED = ROOT / "tests/released/format-1"
TEXTS = [
    "We sold copper wire near Oslo today, with the rest.",
    "Nobody in Lima had heard of cheap zinc foil before.",
    "Iron from Cape Town is what they saw and wanted.",
    "A cargo of tin sank on its way to the harbour.",
]


def write_records(path, records):
    Path(path).write_text("".join(json.dumps(record) + "\n" for record in records))


def ids(result):
    return sorted(json.loads(line)["id"] for line in result.out.splitlines())


@pytest.fixture
def pool(cli):
    write_records("pool.jsonl", ({"id": f"p{n}", "text": text} for n, text in enumerate(TEXTS)))
    return "pool.jsonl"


def test_the_batch_is_what_predict_gives_and_the_same_from_python(cli, trained_run, pool):
    result = cli("suggest", trained_run, pool, "--count", 3, "-o", "next.jsonl")
    assert "Chose 3 of 4 document(s)" in result.err
    batch = spanwright.read("next.jsonl")
    assert batch == spanwright.load(trained_run).predict([d.with_spans(()) for d in batch])
    assert any(document.spans for document in batch)
    assert spanwright.suggest(spanwright.Run(trained_run), pool, 3) == batch
    from_texts = spanwright.suggest(spanwright.load(trained_run), iter(TEXTS), 3)
    assert [d.text for d in from_texts] == [d.text for d in batch]


def test_doubtful_documents_come_before_those_that_the_model_has_mastered(trained_run):
    known = [d.with_spans(()) for d in make_documents(30, seed=5)]
    odd = Document("odd", "we saw wire cape foil copper town zinc the wire from cape today.")
    assert spanwright.suggest(trained_run, [*known, odd], 1)[0].id == "odd"


@pytest.mark.parametrize(
    "names",
    [
        ["tagger-path"],
        ["tagger-dense"],
        ["tagger-overlap"],
        ["finder"],
        ["export-tagger"],
        ["tagger-path", "tagger-marginals"],
    ],
    ids="+".join,
)
def test_every_kind_of_model_that_finds_spans_has_doubts(names):
    first, *others = (RELEASED / name for name in names)
    model = spanwright.load(first, ensemble=others)
    documents = [Document(str(n), text) for n, text in enumerate(TEXTS)]
    before = model.predict(documents)
    assert any(each.phrases for each in DoubtFinder(model.stages[0]).weigh(documents, None))
    assert sorted(spanwright.suggest(model, documents, 4), key=lambda d: d.id) == before


def test_a_best_path_tagger_doubts_spans_that_it_does_not_output():
    model = spanwright.load(RELEASED / "tagger-path")
    [doubts] = DoubtFinder(model.stages[0]).weigh([Document("1", TEXTS[1])], None)
    assert len(doubts.phrases) > len(model.predict(TEXTS[1])[0].spans)


def test_a_classifier_is_refused_but_may_label_the_batch():
    with pytest.raises(ModelError, match=r"needs a tagger or a finder.*--classifier"):
        spanwright.suggest(RELEASED / "classifier", TEXTS, 1)
    model = spanwright.load(RELEASED / "tagger-path", classifier=RELEASED / "classifier")
    [chosen] = spanwright.suggest(model, TEXTS[:1], 1)
    assert chosen == model.predict(TEXTS[0])[0]


def test_copies_of_all_the_runs_data_are_left_out_and_counted(cli, trained_run, corpus):
    seen = [d.text.replace(".", " .").title() for d in formats.read(corpus)]
    Path("pool.txt").write_text("\n".join([*seen, TEXTS[0], TEXTS[0].upper(), "..."]))
    result = cli("suggest", trained_run, "pool.txt", "--format", "lines", "--count", 5)
    assert ids(result) == ["111"]
    assert (
        "Left out of the pool's 113 document(s): 110 that the model was trained, validated or "
        "tested on; 1 repeating an earlier one; 1 with no letter or digit."
    ) in result.err
    assert "fewer than --count 5" in result.err


def test_a_run_whose_data_has_gone_still_knows_its_texts(cli, run_copy, corpus):
    config = run_copy / "config.yaml"
    config.write_text(config.read_text().replace(str(corpus), "/gone.jsonl"))
    result = cli("suggest", run_copy, corpus, "--count", 1, "--ignore_annotations", status=1)
    assert "/gone.jsonl" in result.err
    assert "110 that the model was trained" in result.err


def test_a_model_alone_needs_to_be_told_of_its_run(cli, trained_run, corpus):
    shutil.copytree(trained_run / "model", "alone")
    arguments = ("suggest", "alone", corpus, "--count", 1, "--ignore_annotations")
    assert "has no run folder" in cli(*arguments).err
    assert "110 excluded" in cli(*arguments, "--exclude", trained_run, status=1).err


def test_an_earlier_batch_is_excluded_in_any_format(cli, trained_run):
    Path("pool.txt").write_text("\n".join(TEXTS))
    arguments = ("suggest", trained_run, "pool.txt", "--format", "lines", "--count")
    cli(*arguments, 1, "-o", "first.conll")
    cli(*arguments, 2, "--exclude", "first.conll", "-o", "second.json", "--to", "label-studio")
    assert all("annotations" not in task for task in json.loads(Path("second.json").read_text()))
    result = cli(*arguments, 4, "--exclude", "first.conll", "second.json")
    assert len(ids(result)) == 1
    assert "3 excluded" in result.err


def test_only_a_persons_annotations_keep_a_record_out(cli, trained_run):
    span = {"start": 0, "end": 2, "label": "Metal"}
    scored = span | {"score": 0.9}
    fields = {
        "raw copy": {"text": "we marked this one"},
        "marked": {"text": "We marked this one.", "spans": [span]},
        "accepted": {"text": "We took its span.", "spans": [scored], "answer": "accept"},
        "accepted empty": {"text": "Nothing is here.", "answer": "accept"},
        "ignored": {"text": "Somebody skipped it.", "answer": "ignore"},
        "predicted": {"text": TEXTS[0], "spans": [scored]},
        "waiting": {"text": TEXTS[1], "spans": []},
    }
    write_records("pool.jsonl", ({"id": id, **rest} for id, rest in fields.items()))
    result = cli("suggest", trained_run, "pool.jsonl", "--count", 9)
    assert ids(result) == ["predicted", "waiting"]
    assert "5 annotated already" in result.err
    result = cli("suggest", trained_run, "pool.jsonl", "--count", 9, "--ignore_annotations")
    assert len(ids(result)) == 6
    assert '"answer"' not in result.out


def test_documents_from_python_are_judged_by_their_spans(trained_run):
    spans = [[Span(0, 2, "Metal")], [Span(0, 2, "Metal", 0.9)], []]
    pool = [Document(str(n), TEXTS[n], own) for n, own in enumerate(spans)]
    assert [d.id for d in spanwright.suggest(trained_run, pool, 3, exclude=pool[2:])] == ["1"]


def test_of_a_label_studio_export_only_the_waiting_tasks_are_suggested(cli, trained_run):
    value = {"start": 0, "end": 2, "labels": ["Metal"]}
    marks = [{"result": [{"type": "labels", "value": value, "score": 0.5}]}]
    states = [
        {"annotations": marks},
        {"annotations": [{"result": []}]},
        {"annotations": [], "predictions": [{"result": [{"type": "labels", "value": value}]}]},
        {"annotations": []},
    ]
    tasks = [{"id": n, "data": {"text": TEXTS[n]}, **state} for n, state in enumerate(states)]
    Path("export.json").write_text(json.dumps(tasks))
    assert ids(cli("suggest", trained_run, "export.json", "--count", 4)) == ["2", "3"]


def test_a_sentence_tagged_o_is_annotated_only_in_a_file_that_has_spans(cli, trained_run):
    blank = [Document(str(n), text) for n, text in enumerate(TEXTS)]
    formats.write(blank, "blank.conll")
    formats.write([*blank[:3], blank[3].with_spans([Span(2, 7, "Metal")])], "gold.conll")
    assert len(ids(cli("suggest", trained_run, "blank.conll", "--count", 4))) == 4
    error = cli("suggest", trained_run, "gold.conll", "--count", 4, status=1).err
    assert "4 annotated already" in error
    assert "--ignore_annotations" in error


def test_mistakes_are_refused_and_nothing_is_overwritten(cli, run_copy, pool):
    shutil.copy(pool, "done.jsonl")
    for output in (pool, "done.jsonl", run_copy / "splits/test.jsonl"):
        options = ("--count", 1, "--exclude", "done.jsonl", "-o", output)
        assert "would overwrite" in cli("suggest", run_copy, pool, *options, status=1).err
    assert "at least 1" in cli("suggest", "none", pool, "--count", 0, status=1).err
    arguments = ("suggest", run_copy, pool, "--count", 1, "-o", "next.jsonl", "--exclude")
    assert "typo.jsonl" in cli(*arguments, "typo.jsonl", status=1).err
    assert "no document to suggest" in cli(*arguments, "done.jsonl", status=1).err
    assert not Path("next.jsonl").exists()


def test_an_export_suggests_from_a_pipe_without_torch(cli, trained_run, pool):
    cli("export", trained_run, "onnx")
    arguments = ["suggest", "onnx", "-", "--count=2", f"--exclude={trained_run}"]
    script = (
        f"import sys; sys.path.insert(0, {str(ROOT)!r})\n"
        "sys.modules.update(torch=None, transformers=None, pytorch_lightning=None)\n"
        "import cli\n"
        f"sys.exit(cli.main({arguments}))"
    )
    given = Path(pool).read_text()
    done = subprocess.run(
        [sys.executable, "-c", script], input=given, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    expected = cli("suggest", trained_run, pool, "--count", 2).out
    assert [json.loads(line)["id"] for line in done.stdout.splitlines()] == [
        json.loads(line)["id"] for line in expected.splitlines()
    ]
