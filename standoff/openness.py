"""Which spans a partly annotated document neither lists nor rules out."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import replace

from standoff.document import UNTYPED, Document, Span
from standoff.spans import merge_overlapping, overlaps_any


def judged_spans(gold: Document, found: Sequence[Span]) -> list[Span]:
    """Keep the spans of which the gold says whether they are right.

    Those are the gold's own, the rejected ones, any with an annotated label in annotated text, and
    any that overlaps a gold span and is found in its place. One that is found as well as the gold
    span that it overlaps may be rightly nested.
    """
    if not gold.is_partial:
        return list(found)
    right, given = ({(s.start, s.end, s.label) for s in side} for side in (gold.spans, found))
    missed = merge_overlapping((start, end) for start, end, _ in right - given)
    listed = right | {(span.start, span.end, span.label) for span in gold.rejected}

    def is_judged(span: Span) -> bool:
        return (
            was_looked_for(gold, span)
            or (span.start, span.end, span.label) in listed
            or (span.start, span.end, UNTYPED) in listed
            or overlaps_any((span.start, span.end), missed)
        )

    return list(filter(is_judged, found))


def was_looked_for(gold: Document, span: Span) -> bool:
    """Whether the document would list this span if it were right."""
    if gold.annotated_labels is not None and span.label not in gold.annotated_labels:
        return False
    gaps, reached = gold.unannotated, span.start
    # Ranges with only space between them are one, as they are to training, which goes by words.
    for at in range(max(0, bisect_left(gaps, (span.start + 1, 0)) - 1), len(gaps)):
        start, end = gaps[at]
        if start > reached and not gold.text[reached:start].isspace():
            break
        reached = max(reached, end)
        if reached >= span.end:
            return False
    return True


def with_pooled_spans(documents: Iterable[Document]) -> list[Document]:
    """Join the spans of a text's partial copies, for learning how spans lie within one another."""
    whole: list[Document] = []
    partial: dict[str, Document] = {}
    for document in documents:
        if not document.is_partial:
            whole.append(document)
        elif first := partial.get(document.text):
            partial[document.text] = replace(first, spans=first.spans + document.spans)
        else:
            partial[document.text] = document
    return [*whole, *partial.values()]


def exhaustive_part(gold: Document, labels: Sequence[str]) -> Document:
    """Drop the spans that were marked one by one, where a wrong prediction would go unnoticed.

    They can only reward a model for predicting more, so no threshold may be tuned on them.

    Args:
        labels: The model's.
    """
    if not gold.is_partial:
        return gold
    is_unread = 2 * sum(end - start for start, end in gold.unannotated) > len(gold.text)
    looked_for = labels if gold.annotated_labels is None else gold.annotated_labels
    if is_unread or set(looked_for).isdisjoint(labels):
        return replace(gold, spans=(), rejected=(), annotated_labels=())
    spans = tuple(span for span in gold.spans if was_looked_for(gold, span))
    return replace(gold, spans=spans, rejected=())
