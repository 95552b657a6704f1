"""Correcting a teacher by the votes of a phrase's mentions."""

import re

from spanwright.selftraining.consistency import made_consistent
from standoff import Document, Span


def marked(line):
    """Read a line such as `the [bad flu]D spread`, whose words are separated by spaces."""
    text, spans = "", []
    for plain, phrase, label in re.findall(r"([^\[]*)(?:\[(.*?)\](\w))?", line):
        text += plain
        if phrase:
            spans.append(Span(len(text), len(text) + len(phrase), label))
            text += phrase
    return Document.from_words("d", [text.split()]).with_spans(spans)


def corrected(silver, gold, nests=False):
    documents = made_consistent(list(map(marked, silver)), list(map(marked, gold)), nests=nests)
    return [[(span.text, span.label) for span in document.spans] for document in documents]


CONSISTENT = ["she has [gout]D now"] * 40
SILVER = [
    *["[mumps]D spread"] * 3,
    *["mumps is rare", "no gout here"],
    *["[bad flu]D came"] * 2,
    *["a bad [flu]D left", "[walking]D helps"],
    *["we went walking"] * 5,
]


def test_a_phrase_is_marked_everywhere_or_nowhere_if_the_annotations_are_consistent():
    found = corrected(SILVER, CONSISTENT)
    assert found[3:5] == [[("mumps", "D")], [("gout", "D")]]
    assert found[7:] == [[("bad flu", "D")], *[[]] * 6]
    assert corrected(SILVER, CONSISTENT, nests=True)[7] == [("bad flu", "D"), ("flu", "D")]


def test_a_label_that_depends_on_the_context_is_left_to_the_teacher():
    unchanged = [[(span.text, span.label) for span in marked(line).spans] for line in SILVER]
    assert corrected(SILVER, CONSISTENT + ["gout is a word"] * 15) == unchanged
    assert corrected(SILVER, ["she has [gout]D now"]) == unchanged
