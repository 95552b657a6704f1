"""What a partly annotated sentence leaves open, in words and label indices."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from postprocess.decoding.chain import Array
from standoff import UNTYPED, Document
from standoff.document import Range
from standoff.spans import merge_overlapping, overlaps_any

# Where spans were marked one by one, each word of a span that nobody marked costs this many nats.
# With no cost, calling everything a span would fit such data perfectly.
UNMARKED_COST = 0.5


@dataclass(frozen=True, slots=True)
class Unknown:
    """The spans that a sentence may have besides its gold ones.

    Attributes:
        weights: ``(words, labels)``: the log weight of a word lying in such a span. It is minus
            infinity where the word was annotated for that label, and otherwise 0 or a little less.
        rejected: The first word, last word and label of each that is known to be wrong.
        marked: Whether each word lies in a gold span, ``(words,)``.
        counts: How many gold spans have each label, ``(labels,)``.
    """

    weights: Array
    rejected: list[tuple[int, int, int]]
    marked: Array
    counts: Array

    @property
    def is_blank(self) -> bool:
        """Whether nothing at all is known about the sentence."""
        return not (self.rejected or self.marked.any() or np.isinf(self.weights).any())


def find_unknown(
    document: Document, sentences: Sequence[Sequence[Range]], labels: Sequence[str]
) -> list[Unknown | None]:
    """Say what each sentence leaves open, or None for one that is annotated in full."""
    looked_for = labels if document.annotated_labels is None else document.annotated_labels
    is_missing = np.array([label not in looked_for for label in labels])
    if not document.unannotated and not is_missing.any():
        return [None] * len(sentences)
    gold = sorted((span.start, span.end, labels.index(span.label)) for span in document.spans)
    covered = merge_overlapping((start, end) for start, end, _ in gold)
    rejected = sorted(
        {
            (span.start, span.end, index)
            for span in document.rejected
            for index, label in enumerate(labels)
            if span.label in (label, UNTYPED)
        }
    )
    found: list[Unknown | None] = []
    for words in sentences:
        is_unread = np.array([overlaps_any(word, document.unannotated) for word in words])
        is_open = is_unread[:, None] | is_missing
        if not is_open.any():
            found.append(None)
            continue
        firsts, lasts = ({word[side]: at for at, word in enumerate(words)} for side in (0, 1))
        own_labels = [label for _, _, label in _starting_in(words, gold)]
        found.append(
            Unknown(
                weights=np.where(is_open, 0, -np.inf).astype(np.float32),
                # One that ends inside a word says nothing against the whole word.
                rejected=[
                    (firsts[start], lasts[end], label)
                    for start, end, label in _starting_in(words, rejected)
                    if start in firsts and end in lasts
                ],
                marked=np.array([overlaps_any(word, covered) for word in words]),
                counts=np.bincount(np.array(own_labels, int), minlength=len(labels)),
            )
        )
    return found


def with_prior(unknown: Sequence[Unknown | None], totals: Array) -> list[Unknown | None]:
    """Make unmarked spans a little less likely, for the labels whose data cannot do that.

    A label's cost is in proportion to the share of its spans that were marked in isolation: in
    sentences where most other words are open to it. So a label that one corpus marks in full and
    another not at all has none.

    Args:
        totals: How many gold spans of the whole corpus have each label, ``(labels,)``.
    """
    isolated = np.zeros(len(totals))
    for each in filter(None, unknown):
        others = each.weights[~each.marked]
        isolated += each.counts * (2 * np.isfinite(others).sum(axis=0) > len(others))
    # A label with no span here, such as one of a continued model, has nothing to counterbalance.
    costs = (UNMARKED_COST * isolated / np.maximum(totals, 1)).astype(np.float32)
    return [each and replace(each, weights=each.weights - costs) for each in unknown]


def _starting_in(
    words: Sequence[Range], spans: Sequence[tuple[int, int, int]]
) -> Sequence[tuple[int, int, int]]:
    return spans[bisect_left(spans, (words[0][0],)) : bisect_left(spans, (words[-1][1],))]
