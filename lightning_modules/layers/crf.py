"""A linear-chain CRF that gives no probability to paths that the tag scheme forbids."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
import torchcrf
from torch import Tensor
from torch.autograd.function import once_differentiable

from lightning_modules.layers.partition import log_partition
from postprocess.decoding.chain import Array, Moves, Posterior
from postprocess.decoding.viterbi import viterbi
from standoff.tags import Scheme, may_follow


class ConstrainedCRF(torchcrf.CRF):  # type: ignore[misc]
    """pytorch-crf's CRF with the scheme's constraints in the loss and in decoding.

    `forward` and `decode` take emissions ``(batch, words, tags)`` and a boolean mask
    ``(batch, words)`` that starts on and has no holes. The private methods override pytorch-crf's
    and, like them, take words first. Prediction needs only `moves`, and decodes with `TagPaths`.

    Attributes:
        on_device: Whether the loss is computed in torch, and not on the host in numpy.
    """

    start_penalty: Tensor
    penalty: Tensor
    end_penalty: Tensor
    on_device = False

    def __init__(self, tags: Sequence[str], scheme: Scheme) -> None:
        super().__init__(len(tags), batch_first=True)
        names = ("start_penalty", "penalty", "end_penalty")
        for name, penalty in zip(names, scheme_penalties(tags, scheme), strict=True):
            self.register_buffer(name, penalty, persistent=False)

    def forward(self, emissions: Tensor, *arguments: Any, **options: Any) -> Tensor:
        """Return the log-likelihood. The arguments are pytorch-crf's."""
        # It is the difference of two sums, which this keeps small enough for fp32.
        centred = emissions - emissions.detach().amax(dim=-1, keepdim=True)
        likelihood: Tensor = super().forward(centred, *arguments, **options)
        return likelihood

    def moves(self) -> tuple[Tensor, Tensor, Tensor]:
        """Score the first tag, each move and the last tag; minus infinity where forbidden."""
        return (
            self.start_transitions + self.start_penalty,
            self.transitions + self.penalty,
            self.end_transitions + self.end_penalty,
        )

    def _validate(self, emissions: Tensor, tags: Any = None, mask: Any = None) -> None:
        # pytorch-crf's look at the mask would wait for the device.
        super()._validate(emissions, tags, None if self.on_device else mask)

    def _compute_score(self, emissions: Tensor, tags: Tensor, mask: Tensor) -> Tensor:
        (start, transitions, end), paths, mask = self.moves(), tags.T, mask.T
        emitted = emissions.transpose(0, 1).gather(2, paths.unsqueeze(2)).squeeze(2)
        moved = torch.cat([start[paths[:, :1]], transitions[paths[:, :-1], paths[:, 1:]]], dim=1)
        is_last = mask.cumsum(dim=1) == mask.sum(dim=1, keepdim=True)
        return (emitted + moved + end[paths].where(is_last, 0)).where(mask, 0).sum(dim=1)

    def _compute_normalizer(self, emissions: Tensor, mask: Tensor) -> Tensor:
        if self.on_device:
            return log_partition(emissions, mask, *self.moves())
        normalizer: Tensor = _LogPartition.apply(emissions, mask, *self.moves())  # type: ignore[no-untyped-call]
        return normalizer

    def _viterbi_decode(self, emissions: Tensor, mask: Tensor) -> list[list[int]]:
        rows = viterbi(*_on_host(emissions, mask, *self.moves())).T.tolist()
        return [row[:length] for row, length in zip(rows, mask.sum(dim=0).tolist(), strict=True)]


def scheme_penalties(tags: Sequence[str], scheme: Scheme) -> tuple[Tensor, ...]:
    """Score the first tag, each move and the last tag: 0, or minus infinity where forbidden."""
    allowed = (
        [may_follow(None, tag, scheme) for tag in tags],
        [[may_follow(before, tag, scheme) for tag in tags] for before in tags],
        [may_follow(tag, None, scheme) for tag in tags],
    )
    return tuple(torch.where(torch.tensor(values), 0.0, -math.inf) for values in allowed)


class _LogPartition(torch.autograd.Function):
    """Its gradient is the marginals, so no graph is built word by word."""

    @staticmethod
    def forward(context: Any, emissions: Tensor, mask: Tensor, *moves: Tensor) -> Tensor:
        scores, context.lengths, allowed = _on_host(emissions, mask, *moves)
        context.posterior = Posterior(scores, context.lengths, allowed)
        return _like(emissions, context.posterior.log_partition)

    @staticmethod
    @once_differentiable
    def backward(context: Any, incoming: Tensor) -> tuple[Tensor | None, ...]:
        weights = incoming.numpy(force=True)
        marginals = context.posterior.marginals() * weights[:, None]
        last = marginals[context.lengths - 1, np.arange(len(weights))]
        moves = (marginals[0].sum(axis=0), context.posterior.move_counts(weights), last.sum(axis=0))
        return _like(incoming, marginals), None, *(_like(incoming, part) for part in moves)


def _on_host(emissions: Tensor, mask: Tensor, *moves: Tensor) -> tuple[Array, Array, Moves]:
    return (
        np.ascontiguousarray(emissions.numpy(force=True)),
        mask.numpy(force=True).sum(axis=0),
        Moves(*(part.numpy(force=True) for part in moves)),
    )


def _like(model: Tensor, values: Array) -> Tensor:
    # torch has no long double.
    return model.new_tensor(values.astype(np.float64) if values.dtype == np.longdouble else values)
