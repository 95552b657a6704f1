"""A tagger's loss where more than one path of tags agrees with the annotations."""

import torch
from torch import Tensor

from lightning_modules.layers.encoder import Tensors

_TINY = 1e-300
# Keeps the loss finite where the model is certain of a rejected span.
_LEAST_DOUBT = 1e-12


def partial_loss(
    emissions: Tensor, batch: Tensors, moves: tuple[Tensor, ...], *, is_crf: bool
) -> Tensor:
    """Return minus the log-probability of all the allowed paths together, ``(sentences,)``.

    Each rejected span adds minus the log-probability that an allowed path does without it. That is
    exact for one such span in a sentence, and treats several as independent.

    Args:
        emissions: ``(sentences, words, tags)``.
        batch: With the arrays of `TaggingFeaturizer.collate_unknown`.
        moves: The scores of the first tag, of each move and of the last tag.
        is_crf: Whether all paths are normalised together, and not each word's tags.
    """
    scores, mask, owners = emissions.double().log_softmax(-1), batch["word_mask"], batch["rejecter"]
    rows = [scores + batch["allowed"], scores[owners] + batch["rejected"]]
    masks = [mask, mask[owners]]
    if is_crf:
        rows.append(scores)
        masks.append(mask)
    sums = log_path_sum(torch.cat(rows), torch.cat(masks), *moves)
    allowed, with_rejected, *every_path = sums.split_with_sizes([len(part) for part in rows])
    doubt = -(with_rejected - allowed[owners]).clamp(max=0).expm1()
    losses = every_path[0] - allowed if is_crf else -allowed
    return losses.index_add(0, owners, -(doubt + _LEAST_DOUBT).log()).to(emissions.dtype)


def log_path_sum(
    scores: Tensor, mask: Tensor, start: Tensor, transitions: Tensor, end: Tensor
) -> Tensor:
    """Return the log of the summed weight of all tag paths, ``(rows,)``.

    The CRF's own recursions count on every tag being within reach. Here a score may be minus
    infinity, so this one keeps logarithms, in double precision. It never waits for the device.

    Args:
        scores: ``(rows, words, tags)``, with a finite score for at least one tag of each word.
        mask: ``(rows, words)``.
    """
    weights = transitions.double().exp()
    first, *later = scores.unbind(1)
    forward = first + start
    for word, is_present in zip(later, mask[:, 1:, None].unbind(1), strict=True):
        forward = (_log_product(forward, weights) + word).where(is_present, forward)
    return _log_product(forward, end.double().exp().unsqueeze(1)).squeeze(1)


def _log_product(log_rows: Tensor, matrix: Tensor) -> Tensor:
    peak = log_rows.detach().amax(dim=1, keepdim=True)
    return ((log_rows - peak).exp() @ matrix).clamp(min=_TINY).log() + peak
