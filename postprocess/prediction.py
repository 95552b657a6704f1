"""What a model proposes for a document, before any rule."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from postprocess.selection import SCORE_DIGITS, Selection
from standoff.document import Document, Span
from standoff.errors import ConfigError


@dataclass(frozen=True, slots=True)
class Prediction:
    """A tagger's spans, a classifier's view of given spans, or candidates to choose among.

    Attributes:
        document: With a classifier, its spans' labels and scores are never read. Candidates
            have distinct offsets and no labels, and each score is that of there being a span.
        probabilities: Each label's, for each span of the document, ``(spans, labels)``. None for
            the spans of a tagger's best path.
        selection: Which are output, if the spans are candidates.
        min_score: What the spans that are made of candidates must then reach.
    """

    document: Document
    probabilities: Sequence[Sequence[float]] | None = None
    selection: Selection | None = None
    min_score: float = 0.0

    def __post_init__(self) -> None:
        if self.probabilities is not None and len(self.probabilities) != len(self.document.spans):
            raise ValueError(
                f"Document {self.document.id!r} has {len(self.document.spans)} spans, but "
                f"{len(self.probabilities)} rows of probabilities."
            )

    def at_least(self, min_score: float) -> "Prediction":
        """Keep the spans whose score, for a classifier its best label's, reaches the minimum."""
        if not min_score:
            return self
        if self.selection:
            return replace(self, min_score=min_score)
        spans, rows = self.document.spans, self.probabilities
        if rows is None:
            scores = [span.score or 0 for span in spans]
        else:
            # As it is written, so that a span with a score of exactly the minimum stays.
            scores = [round(max(row), SCORE_DIGITS) for row in rows]
        kept = [at for at, score in enumerate(scores) if score >= min_score]
        document = replace(self.document, spans=tuple(spans[at] for at in kept))
        return Prediction(document, None if rows is None else [rows[at] for at in kept])

    def likely_spans(self, selection: Selection, labels: Sequence[str]) -> list[Span]:
        """Label the candidates that reach the threshold and fit the structure.

        Pieces are not yet joined. They are judged by their borders alone, as the metric does.
        """
        spans = []
        for span, row in zip(self.document.spans, self.probabilities or (), strict=True):
            if (found := span.score or 0) < selection.threshold:
                continue
            shares = [(row.index(max(row)), 1.0)] if selection.unites else enumerate(row)
            for label, share in shares:
                if (score := round(found * share, SCORE_DIGITS)) >= selection.threshold:
                    spans.append(Span(span.start, span.end, labels[label], score))
        return spans if selection.unites else selection.admit(best_first(spans))


def best_first(spans: Sequence[Span]) -> list[Span]:
    return sorted(spans, key=lambda span: (-(span.score or 0), span.start, span.end))


def check_min_score(min_score: float) -> float:
    if not 0 <= min_score <= 1:
        raise ConfigError(f"--min_score is {min_score}. Scores are probabilities: give 0 to 1.")
    return min_score


def mean_distribution(rows: Sequence[Sequence[float]]) -> list[float]:
    """Average distributions, to the same last bit in whatever order they come."""
    if len(rows) == 1:
        return list(rows[0])
    return [math.fsum(column) / len(rows) for column in zip(*rows, strict=True)]
