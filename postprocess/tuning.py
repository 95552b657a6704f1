"""Choosing the nesting rule's exponent, and the threshold for candidates, on validation data."""

import math
from collections.abc import Sequence
from dataclasses import replace

from postprocess.applying import apply_rules
from postprocess.knowledge import Knowledge
from postprocess.nesting import DEFAULT_T
from postprocess.prediction import Prediction
from postprocess.rule import Rule
from postprocess.rule_list import needs_tuning
from postprocess.selection import join_pieces
from standoff.document import Document, Span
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
    """Return the threshold with the best F1 before rules, unless only a span or two favour it."""
    selection = predictions[0].selection
    assert selection, "only candidates have a threshold"
    # Spans are admitted best first, so a higher threshold only leaves some of these out.
    found = [each.likely_spans(selection.at(min(_THRESHOLDS)), labels) for each in predictions]
    one_span = 1 / max(1, sum(len(document.spans) for document in gold))

    def hits(document: Document, likely: list[Span], threshold: float) -> Tally:
        spans = [span for span in likely if (span.score or 0) >= threshold]
        spans = join_pieces(document.text, spans) if selection.unites else spans
        return tally(metric, document, replace(document, spans=tuple(spans)))

    def merit(threshold: float) -> float:
        tallies = (hits(*pair, threshold) for pair in zip(gold, found, strict=True))
        f1 = summarize(metric, sum(tallies, Tally())).f1
        # On a few dozen spans, chance alone would otherwise pick an extreme.
        return f1 - one_span / 2 * abs(math.log(threshold / (1 - threshold)))

    return max(_THRESHOLDS, key=merit)
