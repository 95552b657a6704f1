"""A classification head over the sentence vector joined with features of the span."""

from typing import Literal

import torch
from torch import Tensor, nn

from datamodules.features import Batch
from datamodules.recurrence import MOST_RECURRENCES

LengthFeature = Literal["none", "number", "bins"]
SpanPooling = Literal["none", "mean", "max"]

# Where each bin of lengths ends: exact for short spans, then growing by about a half.
_BIN_ENDS = (1, 2, 3, 4, 6, 9, 14, 21, 32, 48, 72, 108, 162, 243)
_BIN_EMBEDDING_SIZE = 32


class FusionHead(nn.Module):
    """Concatenates the enabled features, then dropout, linear, tanh, dropout and linear."""

    bin_ends: Tensor

    def __init__(
        self,
        hidden_size: int,
        labels: int,
        *,
        dropout: float,
        length: LengthFeature,
        punctuation: bool,
        recurrence: bool,
        span_pooling: SpanPooling,
        gazetteer: bool,
    ) -> None:
        super().__init__()
        self.length = length
        self.punctuation = punctuation
        self.recurrence = recurrence
        self.span_pooling = span_pooling
        self.gazetteer = gazetteer
        if length == "bins":
            self.register_buffer("bin_ends", torch.tensor(_BIN_ENDS), persistent=False)
            self.bins = nn.Embedding(len(_BIN_ENDS) + 1, _BIN_EMBEDDING_SIZE)
        if recurrence:
            self.recurrences = nn.Embedding(MOST_RECURRENCES + 1, _BIN_EMBEDDING_SIZE)
        self.size = (
            hidden_size * (1 + (span_pooling != "none"))
            + {"none": 0, "number": 1, "bins": _BIN_EMBEDDING_SIZE}[length]
            + 2 * punctuation
            + 2 * _BIN_EMBEDDING_SIZE * recurrence
            + labels * gazetteer
        )
        self.layers = nn.Sequential(
            nn.Dropout(dropout),
            nn.Linear(self.size, hidden_size),
            nn.Tanh(),
            nn.Dropout(dropout),
            nn.Linear(hidden_size, labels),
        )

    def forward(self, summaries: Tensor, states: Tensor, batch: Batch) -> Tensor:
        """Score each label.

        Args:
            summaries: Each window's sentence vector, ``(windows, hidden)``.
            states: What the span's vector is pooled from, ``(subwords of spans, hidden)``.
            batch: From `ClassificationFeaturizer.collate`.

        Returns:
            Logits in fp32, ``(spans, labels)``.
        """
        logits: Tensor = self.layers(self.features(summaries.float(), states.float(), batch))
        return logits.float()

    def features(self, summaries: Tensor, states: Tensor, batch: Batch) -> Tensor:
        """Return the fused vector, ``(spans, size)``. The arguments are `forward`'s."""
        spans = len(batch["length"])
        parts = [_pool(summaries, batch["summary_owner"], spans, "mean")]
        if self.span_pooling != "none":
            parts.append(_pool(states, batch["subword_owner"], spans, self.span_pooling))
        if self.length == "number":
            parts.append(batch["length"].log1p().unsqueeze(1))
        if self.length == "bins":
            parts.append(self.bins(torch.bucketize(batch["length"], self.bin_ends)))
        if self.punctuation:
            parts.append(batch["marks"].log1p())
        if self.recurrence:
            parts.append(self.recurrences(batch["recurrences"]).flatten(1))
        if self.gazetteer:
            parts.append(batch["gazetteer"])
        return torch.cat(parts, dim=1)


def _pool(vectors: Tensor, owner: Tensor, spans: int, how: Literal["mean", "max"]) -> Tensor:
    """Reduce ``(items, hidden)`` to ``(spans, hidden)`` by each item's owner, ``(items,)``."""
    return vectors.new_zeros(spans, vectors.shape[1]).scatter_reduce(
        0,
        owner.unsqueeze(1).expand_as(vectors),
        vectors,
        "amax" if how == "max" else "mean",
        include_self=False,
    )
