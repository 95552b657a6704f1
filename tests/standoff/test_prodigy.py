import json
from dataclasses import replace

import pytest

from standoff import Span
from standoff.errors import DataError
from standoff.formats import convert, read, write
from standoff.scoring import score_files

TOKENS = [{"text": "Ice", "start": 0, "end": 3}, {"text": "melts", "start": 4, "end": 9}]
SPAN = {"start": 0, "end": 3, "label": "X"}
ACCEPTED = {"text": "Ice melts", "spans": [SPAN], "answer": "accept", "meta": {"page": 1}}
MANUAL = ACCEPTED | {"tokens": TOKENS, "_view_id": "ner_manual", "_task_hash": 5}
OTHER = {"start": 4, "end": 9, "label": "X"}


def asked(answer, *spans, **fields):
    return {"text": "Ice melts", "spans": spans, "answer": answer, "_view_id": "ner"} | fields


def answers(document):
    return [[span.text for span in side] for side in (document.spans, document.rejected)]


@pytest.mark.parametrize("record", [ACCEPTED, MANUAL])
def test_whole_annotations_are_trained_on(save_records, marked, record):
    assert marked(read(save_records(record), purpose="training")) == [[("Ice", "X")]]


@pytest.mark.parametrize("fields", [{"_view_id": "ner"}, {"spans": [SPAN | {"rank": 0}]}])
def test_a_judged_suggestion_says_nothing_of_the_rest(save_records, fields):
    (document,) = read(save_records(ACCEPTED | fields), purpose="training")
    assert (answers(document), document.annotated_labels) == ([["Ice"], []], ())


@pytest.mark.parametrize(
    ("records", "expected"),
    [
        ([asked("reject", OTHER, id="a"), asked("accept", SPAN, id="a")], [[["Ice"], ["melts"]]]),
        ([asked("accept", SPAN, OTHER | {"answer": "reject"})], [[["Ice"], ["melts"]]]),
        ([asked("reject", SPAN | {"answer": "accept"}, OTHER)], [[["Ice"], []]]),
        ([asked("ignore", OTHER), asked("accept", SPAN)], [[["Ice"], []]]),
        ([asked(answer, SPAN) for answer in ("reject", "reject", "accept")], [[[], ["Ice"]]]),
        ([asked("reject", SPAN), asked("accept", SPAN)], []),
        ([asked("reject", SPAN, OTHER)], []),
        ([asked("reject", SPAN, _view_id="classification")], []),
        ([MANUAL | {"answer": "reject"}], []),
        ([asked("accept", OTHER), MANUAL], [[["Ice"], []]]),
    ],
)
def test_the_answers_about_a_text_become_one_document(save_records, records, expected):
    assert list(map(answers, read(save_records(*records), purpose="training"))) == expected


@pytest.mark.parametrize(("view", "is_doubted"), [("choice", True), ("ner", False)])
def test_an_answer_to_another_question_is_pointed_out(save_records, caplog, view, is_doubted):
    read(save_records(asked("accept", SPAN, _view_id=view)))
    assert ("may not be about the highlighted spans" in caplog.text) == is_doubted


def test_spans_that_no_answer_is_about_are_trained_on_only_once_converted(save_records, tmp_path):
    path = save_records(asked("accept", SPAN, _view_id="choice"))
    with pytest.raises(DataError, match="not about the highlighted span"):
        read(path, purpose="training")
    write(read(path), tmp_path / "checked.jsonl")
    (document,) = read(tmp_path / "checked.jsonl", purpose="training")
    assert (answers(document), document.annotated_labels) == ([["Ice"], []], ())


def test_predictions_for_each_record_are_scored_once(save_records, tmp_path, caplog):
    path = save_records(asked("reject", OTHER, id="a"), asked("accept", SPAN, id="a"))
    found = (Span(0, 3, "X"), Span(4, 9, "X"), Span(4, 9, "Y"))
    write((d.with_spans(found) for d in read(path, purpose="input")), tmp_path / "found.jsonl")
    result = score_files(path, tmp_path / "found.jsonl")
    assert (result.precision, result.recall) == (0.5, 1)
    assert "which are not scored: 1." in caplog.text


@pytest.mark.parametrize("to", ["jsonl", "prodigy", "doccano", "csv", "conll"])
def test_conversion_does_not_make_a_suggestion_whole(save_records, tmp_path, to):
    convert(save_records(asked("reject", OTHER), asked("accept", SPAN)), tmp_path / "out", to=to)
    (document,) = read(tmp_path / "out", format=to, purpose="training")
    assert (answers(document)[0], document.is_partial) == (["Ice"], True)


@pytest.mark.parametrize("mark", [{"annotated_labels": []}, {"partly_annotated": True}])
def test_a_record_that_was_then_annotated_by_hand_is_whole(save_records, mark):
    assert not read(save_records(MANUAL | mark))[0].is_partial
    assert read(save_records(ACCEPTED | mark))[0].is_partial


@pytest.mark.parametrize("to", ["brat", "ptc"])
def test_a_format_with_no_place_for_the_mark_says_so(save_records, tmp_path, caplog, to):
    convert(save_records(ACCEPTED | {"_view_id": "ner"}), tmp_path / "out", to=to)
    assert "now look complete (do not train on them): 1" in caplog.text


def test_conversion_keeps_verdicts_and_leaves_refused_records_out(save_records, tmp_path, caplog):
    path = save_records(MANUAL | {"answer": "reject"}, MANUAL, MANUAL | {"answer": "ignore"})
    convert(path, tmp_path / "out.jsonl", to="prodigy")
    span = SPAN | {"text": "Ice", "token_start": 0, "token_end": 0}
    assert json.loads((tmp_path / "out.jsonl").read_text()) == MANUAL | {"id": "2", "spans": [span]}
    assert "reject or ignore: 2" in caplog.text
    assert [len(document.spans) for document in read(path, purpose="input")] == [0, 1, 0]


@pytest.mark.parametrize("purpose", ["gold", "input"])
@pytest.mark.parametrize(("start", "kept"), [(4, {"tokens"}), (5, set())])
def test_predictions_do_not_look_accepted(save_records, tmp_path, purpose, start, kept):
    (document,) = read(save_records(MANUAL), purpose=purpose)
    write([replace(document, spans=(Span(start, 9),))], tmp_path / "out", format="prodigy")
    record = json.loads((tmp_path / "out").read_text())
    assert record.keys() == {"id", "text", "spans", "meta"} | kept
    assert record["spans"][0].get("token_start") == (1 if kept else None)


def test_the_answer_to_a_question_is_no_verdict(save_records, tmp_path):
    write(read(save_records({"text": "Where?", "answer": "Oslo"})), tmp_path / "out.jsonl")
    assert read(tmp_path / "out.jsonl")[0].extra == {"answer": "Oslo"}
