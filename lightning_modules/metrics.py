"""The task's own metric as a torchmetrics Metric."""

from collections.abc import Iterable, Sequence
from dataclasses import astuple
from typing import Any

import torch
from torch import Tensor
from torchmetrics import Metric

from standoff import Document
from standoff.scoring import Counts, MetricName, Score, Tally, summarize, tally


class SpanScore(Metric):
    """Adds up each document's counts against its original gold spans, and divides once.

    Args:
        metric: Which spans count as hits.
        labels: Every label that gold or predictions can have.
    """

    higher_is_better = True
    full_state_update = False

    total: Tensor
    by_label: Tensor

    def __init__(self, metric: MetricName, labels: Iterable[str], **options: Any) -> None:
        super().__init__(**options)
        self.metric = metric
        self.rows = {label: row for row, label in enumerate(sorted(labels))}
        self.add_state("total", torch.zeros(4, dtype=torch.float64), dist_reduce_fx="sum")
        self.add_state("by_label", self.total.new_zeros(len(self.rows), 4), dist_reduce_fx="sum")

    def update(self, gold: Sequence[Document], predicted: Sequence[Document]) -> None:
        for pair in zip(gold, predicted, strict=True):
            counted = tally(self.metric, *pair)
            self.total += self.total.new_tensor(astuple(counted.total))
            for label, counts in counted.labels.items():
                self.by_label[self.rows[label]] += self.total.new_tensor(astuple(counts))

    def compute(self) -> Tensor:
        """Return F1; `score` has the rest."""
        return torch.tensor(self.score().f1)

    def score(self) -> Score:
        """Divide this process's counts."""
        rows = zip(self.rows, self.by_label.tolist(), strict=True)
        labels = {label: Counts(*counts) for label, counts in rows if any(counts)}
        return summarize(self.metric, Tally(Counts(*self.total.tolist()), labels))


def score_documents(
    metric: MetricName, gold: Sequence[Document], predicted: Sequence[Document]
) -> Score:
    """Score a whole split, pair by pair, in this process alone."""
    labels = {span.label for document in (*gold, *predicted) for span in document.spans}
    counter = SpanScore(metric, labels)
    counter.update(gold, predicted)
    return counter.score()
