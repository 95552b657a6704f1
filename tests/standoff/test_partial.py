"""Annotated labels and rejected spans: in files, under renaming, in scores and in `check`."""

from dataclasses import replace

import pytest

from standoff import Document, Span
from standoff.checks import check_corpora
from standoff.errors import DataError
from standoff.formats import LabelMap, read, write
from standoff.scoring import score

TEXT = "Ann left Oslo for Rome"
ANN, OSLO, ROME = Span(0, 3, "PER"), Span(9, 13, "LOC"), Span(18, 22, "LOC")
PEOPLE = Document("1", TEXT, (ANN,), annotated_labels=("PER",), rejected=(ROME,))


@pytest.mark.parametrize("format", ["jsonl", "prodigy"])
@pytest.mark.parametrize(
    "document",
    [replace(PEOPLE, unannotated=((4, 8),)), replace(PEOPLE, spans=(), annotated_labels=())],
)
def test_our_records_keep_every_mark(tmp_path, document, format):
    write([document], tmp_path / "a.jsonl", format=format)
    assert read(tmp_path / "a.jsonl", purpose="training") == [document]
    assert read(tmp_path / "a.jsonl", purpose="input") == [document.with_spans(document.spans)]


@pytest.mark.parametrize("format", ["conll", "csv", "doccano"])
def test_other_formats_stay_partial_and_count_what_they_lose(tmp_path, caplog, format):
    write([PEOPLE], tmp_path / "out", format=format)
    assert "rejected spans left out (JSONL keeps them): 1" in caplog.text
    assert "lists of annotated labels left out" in caplog.text
    gold = read(tmp_path / "out", format=format)
    assert score(gold, [gold[0].with_spans([ANN, OSLO])], "exact").f1 == 1


def test_marks_are_read_beside_tags(save_records):
    record = {"tokens": TEXT.split(), "tags": ["B-PER", *"OOOO"], "annotated_labels": ["PER"]}
    (document,) = read(save_records(record | {"rejected": [[18, 22, "LOC"]]}))
    assert document.with_cuts(None, None) == PEOPLE


@pytest.mark.parametrize(
    ("fields", "options"),
    [
        ({"tags": ["B-PER", "-", *"OOO"], "unannotated": [[9, 22]]}, {}),
        (
            {"spans": [[0, 1, "PER"]], "unannotated": [[1, 2], [2, 5]]},
            {"offsets": "words", "ends": "exclusive"},
        ),
    ],
)
def test_unannotated_ranges_are_read_beside_words(save_records, fields, options):
    (document,) = read(save_records({"tokens": TEXT.split()} | fields), **options)
    assert (document.spans, document.unannotated, document.extra) == ((ANN,), ((4, 8), (9, 22)), {})


@pytest.mark.parametrize("format", ["doccano", "label-studio"])
def test_unannotated_words_do_not_become_negatives_in_a_tool(tmp_path, format):
    write([Document("1", TEXT, (ANN,), unannotated=((9, 22),))], tmp_path / "out", format=format)
    (document,) = read(tmp_path / "out", format=format)
    assert (document.spans, document.annotated_labels) == ((ANN,), ())


@pytest.mark.parametrize(("end", "scored"), [(13, 0), (17, 0), (22, 1)])
def test_unannotated_ranges_that_only_a_space_parts_are_one(end, scored):
    gold = Document("1", TEXT, (ANN,), unannotated=((9, 13), (14, 17)))
    found = gold.with_spans([Span(9, end, "LOC")])
    assert score([gold], [found], "exact").total.predicted == scored


@pytest.mark.parametrize(("kept", "wrong"), [("GPE", "LOC"), ("LOC", "GPE")])
def test_a_rejection_does_not_pass_to_a_label_that_joins_it(kept, wrong):
    spans, rejected = (replace(OSLO, label=kept),), (replace(ROME, label=wrong),)
    document = Document("1", TEXT, spans, annotated_labels=(), rejected=rejected)
    assert LabelMap("GPE=LOC").apply(document).rejected == ()


def test_rejected_spans_alone_say_nothing_of_the_rest(save_records):
    (document,) = read(save_records({"text": TEXT, "rejected": [[18, 22, "LOC"]]}))
    assert (document.annotated_labels, document.rejected[0].text) == ((), "Rome")


def test_a_field_named_rejected_may_be_the_users_own(save_records):
    (document,) = read(save_records({"text": TEXT, "spans": [], "rejected": ["no"]}))
    assert (document.extra, document.rejected) == ({"rejected": ["no"]}, ())


@pytest.mark.parametrize("fields", [{"annotated_labels": "PER"}, {"rejected": [[18, 99, "LOC"]]}])
def test_a_malformed_mark_is_refused_with_its_place(save_records, fields):
    with pytest.raises(DataError, match="jsonl:1"):
        read(save_records({"text": TEXT, "spans": []} | fields))


@pytest.mark.parametrize(
    ("rules", "labels", "rejected"),
    [
        ("PER=NAME,LOC=PLACE", ("NAME",), ["PLACE"]),
        ("LOC", (), ["LOC"]),
        ("LOC=", ("PER",), []),
        ("PER=NAME,LOC=NAME", (), []),
    ],
)
def test_renaming_keeps_only_what_still_holds(rules, labels, rejected):
    renamed = LabelMap(rules).apply(PEOPLE)
    assert (renamed.annotated_labels, [s.label for s in renamed.rejected]) == (labels, rejected)
    assert LabelMap(rules).apply(renamed) == renamed


@pytest.mark.parametrize(
    ("predicted", "scored"),
    [
        ([ANN, OSLO], 1),
        ([ANN, replace(OSLO, label="PER")], 2),
        ([ANN, ROME], 2),
        ([Span(0, 8, "ORG")], 1),
        ([ANN, Span(0, 8, "ORG")], 1),
    ],
)
def test_a_prediction_is_scored_if_the_gold_can_judge_it(predicted, scored):
    assert score([PEOPLE], [PEOPLE.with_spans(predicted)], "exact").total.predicted == scored


def test_accuracy_counts_only_the_words_that_are_known():
    result = score([PEOPLE], [PEOPLE.with_spans([ANN, OSLO, ROME])], "accuracy")
    assert (result.total.gold, result.f1) == (2, 0.5)


@pytest.mark.parametrize(("spans", "conflicts"), [((OSLO,), 0), ((OSLO, ROME), 1)])
def test_check_counts_what_is_partial_and_only_real_conflicts(spans, conflicts):
    places = Document("2", TEXT, spans, annotated_labels=())
    report = check_corpora({"a.jsonl": [PEOPLE, places]})
    assert report.findings["conflicting_copies"].count == conflicts
    assert report.to_json()["partial"] == {
        "documents": 2,
        "documents_with_some_labels": 1,
        "unannotated_words": 5 - len(spans),
        "rejected_spans": 1,
    }
    assert "Partly annotated documents: 2 of 2" in report.to_text()
