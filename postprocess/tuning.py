"""Choosing the nesting rule's exponent on validation data."""

from collections.abc import Sequence
from dataclasses import replace

from postprocess.applying import apply_rules
from postprocess.knowledge import Knowledge
from postprocess.nesting import DEFAULT_T
from postprocess.prediction import Prediction
from postprocess.rule import Rule
from postprocess.rule_list import needs_tuning
from standoff.document import Document
from standoff.scoring import MetricName, Tally, summarize, tally

_GRID = (0.0, 0.05, 0.1, 0.15, 0.2, DEFAULT_T, 0.3, 0.35, 0.4, 0.5, 0.6, 0.8, 1.0)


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
