"""Find and label spans of text. `load` opens a trained model."""

from pathlib import Path
from typing import TYPE_CHECKING

from standoff import Document, Span, SpanwrightError

if TYPE_CHECKING:
    from spanwright.model import Model

__all__ = ["Document", "Span", "SpanwrightError", "load"]


def load(path: str | Path, *, device: str | None = None) -> "Model":
    """Open a trained model, with no network.

    Args:
        path: A model folder, a finished run's folder or a checkpoint.
        device: A torch device such as "cpu" or "cuda:1"; by default a GPU if there is one.
    """
    # Imported here, so that commands with no model start without torch.
    from spanwright.model import Model

    return Model(Path(path), device)
