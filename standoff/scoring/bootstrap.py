"""Whether two systems differ by more than another sample of documents, or of seeds, would."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]

RESAMPLES = 10_000
LEVEL = 0.05


@dataclass(frozen=True, slots=True)
class Difference:
    """B's F1 less A's, each the mean over its seeds, as fractions.

    Attributes:
        interval: 95% confidence.
        p_value: Two-sided.
    """

    a: float
    b: float
    difference: float
    interval: tuple[float, float]
    p_value: float

    @property
    def is_real(self) -> bool:
        return self.p_value < LEVEL


def bootstrap(
    a: Array,
    b: Array,
    *,
    paired_seeds: bool = False,
    empty_f1: float = 0.0,
    resamples: int = RESAMPLES,
    seed: int = 0,
) -> Difference:
    """Resample documents, the same ones for every run, and seeds.

    Args:
        a: The fields of `Counts` for each of A's runs, ``(documents, seeds, 4)``.
        b: The same for B.
        paired_seeds: Whether A's and B's runs are the same models, in the same order.
        empty_f1: The score where there are no gold spans and no predicted ones.
        resamples: How many to draw.
        seed: Decides the draws.
    """
    generator, documents = np.random.default_rng(seed), len(a)
    counts = np.concatenate([a, b], axis=1).reshape(documents, -1)
    totals = [counts.sum(axis=0)]
    # In blocks, so that memory does not grow with documents times resamples.
    block = max(1, 200_000 // documents)
    for done in range(0, resamples, block):
        size = min(block, resamples - done)
        drawn = generator.integers(documents, size=(size, documents))
        drawn += documents * np.arange(size)[:, None]
        totals += list(np.bincount(drawn.ravel(), minlength=drawn.size).reshape(size, -1) @ counts)
    # The first row is the corpus itself.
    scores = _f1(np.array(totals).reshape(1 + resamples, -1, 4), empty_f1)
    first, second = np.split(scores, [a.shape[1]], axis=1)
    differences = second.mean(axis=1) - first.mean(axis=1)
    observed, noise = differences[0], differences[1:] - differences[0]

    # Three seeds have too few arrangements to resample from, and understate their own spread.
    # So seeds are drawn from a normal with that spread, and all is widened to Student's t.
    noise *= np.sqrt(documents / (documents - 1))
    variance = noise.var()
    uncertainty = variance**2 / (documents - 1)
    for runs in [second - first] if paired_seeds else [first, second]:
        if (seeds := runs.shape[1]) > 1:
            between = runs[0].var(ddof=1) / seeds
            # Runs also differ by erring on different documents, which is in the noise already.
            counted = (runs[1:] - runs[0]).var(axis=1, ddof=1).mean() / seeds
            variance += (extra := max(0.0, between - counted))
            noise += np.sqrt(extra) * generator.standard_normal(resamples)
            # Welch's term, between squared, for the share of the spread that was added.
            uncertainty += between * extra / (seeds - 1)
    if variance > 0:
        freedom = variance**2 / uncertainty  # Welch and Satterthwaite's estimate.
        noise *= np.sqrt(freedom / generator.chisquare(freedom, resamples))

    draws = (observed + noise).round(12).clip(-1, 1)
    low, high = np.quantile(draws, [LEVEL / 2, 1 - LEVEL / 2])
    rarer_side = min(np.count_nonzero(draws <= 0), np.count_nonzero(draws >= 0))
    return Difference(
        a=float(first[0].mean()),
        b=float(second[0].mean()),
        difference=float(observed),
        interval=(float(low), float(high)),
        p_value=min(1.0, 2 * float(rarer_side + 1) / (resamples + 1)),
    )


def _f1(counts: Array, empty: float) -> Array:
    """Score ``(..., 4)`` counts as `Counts.f1` does."""
    predicted, gold, precision_hits, recall_hits = np.moveaxis(counts, -1, 0)
    precision, recall = _ratio(precision_hits, predicted), _ratio(recall_hits, gold)
    return np.where(predicted + gold, _ratio(2 * precision * recall, precision + recall), empty)


def _ratio(part: Array, whole: Array) -> Any:
    return np.divide(part, whole, out=np.zeros_like(part), where=whole > 0)
