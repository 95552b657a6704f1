"""Choosing the nesting rule's exponent, and a finder's threshold, on validation data."""

from collections.abc import Sequence
from dataclasses import replace

from postprocess.applying import apply_rules
from postprocess.knowledge import Knowledge
from postprocess.nesting import DEFAULT_T
from postprocess.prediction import Prediction
from postprocess.rule import Rule
from postprocess.rule_list import needs_tuning
from postprocess.selection import DEFAULT_THRESHOLD
from standoff.document import Document
from standoff.scoring import MetricName, Tally, summarize, tally

_GRID = (0.0, 0.05, 0.1, 0.15, 0.2, DEFAULT_T, 0.3, 0.35, 0.4, 0.5, 0.6, 0.8, 1.0)
_THRESHOLDS = (0.02, 0.03, *(step / 20 for step in range(1, 19)))


def tune_t(
    gold: Sequence[Document],
    predictions: Sequence[Prediction],
    rules: Sequence[Rule],
    knowledge: Knowledge,
    labels: Sequence[str],
    metric: MetricName,
) -> Knowledge:
    """Add the t under which all the rules together score best, if a rule asks for it.

    Predictions are matched with the gold by id. Ties go to the value closest to the default.
    """
    if not needs_tuning(rules):
        return knowledge
    gold_by_id = {document.id: document for document in gold}

    def f1(trial: Knowledge) -> float:
        found = (apply_rules(prediction, rules, trial, labels) for prediction in predictions)
        tallies = (tally(metric, gold_by_id[document.id], document) for document in found)
        return summarize(metric, sum(tallies, Tally())).f1

    closest_first = sorted(_GRID, key=lambda t: abs(t - DEFAULT_T))
    return max((replace(knowledge, tuned_t=t) for t in closest_first), key=f1)


def tune_threshold(
    gold: Sequence[Document],
    predictions: Sequence[Prediction],
    labels: Sequence[str],
    metric: MetricName,
) -> float:
    """Return the threshold with the best F1 before rules. Ties go to the closest to even odds."""
    # Spans are admitted best first, so a higher threshold only leaves some of these out.
    lowest = (each.at_least(min(_THRESHOLDS)) for each in predictions)
    found = [apply_rules(each, [], Knowledge(), labels) for each in lowest]

    def f1(threshold: float) -> float:
        kept = (Prediction(document).at_least(threshold).document for document in found)
        tallies = (tally(metric, *pair) for pair in zip(gold, kept, strict=True))
        return summarize(metric, sum(tallies, Tally())).f1

    return max(sorted(_THRESHOLDS, key=lambda each: abs(each - DEFAULT_THRESHOLD)), key=f1)
