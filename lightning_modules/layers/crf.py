"""A linear-chain CRF that gives no probability to paths that the tag scheme forbids."""

from collections.abc import Sequence

import torch
import torchcrf
from torch import Tensor

from lightning_modules.layers.span_probability import Neighbourhood
from standoff.tags import Scheme, may_follow

# Finite, because the gradient of logsumexp over nothing but -inf is NaN.
_FORBIDDEN = -1e9


class ConstrainedCRF(torchcrf.CRF):  # type: ignore[misc]
    """pytorch-crf's CRF with the scheme's constraints in the loss, decoding and probabilities.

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
    def neighbourhood(self, emissions: Tensor, paths: Tensor, mask: Tensor) -> Neighbourhood:
        """Run forward-backward, and read off the probabilities around ``(batch, words)`` paths."""
        self._validate(emissions, paths, mask)
        start, transitions, end = self._constrained()
        steps, present = emissions.unbind(dim=1), mask.unsqueeze(-1)
        forward = [_centred(start + steps[0])]
        for emission in steps[1:]:
            reached = (forward[-1].unsqueeze(2) + transitions).logsumexp(dim=1)
            forward.append(_centred(reached + emission))
        backward = [end.expand_as(forward[0])]
        for at in range(len(steps) - 1, 0, -1):
            ahead = _centred(backward[-1] + steps[at]).unsqueeze(1)
            backward.append(
                torch.where(present[:, at], (transitions + ahead).logsumexp(dim=2), end)
            )
        alpha, beta = torch.stack(forward, dim=1), torch.stack(backward[::-1], dim=1)

        before = (alpha[:, :-1] + transitions.T[paths[:, 1:]]).softmax(dim=-1)
        after = (transitions[paths[:, :-1]] + (emissions + beta)[:, 1:]).softmax(dim=-1)
        nothing = torch.zeros_like(alpha[:, :1])
        return Neighbourhood(
            (alpha + beta).softmax(dim=-1).gather(2, paths.unsqueeze(2)).squeeze(2),
            torch.cat([nothing, before], dim=1),
            torch.cat([after * present[:, 1:], nothing], dim=1),
        )

    def path_terms(self, emissions: Tensor, paths: Tensor, mask: Tensor) -> Tensor:
        """Split each path's score by word, ``(batch, words)``: its tag and the move into it.

        The last word also has the move to the sentence's end.
        """
        start, transitions, end = self._constrained()
        emitted = emissions.gather(2, paths.unsqueeze(2)).squeeze(2)
        moved = torch.cat([start[paths[:, :1]], transitions[paths[:, :-1], paths[:, 1:]]], dim=1)
        is_last = mask.cumsum(dim=1) == mask.sum(dim=1, keepdim=True)
        return (emitted + moved + end[paths] * is_last) * mask

    def _constrained(self) -> tuple[Tensor, Tensor, Tensor]:
        return (
            self.start_transitions + self.start_penalty,
            self.transitions + self.penalty,
            self.end_transitions + self.end_penalty,
        )

    def _compute_score(self, emissions: Tensor, tags: Tensor, mask: Tensor) -> Tensor:
        return self.path_terms(emissions.transpose(0, 1), tags.T, mask.T).sum(dim=1)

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
