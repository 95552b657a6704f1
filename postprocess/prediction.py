"""What a model proposes for a document, before any rule."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from standoff.document import Document

SCORE_DIGITS = 6


@dataclass(frozen=True, slots=True)
class Prediction:
    """A tagger's spans, or a classifier's view of given spans.

    Attributes:
        document: With a classifier, its spans' labels and scores are never read.
        probabilities: A classifier's distribution over its labels for each span of the document,
            ``(spans, labels)``. None for a tagger.
    """

    document: Document
    probabilities: Sequence[Sequence[float]] | None = None

    def __post_init__(self) -> None:
        if self.probabilities is not None and len(self.probabilities) != len(self.document.spans):
            raise ValueError(
                f"Document {self.document.id!r} has {len(self.document.spans)} spans, but "
                f"{len(self.probabilities)} rows of probabilities."
            )


def mean_distribution(rows: Sequence[Sequence[float]]) -> list[float]:
    """Average distributions, to the same last bit in whatever order they come."""
    if len(rows) == 1:
        return list(rows[0])
    return [math.fsum(column) / len(rows) for column in zip(*rows, strict=True)]
