"""Text that nobody has annotated never comes to look like text with no spans, unannounced."""

from importlib.util import find_spec

import pytest

from standoff import Document, Span
from standoff.formats import convert, read, write

WHOLE = Document("1", "Tin melts", unannotated=((0, 9),))
PART = Document("1", "Tin melts", (Span(0, 3, "MAT"),), unannotated=((4, 9),))
KEEPING = {"jsonl": "a.jsonl", "prodigy": "a.jsonl", "conll": "a.conll", "csv": "a.csv"}
if find_spec("spacy"):
    KEEPING["spacy"] = "a.spacy"


@pytest.mark.parametrize(
    ("name", "content", "format"),
    [
        ("a.txt", "Tin melts", None),
        ("a.txt", "Tin melts\n", "lines"),
        ("a.csv", "id,text\n1,Tin melts\n", None),
        ("a.conll", "Tin\nmelts\n", None),
        ("a.tsv", "#FORMAT=WebAnno TSV 3.3\n\n#Text=Tin\n1-1\t0-3\tTin\t\n", None),
    ],
)
def test_raw_text_is_no_negative_example(save, tmp_path, name, content, format):
    convert(save(name, content), tmp_path / "b.jsonl", format=format)
    assert [document.is_unannotated for document in read(tmp_path / "b.jsonl")] == [True]
    assert read(tmp_path / "b.jsonl", purpose="training") == []


@pytest.mark.parametrize("document", [WHOLE, PART])
@pytest.mark.parametrize("format", KEEPING)
def test_a_format_that_can_keep_it_does(tmp_path, caplog, document, format):
    write([document], tmp_path / KEEPING[format], format=format)
    (found,) = read(tmp_path / KEEPING[format])
    assert (found.spans, found.unannotated) == (document.spans, document.unannotated)
    assert "now look" not in caplog.text


@pytest.mark.parametrize(
    ("document", "warning", "format"),
    [
        *((WHOLE, "annotate them before", format) for format in ("brat", "doccano", "ptc")),
        *((PART, "do not train on them", format) for format in ("brat", "ptc")),
        (PART, "only the spans are known", "doccano"),
    ],
)
def test_a_format_that_cannot_keep_it_warns(tmp_path, caplog, document, warning, format):
    write([document], tmp_path / "out", format=format)
    assert warning in caplog.text


def test_tasks_for_label_studio_are_not_trained_on(tmp_path):
    write([WHOLE, PART.with_id("2")], tmp_path / "a.json", format="label-studio")
    assert read(tmp_path / "a.json", purpose="training") == []
