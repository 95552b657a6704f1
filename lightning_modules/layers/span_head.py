"""From word states to spans: how likely each run of words is to be one, and then its label."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, gelu, logsigmoid, pad, softplus

from datamodules.features import Batch
from lightning_modules.layers.dropout import Dropout

_SIZE = 256
_POINTER_SIZE = 64
# A word's features, in order. The first five score spans, and the others label them.
_PARTS = (_POINTER_SIZE, _POINTER_SIZE, 1, 1, 1, _SIZE, _SIZE, _SIZE)
# The longest span of each bin, in words. The last bin has no end.
_LENGTHS = (1, 2, 3, 4, 5, 6, 8, 11, 15, 22, 31, 47, 63)
# Few words are spans. From even odds, the first steps would only learn that.
_INITIAL_LOGIT = -2.5
# Bounds the memory of a long sentence, whose pairs of words are scored a few rows at a time.
_PAIRS_AT_ONCE = 2**21


class _Words(NamedTuple):
    """Each is ``(sentences, words, size)``."""

    query: Tensor
    key: Tensor
    opens: Tensor
    closes: Tensor
    leads_on: Tensor
    as_first: Tensor
    as_last: Tensor
    as_inner: Tensor

    @classmethod
    def of(cls, features: Tensor) -> "_Words":
        return cls(*features.split_with_sizes(_PARTS, dim=-1))


class SpanHead(nn.Module):
    """Scores every run of a sentence's words, whatever its length.

    A run's logit adds up a score for each border, the product of the borders' pointer vectors,
    a score for its length, and the log-probability that each word leads on to the next. The
    last lets what short spans teach carry over to long ones. Labels play no part in this, so
    their cost is paid only for likely spans.

    The methods take what `forward` returns, and a boolean word mask, ``(sentences, words)``.

    Args:
        multi_label: Give each label a probability of its own, in place of one distribution.
    """

    length_limits: Tensor

    def __init__(self, hidden_size: int, labels: int, *, dropout: float, multi_label: bool) -> None:
        super().__init__()
        self.multi_label = multi_label
        self.dropout = Dropout(dropout)
        self.neighbours = nn.Linear(3 * hidden_size, _SIZE)
        self.borders = nn.Linear(_SIZE, sum(_PARTS[:5]))
        self.length_logit = nn.Parameter(torch.full((len(_LENGTHS) + 1,), _INITIAL_LOGIT))
        self.roles = nn.Linear(hidden_size, sum(_PARTS[5:]))
        self.length_vector = nn.Parameter(torch.zeros(len(_LENGTHS) + 1, _SIZE))
        self.output = nn.Linear(_SIZE, labels)
        self.register_buffer("length_limits", torch.tensor(_LENGTHS), persistent=False)

    def forward(self, states: Tensor, mask: Tensor) -> Tensor:
        """Map ``(sentences, words, hidden)`` states to fp32 ``(sentences, words, features)``."""
        with torch.autocast(states.device.type, enabled=False):
            states = self.dropout(states.float()) * mask.unsqueeze(-1)
            edged = pad(states, (0, 0, 1, 1))
            around = torch.cat([edged[:, :-2], states, edged[:, 2:]], dim=-1)
            borders = self.borders(self.dropout(gelu(self.neighbours(around))))
            return torch.cat([borders, self.roles(states)], dim=-1)

    def loss(self, features: Tensor, batch: Batch) -> Tensor:
        """Return each sentence's negative log-likelihood, ``(sentences,)``."""
        with torch.autocast(features.device.type, enabled=False):
            firsts, lasts, targets = batch["firsts"], batch["lasts"], batch["targets"]
            normaliser = span_logits = features.new_zeros(())
            for start, logits in self._rows(features, batch["word_mask"]):
                normaliser = normaliser + softplus(logits).sum(dim=(1, 2))
                span_logits = span_logits + _pick(logits, firsts - start, lasts - start)
            label_logits = self.padded_label_logits(features, firsts, lasts)
            if self.multi_label:
                labelling = binary_cross_entropy_with_logits(
                    label_logits, targets, reduction="none"
                )
            else:
                labelling = -label_logits.log_softmax(dim=-1) * targets
            own = labelling.sum(dim=-1) - span_logits
            return normaliser + own.where(batch["span_mask"], 0).sum(dim=1)

    def best_ends(self, features: Tensor, mask: Tensor, count: int) -> tuple[Tensor, Tensor]:
        """Find the `count` likeliest spans that start at each word.

        Returns:
            Their logits and their last words, ``(sentences, words, count)``. Where a word
            starts fewer spans, the other logits are minus infinity.
        """
        logits, lasts = [], []
        for start, rows in self._rows(features, mask):
            best = rows.topk(min(count, rows.shape[2]), dim=2)
            lacking = (0, count - best.values.shape[2])
            logits.append(pad(best.values, lacking, value=-math.inf))
            lasts.append(pad(best.indices, lacking) + start)
        return torch.cat(logits, dim=1), torch.cat(lasts, dim=1)

    def span_logits(self, features: Tensor, mask: Tensor, firsts: Tensor, lasts: Tensor) -> Tensor:
        """Return the logits of given spans. Those and their words are ``(sentences, spans)``."""
        parts = (_pick(rows, firsts - at, lasts - at) for at, rows in self._rows(features, mask))
        return sum(parts, features.new_zeros(()))

    def label_logits(
        self, features: Tensor, sentences: Tensor, firsts: Tensor, lasts: Tensor
    ) -> Tensor:
        """Map ``(spans,)`` places to ``(spans, labels)``, from borders, mean word and length."""
        words, width = _Words.of(features), features.shape[1]

        def at(values: Tensor, places: Tensor) -> Tensor:
            return values.flatten(0, 1).index_select(0, sentences * width + places)

        lengths, running = lasts - firsts + 1, words.as_inner.cumsum(dim=1)
        total = at(running, lasts) - at(running - words.as_inner, firsts)
        hidden = (
            at(words.as_first, firsts)
            + at(words.as_last, lasts)
            + total / lengths.unsqueeze(1)
            + self.length_vector.index_select(0, torch.bucketize(lengths, self.length_limits))
        )
        logits: Tensor = self.output(self.dropout(gelu(hidden)))
        return logits

    def label_log_probabilities(self, logits: Tensor) -> Tensor:
        """Given that there is a span. Labels are the last axis."""
        return logsigmoid(logits) if self.multi_label else logits.log_softmax(dim=-1)

    def padded_label_logits(self, features: Tensor, firsts: Tensor, lasts: Tensor) -> Tensor:
        """As `label_logits`, from ``(sentences, spans)`` to ``(sentences, spans, labels)``."""
        owners = torch.arange(len(firsts), device=firsts.device).unsqueeze(1).expand_as(firsts)
        logits = self.label_logits(features, owners.flatten(), firsts.flatten(), lasts.flatten())
        return logits.view(*firsts.shape, -1)

    def _rows(self, features: Tensor, mask: Tensor) -> Iterator[tuple[int, Tensor]]:
        """Yield a word, and the logits from there on, ``(sentences, some firsts, all lasts)``."""
        words, (sentences, width) = _Words.of(features), mask.shape
        places = torch.arange(width, device=mask.device)
        bins = torch.bucketize(places + 1, self.length_limits)
        by_extent = self.length_logit.index_select(0, bins)
        links = logsigmoid(words.leads_on.squeeze(2))
        step = max(1, _PAIRS_AT_ONCE // (sentences * width))
        for start in range(0, width, step):
            rows = slice(start, start + step)
            # Summed from the first row, so that the rest of a long sentence costs no precision.
            before = pad(links[:, start:-1].cumsum(dim=1), (1, 0)).unsqueeze(2)
            opening = words.opens[:, rows] - before[:, :step]
            closing = words.closes[:, start:] + before
            pointing = words.query[:, rows] @ words.key[:, start:].mT / math.sqrt(_POINTER_SIZE)
            extents = places[start:] - places[rows].unsqueeze(1)
            length = by_extent.index_select(0, extents.clamp(min=0).flatten()).view_as(extents)
            logits = opening + closing.mT + pointing + length
            yield start, logits.where((extents >= 0) & mask[:, None, start:], -math.inf)


def _pick(logits: Tensor, rows: Tensor, columns: Tensor) -> Tensor:
    """Read ``(sentences, spans)`` places off `_rows`' logits, with 0 for those in other rows."""
    _, height, width = logits.shape
    inside = (rows >= 0) & (rows < height)
    return logits.flatten(1).gather(1, (rows * width + columns) * inside).where(inside, 0)
