import json

import pytest

from standoff import UNTYPED, Document, Span
from standoff.errors import DataError
from standoff.formats import read, write

RECORDS = [
    {"id": "1", "text": "Ice\u2028melts", "spans": [{"start": 0, "end": 3, "label": "X"}]},
    {"id": "2", "text": "", "spans": []},
]


def lines(*records):
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)


def span(start, end, **fields):
    return {"start": start, "end": end, "label": "X", **fields}


def test_everything_survives_a_round_trip(tmp_path, caplog):
    documents = [
        Document(
            "a/1",
            "é \ud83d\u2028\x85\r\nmelts",
            (Span(7, 12, "X", 0.25, ("gazetteer", "nesting")), Span(0, 1), Span(0, 1)),
            words=((0, 1), (7, 12)),
            sentences=((0, 12),),
            extra={"meta": {"by": ["\udc00"]}, "label": "positive"},
        ),
        Document("b", "", words=()),
        Document("c", "two words", extra={"words": 2}),
        Document("d", "", (Span(5, 9),), has_text=False),
    ]
    write(documents, tmp_path / "a.jsonl")
    assert read(tmp_path / "a.jsonl", require_text=False) == documents
    assert len((tmp_path / "a.jsonl").read_text().splitlines()) == 4
    assert not caplog.records


def test_rules_that_are_not_names_are_reported_as_left_out(save, caplog):
    path = save("a.jsonl", lines({"text": "Ice", "spans": [span(0, 3, rules={"by": "me"})]}))
    assert read(path)[0].spans == (Span(0, 3, "X"),)
    assert "span field 'rules' left out" in caplog.text


def test_standard_output_gets_plain_jsonl(capsys):
    write([Document("a", "Zoë", (Span(0, 3, "X", 0.5), Span(0, 1, "X", float("nan"))))], None)
    expected = {"id": "a", "text": "Zoë", "spans": [span(0, 3, score=0.5), span(0, 1)]}
    assert capsys.readouterr().out == lines(expected)


@pytest.mark.parametrize("name", ["a.jsonl", "a.txt"])
@pytest.mark.parametrize(
    "content",
    [
        "\ufeff\n" + lines(*RECORDS).replace("\n", "\r\n \r\n"),
        lines(*RECORDS).rstrip(),
        lines(*({**record, "id": int(record["id"])} for record in RECORDS)),
        lines(*({**record, "id": float(record["id"])} for record in RECORDS)),
        lines(*({**record, "id": None} for record in RECORDS)),
        lines({"text": "Ice\u2028melts", "spans": [[0, 3.0, "X"]]}, {"text": ""}),
        json.dumps(RECORDS, indent=2),
        "\n".join(json.dumps(record, indent=2) for record in RECORDS),
    ],
)
def test_other_spellings_read_as_the_clean_file(save, name, content):
    expected = [Document("1", "Ice\u2028melts", (Span(0, 3, "X"),)), Document("2", "")]
    assert read(save(name, content)) == expected


def test_a_missing_id_does_not_take_a_given_one(save):
    documents = read(save("a.jsonl", lines({"text": "a"}, {"id": 1, "text": "b"})))
    assert [document.id for document in documents] == ["record-1", "1"]


def test_words_may_be_strings(save):
    records = {"words": ["Ice", "\n", "melts"]}, {"text": "go,  go", "words": ["go", ",", "go"]}
    joined, found = read(save("a.jsonl", lines(*records)))
    assert (joined.text, joined.words) == ("Ice \n melts", ((0, 3), (4, 5), (6, 11)))
    assert found.words == ((0, 2), (2, 3), (5, 7))


def test_stored_text_proves_utf16_offsets_for_the_whole_document(save, marked, caplog):
    record = {"text": "😀 Oslo 😀 Rome", "spans": [span(3, 7, text="Oslo"), span(11, 15)]}
    assert marked(read(save("a.jsonl", lines(record)))) == [[("Oslo", "X"), ("Rome", "X")]]
    assert "UTF-16" in caplog.text


@pytest.mark.parametrize(
    ("text", "start", "end", "cause"),
    [
        ("a\r\nOslo", 2, 6, "text has CRLF"),
        ("a\nOslo", 3, 7, "text has LF"),
        ("éé Oslo", 5, 9, "count bytes"),
        ("\ufeffa Oslo", 2, 6, "byte order mark"),
        ("e\u0301 Oslo", 2, 6, "normalise it to NFC"),
        ("a Oslo", 2, 5, "add 1"),
        ("a Rome", 2, 6, "may have changed"),
    ],
)
def test_a_wrong_stored_text_shows_both_and_the_cause(save, text, start, end, cause):
    path = save("a.jsonl", lines({"text": text, "spans": [span(start, end, text="Oslo")]}))
    with pytest.raises(DataError, match=cause) as error:
        read(path)
    assert "'Oslo'" in str(error.value)
    assert repr(text[start:end]) in str(error.value)


def test_a_span_cut_from_its_accent_is_reported(save_records, caplog):
    read(save_records({"text": "Zoe\u0308", "spans": [span(0, 3)]}))
    assert "between a letter and its accent" in caplog.text


def test_rejected_records_and_spans_are_not_gold(save, caplog):
    records = [
        {"text": "a", "spans": [span(0, 1)], "answer": "reject"},
        {"text": "b", "spans": [span(0, 1)], "answer": "ignore"},
        {"text": "cd", "spans": [span(0, 1, answer="reject"), [1, 2]], "answer": "accept"},
    ]
    (document,) = read(save("a.jsonl", lines(*records)))
    assert (document.text, document.spans) == ("cd", (Span(1, 2, UNTYPED),))
    assert "records whose answer is reject or ignore: 2" in caplog.text
    assert [each.text for each in document.rejected] == ["c"]


@pytest.mark.parametrize(
    ("record", "message"),
    [
        ({"text": "Ice", "spans": [span(0, 4)]}, "ends at 4, but the text has 3"),
        ({"text": "Ice", "spans": [span(2, 2)]}, "empty, reversed or negative"),
        ({"text": "Ice", "spans": [span(2, 1)]}, "empty, reversed or negative"),
        ({"text": "Ice", "spans": [span(-1, 1)]}, "empty, reversed or negative"),
        ({"text": "Ice", "spans": [span(0, 1.5)]}, "whole numbers"),
        ({"text": "Ice", "spans": [span(False, True)]}, "whole numbers"),
        ({"text": "Ice", "spans": [span(0, 1, label=["A", "B"])]}, '"label" is'),
        ({"text": "Ice", "spans": [span(0, 1, score="high")]}, '"score" is'),
        ({"text": "Ice", "spans": {"a": [], "b": []}}, "must be a list"),
        ({"text": "a b", "words": [[2, 3], [0, 1]]}, "out of order"),
        ({"text": "a b", "words": ["a", "c"]}, "not in the text"),
        ({"text": "a b", "sentences": [[0, 4]]}, "not in the text"),
        ({"text": ["a"]}, "one string"),
        ({"body": "Ice"}, 'no "text"'),
        ({"spans": []}, 'no "text"'),
        ({"id": "first", "text": "Ice"}, "also the id at .*a.jsonl:1"),
        ({"text": "Ice", "entities": [{"text": "Ice", "type": "X"}]}, "another tool"),
        ({"text": "Ice", "entities": ["Ice"]}, "another tool"),
        ({"text": "Ice", "label": {"X": {"Ice": "0-2"}}}, "another tool"),
        ({"text": "Ice", "entities": "[[0, 3, 'X']]"}, "another tool"),
        ({"text": "Ice melts", "bio": "B-X O"}, "another tool"),
        ({"text": "Ice", "meta": {"found": [span(0, 3)]}}, "another tool"),
        ("Ice", "expected an object"),
    ],
)
def test_a_bad_record_is_refused_with_its_line(save, record, message):
    path = save("a.jsonl", lines({"id": "first", "text": ""}) + "\n" + lines(record))
    with pytest.raises(DataError, match=f"a.jsonl:3: .*{message}"):
        read(path, format="jsonl")


def test_a_cut_line_is_blamed_and_not_the_next(save):
    with pytest.raises(DataError, match=r"a\.jsonl:2: not valid JSON"):
        read(save("a.jsonl", '{"text": "a"}\n{"text": "b",\n{"text": "c"}\n'))
