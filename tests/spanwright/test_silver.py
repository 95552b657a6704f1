"""What a student is taught of its teacher's spans."""

from dataclasses import replace
from types import SimpleNamespace

import pytest

from spanwright.selftraining.silver import as_silver
from standoff import Document, Span

TEXT = Document.from_words("1", [["Ann", "saw", "Cape", "Town"]])
FOUND = replace(TEXT, spans=(Span(0, 3, "PER"), Span(8, 17, "LOC")))


def silver(theirs, data, ours, has_outside=True):
    student = SimpleNamespace(labels=ours, has_outside=has_outside)
    train = [Document("t", "x", tuple(Span(0, 1, label) for label in data))]
    return as_silver([FOUND], theirs, student, train)[0]


@pytest.mark.parametrize(
    ("theirs", "data", "ours", "spans", "annotated"),
    [
        (["LOC", "PER"], ["ORG", "PER"], ["ORG", "PER"], [("Ann", "PER")], ("PER",)),
        # Only the teacher's term list knows LOC, so other places may have been missed.
        (["PER"], ["LOC", "PER"], ["LOC", "PER"], [("Ann", "PER"), ("Cape Town", "LOC")], ("PER",)),
        (["LOC", "PER"], ["PER"], ["SPAN"], [("Ann", "SPAN")], ("SPAN",)),
        (["LOC", "PER"], ["ORG", "PER"], ["SPAN"], [("Ann", "SPAN")], ()),
        (["LOC", "PER"], ["SPAN"], ["SPAN"], [("Ann", "SPAN"), ("Cape Town", "SPAN")], ("SPAN",)),
    ],
)
def test_a_student_gets_the_kinds_of_span_that_its_data_has(theirs, data, ours, spans, annotated):
    document = silver(theirs, data, ours)
    assert [(span.text, span.label) for span in document.spans] == spans
    assert document.annotated_labels == annotated


def test_where_every_word_has_a_label_the_others_are_not_annotated():
    labels = ["LOC", "PER"]
    document = silver(labels, labels, labels, has_outside=False)
    assert document.spans == FOUND.spans[:1] and document.unannotated == TEXT.words[1:]
