"""From word states to spans: how likely each run of words is to be one, and then its label."""

import math

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, gelu, logsigmoid, pad, softplus

from lightning_modules.layers.dropout import Dropout
from lightning_modules.layers.encoder import Tensors
from lightning_modules.layers.partial_spans import log_allowed, log_either, meets_gold, run_weights
from lightning_modules.layers.span_scores import BorderScores, best_ends, pick, span_rows
from postprocess.selection import LEAST_SCORE, Structure

_SIZE = 256
_POINTER_SIZE = 64
# The features that score spans, in the order of `BorderScores`. The word's state follows them.
_BORDER_PARTS = (_POINTER_SIZE, _POINTER_SIZE, 1, 1, 1)
_BORDER_SIZE = sum(_BORDER_PARTS)
# A word may be a span's first, its last or one of all its words.
_ROLES = 3
# The longest span of each bin, in words. The last bin has no end.
_LENGTHS = (1, 2, 3, 4, 5, 6, 8, 11, 15, 22, 31, 47, 63)
# Few words are spans. From even odds, the first steps would only learn that.
_INITIAL_LOGIT = -2.5
# Bounds the memory of a long sentence, whose pairs of words are scored a few rows at a time.
_PAIRS_AT_ONCE = 2**21
# Labelling every run would cost too much. So in partly annotated text, only this many of the runs
# from each word, the likeliest, may be spans that nobody marked.
_OPEN_ENDS = 4
_LEAST_LOGIT = math.log(LEAST_SCORE / (1 - LEAST_SCORE))


class SpanHead(nn.Module):
    """Scores every run of a sentence's words, whatever its length.

    A run's logit adds up a score for each border, the product of the borders' pointer vectors,
    a score for its length, and the log-probability that each word leads on to the next. The
    last lets what short spans teach carry over to long ones. Labels play no part in this, so
    their cost is paid only for likely spans.

    The other methods take what `forward` returns, and a batch from `NestedFeaturizer.collate`.

    Args:
        multi_label: Give each label a probability of its own, in place of one distribution.
    """

    length_limits: Tensor

    def __init__(self, hidden_size: int, labels: int, *, dropout: float, multi_label: bool) -> None:
        super().__init__()
        self.multi_label = multi_label
        self.dropout = Dropout(dropout)
        self.neighbours = nn.Linear(3 * hidden_size, _SIZE)
        self.borders = nn.Linear(_SIZE, _BORDER_SIZE)
        self.length_logit = nn.Parameter(torch.full((len(_LENGTHS) + 1,), _INITIAL_LOGIT))
        self.roles = nn.Linear(hidden_size, _ROLES * _SIZE)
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
            return torch.cat([borders, states], dim=-1)

    def loss(self, features: Tensor, batch: Tensors, structure: Structure = "crossing") -> Tensor:
        """Return each sentence's negative log-likelihood, ``(sentences,)``.

        Args:
            structure: How spans that nobody marked may overlap the gold ones.
        """
        with torch.autocast(features.device.type, enabled=False):
            firsts, lasts, targets = batch["firsts"], batch["lasts"], batch["targets"]
            normaliser = span_logits = features.new_zeros(())
            borders = self._borders(features, batch["word_mask"])
            step = max(1, _PAIRS_AT_ONCE // batch["word_mask"].numel())
            for start in range(0, features.shape[1], step):
                logits = span_rows(borders, start, step)
                normaliser = normaliser + softplus(logits).sum(dim=(1, 2))
                span_logits = span_logits + pick(logits, firsts - start, lasts - start)
            label_logits = self._padded_label_logits(features, firsts, lasts)
            if self.multi_label:
                labelling = binary_cross_entropy_with_logits(
                    label_logits, targets, reduction="none"
                )
                if "allowed" in batch:
                    either = log_either(label_logits, run_weights(batch, firsts, lasts))
                    labelling = labelling.where(targets > 0, -either)
            else:
                labelling = -label_logits.log_softmax(dim=-1) * targets
            gold_terms = labelling.sum(dim=-1) - span_logits
            if "allowed" in batch:
                normaliser = normaliser - self._unmarked(features, borders, batch, structure)
            return normaliser + gold_terms.where(batch["span_mask"], 0).sum(dim=1)

    def candidates(self, features: Tensor, batch: Tensors, ends_per_start: int) -> Tensors:
        """Find and label the likely spans, and also those that the batch names as gold.

        Returns:
            ``places``, ``(spans, 3)``: each one's sentence, first word and last word;
            ``logits`` and ``is_gold``, ``(spans,)``; and ``labels``, ``(spans, labels)``: their
            probabilities, given that there is a span.
        """
        borders, span_mask = self._borders(features, batch["word_mask"]), batch["span_mask"]
        logits, lasts, gold_logits = best_ends(
            list(borders), batch["firsts"], batch["lasts"], ends_per_start, _PAIRS_AT_ONCE
        )
        likely = logits >= _LEAST_LOGIT
        found = torch.cat([likely.nonzero()[:, :2], lasts[likely].unsqueeze(1)], dim=1)
        sentences = span_mask.nonzero()[:, 0]
        gold = torch.stack([sentences, batch["firsts"][span_mask], batch["lasts"][span_mask]], 1)
        places = torch.cat([found, gold])
        labels = self.label_logits(features, places[:, 0], places[:, 1], places[:, 2])
        return {
            "places": places,
            "logits": torch.cat([logits[likely], gold_logits[span_mask]]),
            "is_gold": torch.arange(places.shape[0], device=places.device) >= found.shape[0],
            # Through logarithms, since onnxruntime rounds a small sigmoid to 0.
            "labels": (
                logsigmoid(labels) if self.multi_label else labels.log_softmax(dim=-1)
            ).exp(),
        }

    def label_logits(
        self, features: Tensor, sentences: Tensor, firsts: Tensor, lasts: Tensor
    ) -> Tensor:
        """Map ``(spans,)`` places to ``(spans, labels)``, from borders, mean word and length."""
        states, width = features[:, :, _BORDER_SIZE:], features.shape[1]

        def at(values: Tensor, places: Tensor) -> Tensor:
            return values.flatten(0, 1).index_select(0, sentences * width + places)

        lengths, running = lasts - firsts + 1, states.cumsum(dim=1)
        first, last = at(states, firsts), at(states, lasts)
        mean = (at(running, lasts) - at(running, firsts) + first) / lengths.unsqueeze(1)
        by_length = self.length_vector + self.roles.bias.view(_ROLES, _SIZE).sum(dim=0)
        hidden = by_length.index_select(0, torch.bucketize(lengths, self.length_limits))
        # Each role's part of the layer is applied to spans, which are mostly fewer than words.
        for state, weight in zip((first, last, mean), self.roles.weight.chunk(_ROLES), strict=True):
            hidden = hidden.addmm_(state, weight.T)
        logits: Tensor = self.output(self.dropout(gelu(hidden)))
        return logits

    def _unmarked(
        self, features: Tensor, borders: BorderScores, batch: Tensors, structure: Structure
    ) -> Tensor:
        """Return what the log-likelihood gains from runs that may be spans, ``(sentences,)``.

        Such a run agrees with the annotations if it is no span, or one with an allowed label.
        """
        logits, lasts, _ = best_ends(
            list(borders), batch["firsts"], batch["lasts"], _OPEN_ENDS, _PAIRS_AT_ONCE
        )
        firsts = torch.arange(lasts.shape[1], device=lasts.device)[:, None].expand_as(lasts)
        logits, firsts, lasts = logits.flatten(1), firsts.flatten(1), lasts.flatten(1)
        lasts = lasts.where(logits > -math.inf, firsts)
        weights = run_weights(batch, firsts, lasts)
        is_open = (weights > 0).any(dim=2) & ~meets_gold(batch, firsts, lasts, structure)
        label_logits = self._padded_label_logits(features, firsts, lasts)
        allowed = log_allowed(label_logits, weights, multi_label=self.multi_label)
        return softplus(logits + allowed).where(is_open, 0).sum(dim=1)

    def _padded_label_logits(self, features: Tensor, firsts: Tensor, lasts: Tensor) -> Tensor:
        """As `label_logits`, from ``(sentences, spans)`` to ``(sentences, spans, labels)``."""
        owners = torch.arange(len(firsts), device=firsts.device).unsqueeze(1).expand_as(firsts)
        logits = self.label_logits(features, owners.flatten(), firsts.flatten(), lasts.flatten())
        return logits.view(*firsts.shape, -1)

    def _borders(self, features: Tensor, mask: Tensor) -> BorderScores:
        borders = features[:, :, :_BORDER_SIZE]
        query, key, opens, closes, leads_on = borders.split_with_sizes(_BORDER_PARTS, dim=-1)
        lengths = torch.arange(mask.shape[1], device=mask.device) + 1
        by_extent = self.length_logit.index_select(0, torch.bucketize(lengths, self.length_limits))
        links = logsigmoid(leads_on.squeeze(2))
        return BorderScores(query, key, opens, closes, links, by_extent, mask)
