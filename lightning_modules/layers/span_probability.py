"""The probability of a span, borders and label together, from a distribution over tag paths."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from standoff.tags import decode_tags


class Neighbourhood(NamedTuple):
    """How likely a path's tags are, and each tag's neighbours given that tag.

    Attributes:
        own: The probability of each word's tag, ``(sentences, words)``.
        before: The distribution of the previous word's tag, ``(sentences, words, tags)``.
        after: That of the next word's tag. Both are zero where there is no such word.
    """

    own: Tensor
    before: Tensor
    after: Tensor


def continuations(tags: Sequence[str]) -> Tensor:
    """Mark, in ``(tags, tags)``, where the column's tag carries on the span of the row's."""
    return torch.tensor(
        [[[c.end - c.start for c in decode_tags([a, b])] == [2] for b in tags] for a in tags]
    ).float()


def span_factors(paths: Tensor, around: Neighbourhood, continues: Tensor) -> Tensor:
    """Return three factors for each word of ``(sentences, words)`` paths, stacked last.

    Tags form a Markov chain. So a span's probability is the first factor of its first word (it
    has its tag, and no span runs into it), times the second of each word but the last (the next
    word has its tag), times the third of its last word (the next word does not carry it on).
    """
    opens = around.own * (1 - (around.before * continues.T[paths]).sum(dim=-1))
    leads_on = around.after.gather(2, paths.roll(-1, dims=1).unsqueeze(2)).squeeze(2)
    closes = 1 - (around.after * continues[paths]).sum(dim=-1)
    return torch.stack([opens, leads_on, closes], dim=-1).clamp(0, 1)


def independent_neighbourhood(probabilities: Tensor, paths: Tensor, mask: Tensor) -> Neighbourhood:
    """The neighbourhood where each word has its own distribution, ``(sentences, words, tags)``."""
    present = probabilities * mask.unsqueeze(-1)
    nothing = torch.zeros_like(present[:, :1])
    return Neighbourhood(
        present.gather(2, paths.unsqueeze(2)).squeeze(2),
        torch.cat([nothing, present[:, :-1]], dim=1),
        torch.cat([present[:, 1:], nothing], dim=1),
    )
