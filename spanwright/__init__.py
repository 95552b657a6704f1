"""Find and label spans of text. `load` opens a trained model."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from standoff import Document, Span, SpanwrightError

if TYPE_CHECKING:
    from spanwright.model import Model

__all__ = ["Document", "Span", "SpanwrightError", "load"]


def load(
    path: str | Path,
    *,
    ensemble: Sequence[str | Path] = (),
    combine: Literal["union", "vote"] | None = None,
    classifier: str | Path | Sequence[str | Path] = (),
    rules: Sequence[str | dict[str, Any]] | None = None,
    min_score: float = 0.0,
    threshold: float | None = None,
    device: str | None = None,
) -> "Model":
    """Open a trained model.

    Args:
        path: A model folder, a finished run's folder or a checkpoint, none of which needs
            a network; or an id on the Hugging Face hub.
        ensemble: More models of the same kind, with the same labels.
        combine: Combine the members' final spans. By default their probabilities are averaged;
            taggers that decode the best path make a union if untyped, and otherwise vote.
        classifier: One or more classifiers that label the spans that the model finds.
        rules: Post-processing in place of what the models were saved with.
        min_score: Spans less probable than this are dropped, before the rules.
        threshold: In place of the one tuned on validation data; a lower one finds more spans.
        device: A torch device such as "cpu" or "cuda:1"; by default a GPU if there is one.
    """
    # Imported here, so that commands with no model start without torch.
    from spanwright.model import Model

    return Model(
        [Path(path), *_paths(ensemble)],
        combine,
        _paths(classifier),
        rules,
        min_score,
        threshold,
        device,
    )


def _paths(given: str | Path | Sequence[str | Path]) -> list[Path]:
    return [Path(given)] if isinstance(given, str | Path) else [Path(path) for path in given]
