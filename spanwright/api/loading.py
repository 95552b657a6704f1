"""Opening a trained model."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from spanwright.console import as_library
from standoff.errors import ModelError
from standoff.startup import slow_imports

if TYPE_CHECKING:
    from spanwright.inference.model import Model, Rules


def load(
    path: str | Path,
    *,
    ensemble: Sequence[str | Path] = (),
    combine: Literal["union", "vote"] | None = None,
    classifier: str | Path | Sequence[str | Path] = (),
    rules: "Rules | None" = None,
    min_score: float = 0.0,
    threshold: float | None = None,
    device: str | None = None,
    precision: Literal["fp32", "bf16"] = "fp32",
) -> "Model":
    """Open a trained model.

    Args:
        path: A model folder, an export, a finished run's folder or a checkpoint, none of which
            needs a network; or an id on the Hugging Face hub. It may also be a token-classification
            model of transformers.
        ensemble: More models of the same kind, with the same labels.
        combine: Combine the members' final spans. By default their probabilities are averaged;
            taggers that decode the best path make a union if untyped, and otherwise vote.
        classifier: One or more classifiers that label the spans that the model finds.
        rules: Post-processing in place of what the models were saved with: a list, or the Path
            of an experiment's file of rules.
        min_score: Spans less probable than this are dropped, before the rules.
        threshold: In place of the one tuned on validation data; a lower one finds more spans.
        device: A torch device such as "cpu" or "cuda:1"; by default a GPU if there is one.
        precision: That of the encoder's products. bf16 is faster, but needs hardware for it, and
            its rounding moves scores a little, also from one batch to another.
    """
    with as_library(), slow_imports():
        from spanwright.inference.ensemble import Ensemble
        from spanwright.inference.model import Model

        stages = [Ensemble.load([path, *_paths(ensemble)], device, combine, precision)]
        if classifiers := _paths(classifier):
            stages.append(Ensemble.load(classifiers, device, None, precision))
            if [stage.finisher.kind.finds_spans for stage in stages] != [True, False]:
                raise ModelError(
                    f"With --classifier, {path} must be a tagger or a finder and {classifiers[0]} "
                    "a classifier, and they are not. To combine models of one kind, use --ensemble."
                )
        return Model(stages).with_options(threshold=threshold, min_score=min_score, rules=rules)


def _paths(given: str | Path | Sequence[str | Path]) -> list[str | Path]:
    return [given] if isinstance(given, str | Path) else list(given)
