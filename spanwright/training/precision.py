"""The precision that suits the cards, and the attention kernels to use with it."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal

import torch


def precision_for(accelerator: object) -> Literal["bf16-mixed", "16-mixed", "32-true"]:
    """The fastest precision that every visible card has hardware for."""
    if accelerator not in ("auto", "gpu", "cuda") or not torch.cuda.is_available():
        return "32-true"
    # torch.cuda.is_bf16_supported() counts emulation.
    generation = min(
        torch.cuda.get_device_capability(card)[0] for card in range(torch.cuda.device_count())
    )
    return "bf16-mixed" if generation >= 8 else "16-mixed" if generation == 7 else "32-true"


@contextmanager
def without_cudnn_attention() -> Iterator[None]:
    """Keep torch from the kernel that it prefers for half precision on an H100.

    cuDNN builds and keeps a graph for each shape of input, and batches come in hundreds of shapes.
    """
    was_enabled = torch.backends.cuda.cudnn_sdp_enabled()  # type: ignore[no-untyped-call]
    torch.backends.cuda.enable_cudnn_sdp(False)
    try:
        yield
    finally:
        torch.backends.cuda.enable_cudnn_sdp(was_enabled)
