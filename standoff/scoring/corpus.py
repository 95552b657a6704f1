"""Scoring a corpus: its figures, and warnings of what they would hide."""

import logging
import re
import shlex
from collections import Counter
from collections.abc import Iterable, Sequence

from standoff.document import UNTYPED, Document
from standoff.scoring.counts import Tally
from standoff.scoring.metrics import summarize, tally
from standoff.scoring.names import LABEL_BLIND, MetricName, check_metric
from standoff.scoring.pairing import Pair, count_with_examples, pair_documents, without_unannotated
from standoff.scoring.result import Score
from standoff.spans import merge_overlapping

logger = logging.getLogger(__name__)


def score(gold: Iterable[Document], predicted: Iterable[Document], metric: MetricName) -> Score:
    """Score predictions against the gold documents of the same ids."""
    check_metric(metric)
    pairs = pair_documents(gold, predicted)
    result = summarize(metric, sum((tally(metric, *pair) for pair in pairs), Tally()))
    explain(pairs, result)
    return result


def explain(pairs: Sequence[Pair], result: Score) -> None:
    """Warn of whatever in these (gold, predicted) pairs their score would hide."""
    in_gold, in_predicted = (
        {s.label for pair in pairs for s in pair[side].spans} for side in (0, 1)
    )
    if not in_gold:
        logger.warning("The gold has no spans, so this score says little. Check the gold data.")
    elif not in_predicted:
        logger.warning("No spans were predicted, so every gold span is a miss.")
    elif result.metric not in LABEL_BLIND:
        _report_foreign_labels(in_gold, in_predicted, result.metric)
    if result.metric == "overlap":
        _report_merges(pairs)
    if result.metric == "labels":
        _report_unequal_rows(pairs)
    if (
        result.metric == "accuracy"
        and 2 * sum(c.gold for c in result.labels.values()) < result.total.gold
    ):
        logger.warning(
            "Most gold words lie in no span, and the accuracy metric counts them as right. "
            "The exact metric scores the spans."
        )
    report_ignored(pairs)


def report_ignored(pairs: Iterable[Pair]) -> None:
    """Count the predictions of which the gold does not say whether they are right."""
    ignored = sum(len(pair[1].spans) - len(without_unannotated(*pair).spans) for pair in pairs)
    if ignored:
        logger.warning(
            "Predicted spans with a label that was not annotated, or in unannotated text, which "
            "are not scored: %d.",
            ignored,
        )


def _report_merges(pairs: Sequence[Pair]) -> None:
    before = sum(len(predicted.spans) for _, predicted in pairs)
    after = sum(len(merge_overlapping((s.start, s.end) for s in p.spans)) for _, p in pairs)
    if after < before:
        logger.warning(
            "Overlapping predictions were merged, from %d spans to %d. "
            "The official scorer refuses them unless told to merge.",
            before,
            after,
        )


def _report_unequal_rows(pairs: Sequence[Pair]) -> None:
    gold, predicted = (
        Counter(
            (pair[side].id, span.start, span.end) for pair in pairs for span in pair[side].spans
        )
        for side in (0, 1)
    )
    if gold != predicted:
        logger.warning(
            "Gold rows with no prediction, counted as misses: %d. Predicted rows with no gold, "
            "counted as spurious: %d. The official scorer would refuse these predictions.",
            (gold - predicted).total(),
            (predicted - gold).total(),
        )


def _report_foreign_labels(gold: set[str], predicted: set[str], metric: MetricName) -> None:
    def spelling(label: str) -> str:
        return re.sub(r"^[BI]-|[\W_]", "", label).casefold()

    # A label that one side only spells otherwise, or shortens, as PER does PERSON.
    twins = [
        (one, other)
        for one in sorted(gold - predicted)
        for other in sorted(predicted - gold)
        if (a := spelling(one)) == (b := spelling(other))
        or (gold.isdisjoint(predicted) and min(len(a), len(b)) > 2 and a[: len(b)] == b[: len(a)])
    ]
    if twins:
        logger.warning(
            "The gold has %s, which never match. If they are the same, rename with --labels %s "
            "(--data.labels in training).",
            ", and ".join(
                f"{one!r} where the predictions have {other!r}" for one, other in twins[:3]
            ),
            shlex.quote(",".join(f"{one}={other}" for one, other in twins)),
        )
    elif gold.isdisjoint(predicted) and UNTYPED in gold | predicted:
        logger.warning(
            "Only one side's spans have types, so none match under the %s metric. "
            "The boundaries and overlap metrics ignore types.",
            metric,
        )
    elif metric == "scienceie" and predicted - gold:
        logger.warning(
            "Predicted labels that are not in the gold, which the official ScienceIE score "
            "leaves out of precision: %s.",
            count_with_examples(sorted(predicted - gold)),
        )
    elif gold.isdisjoint(predicted):
        logger.warning(
            "The two sides have no label in common, so no span matches. Gold labels: %s. Predicted "
            "labels: %s. Rename them with --labels OLD=NEW (--data.labels in training), or use "
            "the boundaries metric, which ignores labels.",
            count_with_examples(sorted(gold)),
            count_with_examples(sorted(predicted)),
        )
