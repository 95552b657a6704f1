"""Turning a teacher's predictions into what its student can train on."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any

from datamodules.encoding.sentences import SentenceFeaturizer
from standoff import UNTYPED, Document


def wanted_labels(
    theirs: Collection[str], ours: Sequence[str], train: Sequence[Document]
) -> set[str]:
    """Return the labels whose spans a student is to find, as a teacher with `theirs` names them.

    A student that drops its labels still finds only the kinds of span that its data has. Where
    the data or the teacher names no kinds, all the teacher's spans count.
    """
    if list(ours) != [UNTYPED]:
        return set(ours)
    annotated = {span.label for document in train for span in document.spans}
    return set(theirs) if UNTYPED in {*annotated, *theirs} else annotated


def as_silver(
    found: Sequence[Document],
    theirs: Collection[str],
    student: SentenceFeaturizer[Any, Any, Any],
    train: Sequence[Document],
) -> list[Document]:
    """Give a teacher's predictions the student's labels, and mark what they leave open.

    Args:
        theirs: The labels that the teacher was trained on. It says nothing against any other,
            even if its term list marks some such spans.
    """
    wanted = wanted_labels(theirs, student.labels, train)
    annotated = tuple(sorted(wanted & set(theirs)))
    if is_untyped := student.labels == [UNTYPED]:
        annotated = (UNTYPED,) if wanted <= set(theirs) else ()
    silver = []
    for document in found:
        spans = [span for span in document.spans if span.label in wanted]
        if is_untyped:
            spans = list({(s.start, s.end): replace(s, label=UNTYPED) for s in spans}.values())
        own = replace(document, spans=tuple(spans), annotated_labels=annotated)
        silver.append(own if student.has_outside else _word_by_word(own))
    return silver


def _word_by_word(document: Document) -> Document:
    """For a student that labels every word: one that is no span of its own is not annotated."""
    words = set(document.words or ())
    spans = tuple(span for span in document.spans if (span.start, span.end) in words)
    unlabelled = words - {(span.start, span.end) for span in spans}
    return replace(document, spans=spans, unannotated=tuple(sorted(unlabelled)))
