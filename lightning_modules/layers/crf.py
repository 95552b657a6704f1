"""A linear-chain CRF that gives no probability to paths that the tag scheme forbids."""

from collections.abc import Sequence

import torch
import torchcrf
from torch import Tensor

from standoff.tags import Scheme, may_follow

# Finite, because the gradient of logsumexp over nothing but -inf is NaN.
_FORBIDDEN = -1e9


class ConstrainedCRF(torchcrf.CRF):  # type: ignore[misc]
    """pytorch-crf's CRF with the scheme's constraints in the loss, decoding and marginals.

    The public methods take emissions ``(batch, words, tags)`` and a boolean mask
    ``(batch, words)`` that starts on and has no holes. The private ones override pytorch-crf's
    and, like them, take words first.
    """

    start_penalty: Tensor
    penalty: Tensor
    end_penalty: Tensor

    def __init__(self, tags: Sequence[str], scheme: Scheme) -> None:
        super().__init__(len(tags), batch_first=True)
        allowed = {
            "start_penalty": [may_follow(None, tag, scheme) for tag in tags],
            "penalty": [[may_follow(before, tag, scheme) for tag in tags] for before in tags],
            "end_penalty": [may_follow(tag, None, scheme) for tag in tags],
        }
        for name, values in allowed.items():
            penalty = torch.where(torch.tensor(values), 0.0, _FORBIDDEN)
            self.register_buffer(name, penalty, persistent=False)

    @torch.no_grad()
    def marginals(self, emissions: Tensor, mask: Tensor) -> Tensor:
        """Return each word's distribution over tags, ``(batch, words, tags)``."""
        self._validate(emissions, mask=mask)
        emissions, mask = emissions.transpose(0, 1), mask.transpose(0, 1).unsqueeze(-1)
        start, transitions, end = self._constrained()
        forward = [start + emissions[0]]
        for emission in emissions[1:]:
            reached = (_centred(forward[-1]).unsqueeze(2) + transitions).logsumexp(dim=1)
            forward.append(reached + emission)
        backward = [end.expand_as(forward[0])]
        for emission, present in zip(emissions[1:].flip(0), mask[1:].flip(0), strict=True):
            ahead = _centred(backward[-1] + emission).unsqueeze(1)
            backward.append(torch.where(present, (transitions + ahead).logsumexp(dim=2), end))
        return (torch.stack(forward, dim=1) + torch.stack(backward[::-1], dim=1)).softmax(dim=-1)

    def _constrained(self) -> tuple[Tensor, Tensor, Tensor]:
        return (
            self.start_transitions + self.start_penalty,
            self.transitions + self.penalty,
            self.end_transitions + self.end_penalty,
        )

    def _compute_score(self, emissions: Tensor, tags: Tensor, mask: Tensor) -> Tensor:
        start, transitions, end = self._constrained()
        emitted = emissions.gather(2, tags.unsqueeze(2)).squeeze(2) * mask
        moved = transitions[tags[:-1], tags[1:]] * mask[1:]
        last = tags.gather(0, mask.sum(dim=0, keepdim=True) - 1).squeeze(0)
        return start[tags[0]] + emitted.sum(dim=0) + moved.sum(dim=0) + end[last]

    def _compute_normalizer(self, emissions: Tensor, mask: Tensor) -> Tensor:
        start, transitions, end = self._constrained()
        first, *rest = emissions.unbind()
        score = start + first
        for emission, present in zip(rest, mask[1:].unsqueeze(-1), strict=True):
            reached = (score.unsqueeze(2) + transitions).logsumexp(dim=1)
            score = torch.where(present, reached + emission, score)
        return (score + end).logsumexp(dim=1)

    def _viterbi_decode(self, emissions: Tensor, mask: Tensor) -> list[list[int]]:
        start, transitions, end = self._constrained()
        score = start + emissions[0]
        stay = torch.arange(self.num_tags, device=emissions.device)
        history = []
        for emission, present in zip(emissions[1:], mask[1:].unsqueeze(-1), strict=True):
            reached, previous = (_centred(score).unsqueeze(2) + transitions).max(dim=1)
            score = torch.where(present, reached + emission, score)
            history.append(torch.where(present, previous, stay))
        path = [(score + end).argmax(dim=1, keepdim=True)]
        for previous in reversed(history):
            path.append(previous.gather(1, path[-1]))
        rows, lengths = torch.cat(path[::-1], dim=1).tolist(), mask.sum(dim=0).tolist()
        return [row[:length] for row, length in zip(rows, lengths, strict=True)]


def _centred(scores: Tensor) -> Tensor:
    """Shift the best score to 0, so that fp32 keeps its precision over thousands of words."""
    return scores - scores.amax(dim=-1, keepdim=True)
