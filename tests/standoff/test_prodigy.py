import json
from dataclasses import replace

import pytest

from standoff import Span
from standoff.errors import DataError
from standoff.formats import convert, read, write

TOKENS = [{"text": "Ice", "start": 0, "end": 3}, {"text": "melts", "start": 4, "end": 9}]
SPAN = {"start": 0, "end": 3, "label": "X"}
ACCEPTED = {"text": "Ice melts", "spans": [SPAN], "answer": "accept", "meta": {"page": 1}}
MANUAL = ACCEPTED | {"tokens": TOKENS, "_view_id": "ner_manual", "_task_hash": 5}


@pytest.mark.parametrize("record", [ACCEPTED, MANUAL])
def test_whole_annotations_are_trained_on(save_records, marked, record):
    assert marked(read(save_records(record), purpose="training")) == [[("Ice", "X")]]


@pytest.mark.parametrize(
    "fields", [{"_view_id": "ner"}, {"_view_id": "choice"}, {"spans": [SPAN | {"rank": 0}]}]
)
def test_a_judged_suggestion_is_read_but_not_trained_on(save_records, marked, fields):
    path = save_records(ACCEPTED | fields)
    assert marked(read(path)) == [[("Ice", "X")]]
    with pytest.raises(DataError, match=r"jsonl:1: only a suggested span.*ner\.manual"):
        read(path, purpose="training")


@pytest.mark.parametrize("to", ["jsonl", "prodigy", "doccano", "csv"])
def test_conversion_does_not_make_a_suggestion_whole(save_records, tmp_path, to):
    convert(save_records(ACCEPTED | {"_view_id": "ner"}), tmp_path / "out", to=to)
    with pytest.raises(DataError, match="only a suggested span"):
        read(tmp_path / "out", format=to, purpose="training")


@pytest.mark.parametrize("to", ["conll", "brat", "ptc"])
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
