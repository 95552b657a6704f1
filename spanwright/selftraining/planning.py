"""What a run with unlabelled text needs, all checked before anything is trained."""

import logging
import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from datamodules.encoding.sentences import SentenceFeaturizer
from datamodules.splits import Splits
from lightning_modules.training.preparation import refuse_leak
from spanwright.inference.ensemble import Ensemble
from spanwright.selftraining.pool import draw
from spanwright.selftraining.silver import wanted_labels
from spanwright.training.resolving import Setup
from standoff import Document, formats
from standoff.errors import ConfigError, DataError, ModelError
from standoff.formats.shared.options import flag

logger = logging.getLogger(__name__)

# Bounds the memory of each process, at about a gigabyte. Beyond it, silver text is repeated.
_MOST_CHARACTERS = 20_000_000


@dataclass(frozen=True)
class Lesson:
    """The text that is to be labelled, and by whom.

    Attributes:
        texts: Only those of the first process count.
        teachers: The models that the user has named. With none, the run trains its own.
        seen_texts: Fingerprints of what those were trained on.
    """

    texts: list[Document]
    teachers: list[str]
    seen_texts: set[str] = field(default_factory=set)


def check_options(setup: Setup) -> None:
    """Refuse the options of self-training where they would have no effect."""
    settings, data = setup.settings, setup.datamodule
    if settings["rounds"] < 1:
        raise ConfigError(f"--rounds is {settings['rounds']}; it must be at least 1.")
    if data.unlabelled is None and (settings["teacher"] or settings["rounds"] > 1):
        option = "--teacher" if settings["teacher"] else "--rounds"
        raise ConfigError(f"{option} needs text to label. Give it with --data.unlabelled PATH.")
    if data.unlabelled is not None and not issubclass(
        setup.model.featurizer_class, SentenceFeaturizer
    ):
        raise ConfigError(
            "--data.unlabelled is for taggers and finders. A classifier needs spans, which raw "
            "text does not have."
        )


def plan_lesson(setup: Setup) -> Lesson:
    """Check the teachers and draw the text, for a model that is prepared."""
    data, featurizer = setup.datamodule, setup.model.featurizer
    assert data.unlabelled is not None and isinstance(featurizer, SentenceFeaturizer), (
        "see check_options"
    )
    teachers, splits = setup.settings["teacher"], data.splits()
    seen = _check_teachers(teachers, featurizer.labels, splits) if teachers else set()
    gold = sum(len(document.text) for document in splits.train)
    wanted = min(_MOST_CHARACTERS, math.ceil(data.silver_ratio * gold * _epochs(setup)))
    pool: Iterable[Document]
    if isinstance(name := data.unlabelled, str):
        pool = _read_pool(name, data.unlabelled_format, data.reading["encoding"])
    else:
        pool, name = name, "the unlabelled documents"
    return Lesson(draw(pool, wanted, splits, featurizer.segment, name), teachers, seen)


def _check_teachers(names: list[str], labels: list[str], splits: Splits) -> set[str]:
    """Refuse models that cannot teach this run. Return the fingerprints of their texts."""
    ensemble = Ensemble.load(names, "cpu", None)
    if not ensemble.finisher.kind.finds_spans:
        raise ModelError(f"--teacher takes taggers and finders, but {names[0]} is a classifier.")
    theirs = set(ensemble.finisher.labels)
    _compare_labels(names[0], theirs, sorted(wanted_labels(theirs, labels, splits.train)))
    return {text for source in ensemble.sources for text in refuse_leak(source, splits)}


def _read_pool(path: str, format: formats.Format | None, encoding: str) -> Iterator[Document]:
    try:
        yield from formats.stream(path, purpose="input", format=format, encoding=encoding)
    except DataError as error:
        # The readers' advice names options that describe only the annotated data.
        message = str(error).replace(flag("format"), "--data.unlabelled_format")
        convert = "`spanwright convert --text_column`, whose output is then the pool"
        raise DataError(message.replace(flag("text_column"), convert)) from error


def _epochs(setup: Setup) -> int:
    """The most epochs that the trainer's options allow."""
    data, trainer = setup.datamodule, setup.settings["trainer"]
    limits = [trainer["max_epochs"] or 0]
    if trainer["max_steps"] > 0:
        examples = len(data.corpus("train").examples) * (1 + data.silver_ratio)
        limits.append(math.ceil(trainer["max_steps"] * data.batch_size / examples))
    return int(min(limit for limit in limits if limit > 0))


def _compare_labels(name: str, theirs: set[str], ours: list[str]) -> None:
    if theirs.isdisjoint(ours):
        raise ModelError(
            f"The teacher {name} has none of the training data's labels. It has "
            f"{', '.join(sorted(theirs)[:10])}, and the data {', '.join(ours[:10])}. To rename "
            "the data's, give --data.labels OLD=NEW."
        )
    if extra := theirs - set(ours):
        logger.warning(
            "The training data has no %s, so the spans that %s finds with that label are not "
            "learned.",
            *(", ".join(sorted(extra)), name),
        )
