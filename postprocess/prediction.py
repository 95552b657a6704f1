"""What a model proposes for a document, before any rule."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from postprocess.selection import Selection
from standoff.document import Document
from standoff.errors import ConfigError

SCORE_DIGITS = 6


@dataclass(frozen=True, slots=True)
class Prediction:
    """A tagger's spans, a classifier's view of given spans, or a finder's candidates.

    Attributes:
        document: With a classifier, its spans' labels and scores are never read. A finder's
            spans have distinct offsets and no labels, and each score is that of there being a span.
        probabilities: Each label's, for each span of the document, ``(spans, labels)``. None for
            a tagger.
        selection: Which of a finder's candidates are output. None for other models.
    """

    document: Document
    probabilities: Sequence[Sequence[float]] | None = None
    selection: Selection | None = None

    def __post_init__(self) -> None:
        if self.probabilities is not None and len(self.probabilities) != len(self.document.spans):
            raise ValueError(
                f"Document {self.document.id!r} has {len(self.document.spans)} spans, but "
                f"{len(self.probabilities)} rows of probabilities."
            )

    def at_least(self, min_score: float) -> "Prediction":
        """Keep the spans whose score, for a classifier its best label's, reaches the minimum.

        For a finder the minimum replaces the threshold, which it can therefore lower too.
        """
        if not min_score:
            return self
        if self.selection:
            return replace(self, selection=replace(self.selection, threshold=min_score))
        spans, rows = self.document.spans, self.probabilities
        scores = [span.score or 0 for span in spans] if rows is None else list(map(max, rows))
        kept = [at for at, score in enumerate(scores) if score >= min_score]
        document = replace(self.document, spans=tuple(spans[at] for at in kept))
        return Prediction(document, None if rows is None else [rows[at] for at in kept])


def check_min_score(min_score: float) -> float:
    if not 0 <= min_score <= 1:
        raise ConfigError(f"--min_score is {min_score}. Scores are probabilities: give 0 to 1.")
    return min_score


def mean_distribution(rows: Sequence[Sequence[float]]) -> list[float]:
    """Average distributions, to the same last bit in whatever order they come."""
    if len(rows) == 1:
        return list(rows[0])
    return [math.fsum(column) / len(rows) for column in zip(*rows, strict=True)]
