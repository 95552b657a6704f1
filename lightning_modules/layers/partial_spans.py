"""Which labels a run of words may have in a partly annotated sentence, for a finder's loss."""

import math

import torch
from torch import Tensor
from torch.nn.functional import logsigmoid, pad

from lightning_modules.layers.encoder import Tensors
from postprocess.selection import Structure

_TINY = 1e-30


def run_weights(batch: Tensors, firsts: Tensor, lasts: Tensor) -> Tensor:
    """Weigh each label that a run may have although nobody gave it that label.

    Args:
        batch: With the arrays of `NestedFeaturizer.collate_unknown`.
        firsts: Each run's first word, ``(sentences, runs)``.
        lasts: Its last word.

    Returns:
        ``(sentences, runs, labels)``: at most 1, and 0 where the run is known not to have it.
    """

    def summed(values: Tensor) -> Tensor:
        running = pad(values, (0, 0, 1, 0)).cumsum(dim=1)
        before, through = (running.take_along_dim(at[..., None], 1) for at in (firsts, lasts + 1))
        return through - before

    is_closed = batch["allowed"] == -math.inf
    weights = summed(batch["allowed"].masked_fill(is_closed, 0)).exp()
    places = batch["rejected_places"].unsqueeze(1)
    is_same = (firsts[..., None] == places[..., 0]) & (lasts[..., None] == places[..., 1])
    is_rejected = is_same.to(weights.dtype) @ batch["rejected"] > 0
    return weights.masked_fill((summed(is_closed.long()) > 0) | is_rejected, 0)


def meets_gold(batch: Tensors, firsts: Tensor, lasts: Tensor, structure: Structure) -> Tensor:
    """Mark the ``(sentences, runs)`` that are gold spans, or that one of them rules out."""
    first, last = firsts.unsqueeze(2), lasts.unsqueeze(2)
    gold_first, gold_last = batch["firsts"].unsqueeze(1), batch["lasts"].unsqueeze(1)
    meets = (first == gold_first) & (last == gold_last)
    if structure == "flat":
        meets |= (first <= gold_last) & (gold_first <= last)
    elif structure == "nested":
        meets |= (first < gold_first) & (gold_first <= last) & (last < gold_last)
        meets |= (gold_first < first) & (first <= gold_last) & (gold_last < last)
    return (meets & batch["span_mask"].unsqueeze(1)).any(dim=2)


def log_allowed(label_logits: Tensor, weights: Tensor, *, multi_label: bool) -> Tensor:
    """Return the log of the weighted probability that a span's labels are allowed ones.

    Both arguments are ``(sentences, runs, labels)``, and the result is ``(sentences, runs)``.
    """
    if multi_label:
        # Every set of labels, less the empty one.
        with_any = log_either(label_logits, weights).sum(dim=2)
        with_none = logsigmoid(-label_logits).sum(dim=2)
        return with_any + (-torch.expm1(with_none - with_any)).clamp(min=_TINY).log()
    return (label_logits.softmax(dim=2) * weights).sum(dim=2).clamp(min=_TINY).log()


def log_either(label_logits: Tensor, weights: Tensor) -> Tensor:
    """For labels that are independent: the log-probability of absence, or of weighted presence."""
    return torch.logaddexp(logsigmoid(-label_logits), logsigmoid(label_logits) + weights.log())
