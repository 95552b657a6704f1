import re

from spanwright.marked import mark
from standoff import Document, Span

COLOURED = re.compile(r"\x1b\[38;5;(\d+)m(.*?)\x1b\[0m")


def test_colour_adds_nothing_but_its_own_codes():
    spans = (Span(0, 5, "[bold]"), Span(2, 8, "\x1b[31m"))
    document = Document("d", "a b c\x1b[2J \ud83d", spans)
    plain = mark(document)
    assert "\x1b" not in plain
    assert COLOURED.sub(r"\2", mark(document, colour=True)) == plain


def test_a_label_keeps_its_colour_among_other_labels():
    def colours(*spans):
        marked = mark(Document("d", "abc", spans), colour=True)
        return {text: code for code, text in COLOURED.findall(marked)}

    alone, nested = colours(Span(1, 2, "PER")), colours(Span(0, 3, "ORG"), Span(1, 2, "PER"))
    assert alone["b"] == nested["b"] == nested["](PER)"]
    assert nested["a"] == nested["c"] == nested["](ORG)"] != nested["b"]
