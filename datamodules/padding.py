"""Rows of unequal length to tensors."""

from collections.abc import Iterable, Sequence
from itertools import chain

import numpy as np
import torch
from torch import Tensor


def integers(values: Iterable[int]) -> Tensor:
    # Several times faster than torch.tensor on a list.
    return torch.from_numpy(np.fromiter(values, np.int64))


def length_mask(lengths: Sequence[int], width: int) -> Tensor:
    """Mark the first `lengths` places of each row, ``(rows, width)``."""
    return torch.arange(width) < integers(lengths).unsqueeze(1)


def padded(rows: Iterable[Iterable[int]], mask: Tensor, filler: int = 0) -> Tensor:
    """Put the rows in the places that their ``(rows, width)`` mask marks."""
    return torch.full(mask.shape, filler).masked_scatter_(mask, integers(chain.from_iterable(rows)))
