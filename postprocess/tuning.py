"""Choosing the threshold for candidates, and the nesting rule's exponent, on validation data."""

import math
from bisect import bisect_left
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from operator import attrgetter

from postprocess.finishing import Finisher
from postprocess.proposals import Candidates, Proposal, likely_spans
from postprocess.rules.nesting import DEFAULT_T
from postprocess.rules.parsing import needs_tuning
from postprocess.selection import join_pieces
from standoff.document import Document, Span
from standoff.errors import ConfigError
from standoff.openness import exhaustive_part
from standoff.scoring import Counts, MetricName, Score, Tally, summarize, tally

_EXPONENTS = (0.0, 0.05, 0.1, 0.15, 0.2, DEFAULT_T, 0.3, 0.35, 0.4, 0.5, 0.6, 0.8, 1.0)
_THRESHOLDS = (0.02, 0.03, *(step / 20 for step in range(1, 19)))
_FINE_THRESHOLDS = (*(step / 100 for step in range(1, 100)), 0.995, 0.999)
# What a span must share with a gold one to be a hit, for the metrics that ask no more.
_HIT_BY: dict[MetricName, Callable[[Span], Hashable]] = {
    "exact": attrgetter("start", "end", "label"),
    "boundaries": attrgetter("start", "end"),
}


def tune_t(
    finisher: Finisher, gold: Sequence[Document], proposals: Sequence[Proposal], metric: MetricName
) -> Finisher:
    """Add the t under which all the rules together score best, if a rule asks for it.

    The proposals are for the gold documents, in order. Ties go to the value closest to the default.
    """
    if not needs_tuning(finisher.rules):
        return finisher
    trials = (
        replace(finisher, knowledge=replace(finisher.knowledge, tuned_t=t))
        for t in sorted(_EXPONENTS, key=lambda t: abs(t - DEFAULT_T))
    )
    return max(trials, key=lambda trial: f1(gold, trial.finish(proposals), metric))


def tune_threshold(
    finisher: Finisher,
    gold: Sequence[Document],
    proposals: Sequence[Proposal],
    metric: MetricName,
    expected: float = 0.5,
) -> Finisher:
    """Set the threshold with the best F1 before rules, if the model has one.

    Args:
        expected: The threshold is left near this, unless more than a span or two speak against it.
    """
    if (selection := finisher.selection) is None:
        return finisher
    gold = [exhaustive_part(document, finisher.labels) for document in gold]
    # Spans are admitted best first, so a higher threshold only leaves some of these out.
    lowest = selection.at(min(_THRESHOLDS))
    candidates = [each for each in proposals if isinstance(each, Candidates)]
    found = likely_spans(candidates, lowest, finisher.labels)
    f1s = f1_by_threshold(gold, found, metric, _THRESHOLDS, unites=selection.unites)
    one_span = 1 / max(1, sum(len(document.spans) for document in gold))

    def merit(threshold: float) -> float:
        # On a few dozen spans, chance alone would otherwise pick an extreme.
        distance = abs(_logit(threshold) - _logit(min(expected, max(_THRESHOLDS))))
        return f1s[threshold] - one_span / 2 * distance

    return finisher.with_options(threshold=max(_THRESHOLDS, key=merit))


def f1_by_threshold(
    gold: Sequence[Document],
    found: Sequence[Sequence[Span]],
    metric: MetricName,
    thresholds: Sequence[float],
    *,
    unites: bool = False,
) -> dict[float, float]:
    """Score, for each threshold, those of each document's spans that reach it.

    Args:
        unites: Whether they are pieces, which are joined before they are scored.
    """
    if metric in _HIT_BY and not unites and not any(document.is_partial for document in gold):
        return _f1_by_counting(gold, found, _HIT_BY[metric], thresholds)

    def predict(document: Document, likely: Sequence[Span], threshold: float) -> Document:
        spans = [span for span in likely if (span.score or 0) >= threshold]
        return document.with_spans(join_pieces(document.text, spans) if unites else spans)

    pairs = list(zip(gold, found, strict=True))
    return {t: f1(gold, (predict(*pair, t) for pair in pairs), metric) for t in thresholds}


def _f1_by_counting(
    gold: Sequence[Document],
    found: Sequence[Sequence[Span]],
    key: Callable[[Span], Hashable],
    thresholds: Sequence[float],
) -> dict[float, float]:
    """Judge each span once, for a metric under which it is a hit or a miss whatever the others."""
    predicted: list[float] = []
    hits: list[float] = []
    wanted = 0
    for document, spans in zip(gold, found, strict=True):
        right = set(map(key, document.spans))
        # Of spans that count as one, the likeliest comes last and stays.
        scores = {key(span): span.score or 0 for span in sorted(spans, key=attrgetter("score"))}
        predicted += scores.values()
        hits += (scores[each] for each in right & scores.keys())
        wanted += len(right)
    predicted.sort()
    hits.sort()
    f1s = {}
    for threshold in thresholds:
        taken, correct = (len(each) - bisect_left(each, threshold) for each in (predicted, hits))
        f1s[threshold] = Counts(taken, wanted, correct, correct).f1
    return f1s


def tune_for_minimums(
    finisher: Finisher,
    gold: Sequence[Document],
    proposals: Sequence[Proposal],
    metric: MetricName,
    minimums: Mapping[str, float],
) -> Finisher:
    """Set the threshold with the best F1, after rules, among those that reach the minimums.

    Args:
        minimums: The least ``recall``, the least ``precision``, or both.
    """
    if "precision" in minimums and any(document.is_partial for document in gold):
        gold = [exhaustive_part(document, finisher.labels) for document in gold]
        if not any(document.spans for document in gold):
            raise ConfigError(
                "Precision cannot be measured on this validation data, in which only some spans "
                "were judged. Give --data.val texts that are annotated in full."
            )
    trials = [finisher.with_options(threshold=threshold) for threshold in _FINE_THRESHOLDS]
    scored = [(_score(gold, trial.finish(proposals), metric), trial) for trial in trials]

    def shortfall(score: Score) -> float:
        return max(0, *(float(least - getattr(score, name)) for name, least in minimums.items()))

    def merit(score: Score) -> tuple[float, float]:
        return -shortfall(score), score.f1

    highest = max(merit(score) for score, _ in scored)
    tied = [(score, trial) for score, trial in scored if merit(score) == highest]
    # At either end of the tied thresholds, new text would be the likeliest to miss a minimum.
    score, best = tied[len(tied) // 2]
    if shortfall(score) and best.selection:
        wanted = " and ".join(f"a {name} of {least}" for name, least in minimums.items())
        raise ConfigError(
            f"No threshold gives {wanted} on the validation data. The closest is "
            f"{best.selection.threshold}, with precision {score.precision:.3f} and recall "
            f"{score.recall:.3f}. Ask for less, or train a better model."
        )
    return best


def f1(gold: Sequence[Document], predicted: Iterable[Document], metric: MetricName) -> float:
    """Score predictions that are in the gold's order, with none of the warnings of `score`."""
    return _score(gold, predicted, metric).f1


def _score(gold: Sequence[Document], predicted: Iterable[Document], metric: MetricName) -> Score:
    tallies = (tally(metric, *pair) for pair in zip(gold, predicted, strict=True))
    return summarize(metric, sum(tallies, Tally()))


def _logit(probability: float) -> float:
    return math.log(probability / (1 - probability))
