"""Training a model, and the run that it leaves."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, cast

from spanwright.api.corpora import Corpus, only_annotated
from spanwright.api.loading import load
from spanwright.console import as_library
from spanwright.locations import find_data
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


Teacher = Run | str | PathLike[str]


def fit(
    *configs: str | Path,
    train: Corpus | Sequence[str | PathLike[str]] | None = None,
    val: Corpus | None = None,
    test: Corpus | None = None,
    unlabelled: Corpus | Iterable[str] | None = None,
    teacher: Teacher | Sequence[Teacher] | None = None,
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
        train: The training data, or a list of the paths of several corpora. Documents are kept
            in the run's folder.
        val: The validation data; by default the config's, or held out of the training data.
        test: The test data, likewise.
        unlabelled: Raw text for a teacher to label, which is then trained on as well: a path, or
            texts or Documents, which are kept in the run's folder.
        teacher: Models that label it, as runs or paths. By default one is trained first.
        run_dir: The run's folder; by default runs/NAME.
        resume: Continue the run in `run_dir`, or the latest of this name; start it if need be.
        **options: Any other option by its name, such as `encoder`, `max_epochs` or `rules`, or a
            section of them, such as `wandb={"project": "mine"}`. `callbacks`, `logger` and
            `strategy` may be Lightning's objects.
    """
    with as_library():
        with slow_imports():
            from spanwright.inference.model import to_documents
            from spanwright.training import fitting
            from spanwright.training.options import Options

        documents: dict[Any, list[Document]] = {}
        for split, given in (("train", train), ("val", val), ("test", test)):
            if _is_path(given) or (split == "train" and _are_paths(given)):
                options[f"data.{split}"] = given
            elif given is not None:
                documents[split] = only_annotated(cast(Iterable[Document], given), split)
        texts = None
        if _is_path(unlabelled):
            options["data.unlabelled"] = unlabelled
        elif unlabelled is not None:
            texts = [d.with_id(str(at)) for at, d in enumerate(to_documents(unlabelled), start=1)]
            if texts and all(os.path.isfile(d.text) for d in texts):  # noqa: PTH113
                raise ConfigError(
                    "unlabelled is a list of files, whose names would be taken for the text. Give "
                    "one file or folder, or the texts themselves."
                )
        if teacher is not None:
            is_several = isinstance(teacher, Iterable) and not isinstance(teacher, str)
            teachers = cast(Iterable[Teacher], teacher if is_several else [teacher])
            options["teacher"] = [own.path if isinstance(own, Run) else own for own in teachers]
            if not all(map(_is_path, options["teacher"])):
                raise ConfigError("teacher takes runs, or the paths of models, not loaded ones.")
        asked = Options(list(map(str, configs)), values=options)
        folder = Path(run_dir) if run_dir else None
        return Run(fitting.fit(asked, folder, resume=resume, documents=documents, pool=texts).path)


def _is_path(given: object) -> bool:
    return isinstance(given, str | PathLike)


def _are_paths(given: object) -> bool:
    """Unless one of them exists, strings are more likely texts, which get their own message."""
    if not (isinstance(given, list | tuple) and all(map(_is_path, given))):
        return False
    # `Path.exists` raises for a text that is too long for a name.
    return any(os.path.exists(find_data(str(name))) for name in given)  # noqa: PTH110
