"""Training a model, and the run that it leaves."""

from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from spanwright.api.corpora import Corpus, only_annotated
from spanwright.api.loading import load
from spanwright.console import as_library
from standoff import Document
from standoff.errors import ConfigError
from standoff.scoring import Score
from standoff.startup import slow_imports

if TYPE_CHECKING:
    from lightning_modules.evaluation import Evaluation
    from spanwright.inference.model import Model


@dataclass(frozen=True)
class Run:
    """A run's folder, as `fit` returns it. `Run(path)` opens an earlier one."""

    path: Path

    def __post_init__(self) -> None:
        # Absolute, so that it stays this run if the working folder changes.
        object.__setattr__(self, "path", Path(self.path).expanduser().absolute())

    @cached_property
    def model(self) -> "Model":
        """The model with the run's best weights."""
        return load(self.path)

    def test(self, data: Corpus | None = None, **options: Any) -> Score:
        """Score the best weights, and write the results into the run, as `spanwright test` does.

        Args:
            data: In place of the run's test data.
            **options: Any option of `spanwright test`, such as `min_score` or `metric`.
        """
        return self._evaluate("test", data, options).score

    def validate(self, data: Corpus | None = None, **options: Any) -> Score:
        """Do as `test` does, on the run's validation data."""
        return self._evaluate("validate", data, options).score

    def tune_threshold(
        self,
        data: Corpus | None = None,
        *,
        min_recall: float | None = None,
        min_precision: float | None = None,
        **options: Any,
    ) -> float:
        """Return the threshold with the best validation F1 among those that reach the minimums.

        Args:
            data: In place of the run's validation data.
            min_recall: The least recall, such as 0.95.
            min_precision: The least precision.
            **options: As for `test`.
        """
        if min_recall is None and min_precision is None:
            raise ConfigError("Give min_recall, min_precision or both.")
        options |= {"min_recall": min_recall, "min_precision": min_precision}
        return self._evaluate("validate", data, options).extras["threshold"]

    def _evaluate(
        self, command: Literal["validate", "test"], data: Corpus | None, options: dict[str, Any]
    ) -> "Evaluation":
        with as_library():
            with slow_imports():
                from lightning_modules.saving.run_folder import RunFolder
                from spanwright.training.evaluating import evaluate
                from spanwright.training.options import Options

            documents = None
            if isinstance(data, str | PathLike):
                options["data.test" if command == "test" else "data.val"] = data
            elif data is not None:
                documents = only_annotated(data, "data")
            best = RunFolder(self.path).best
            return evaluate(command, best, Options(values=options), documents=documents)


def fit(
    *configs: str | Path,
    train: Corpus | None = None,
    val: Corpus | None = None,
    test: Corpus | None = None,
    run_dir: str | Path | None = None,
    resume: bool = False,
    **options: Any,
) -> Run:
    """Train a model, as `spanwright fit` does.

    With several devices, Lightning runs your whole script once for each, before and after this
    call. Keep such a script to the training, and use the run from another.

    Example:
        run = spanwright.fit("tagger", "cpu", train="my.conll", max_epochs=5)

    Args:
        *configs: A task's config and any overlays, by name or as files; by default "tagger".
        train: The training data. Documents are kept in the run's folder.
        val: The validation data; by default the config's, or held out of the training data.
        test: The test data, likewise.
        run_dir: The run's folder; by default runs/NAME.
        resume: Continue the run in `run_dir`, or the latest of this name; start it if need be.
        **options: Any other option by its name, such as `encoder`, `max_epochs` or `rules`, or a
            section of them, such as `wandb={"project": "mine"}`. `callbacks`, `logger` and
            `strategy` may be Lightning's objects.
    """
    with as_library():
        with slow_imports():
            from spanwright.training import fitting
            from spanwright.training.options import Options

        documents: dict[Any, list[Document]] = {}
        for split, given in (("train", train), ("val", val), ("test", test)):
            if isinstance(given, str | PathLike):
                options[f"data.{split}"] = given
            elif given is not None:
                documents[split] = only_annotated(given, split)
        asked = Options(list(map(str, configs)), values=options)
        folder = Path(run_dir) if run_dir else None
        return Run(fitting.fit(asked, folder, resume=resume, documents=documents).path)
