"""Reading the files of a run's splits, of which the training data may have several."""

import logging
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal

from standoff import Document, formats
from standoff.errors import ConfigError, DataError
from standoff.segmentation import trim

logger = logging.getLogger(__name__)

Split = Literal["train", "val", "test"]


def read_splits(
    paths: Mapping[Split, Sequence[str]],
    options: formats.ReadOptions,
    optional: Collection[str],
    missing_data_hint: Callable[[Path], str | None],
) -> dict[Split, list[Document]]:
    """Read annotated files with the same options, and join those of one split.

    Args:
        optional: The options that need not apply to any of the files.
        missing_data_hint: Says how to get a file that is missing, if that is known.
    """
    files = [(split, path) for split, own in paths.items() for path in own]
    for split, path in files:
        if not Path(path).exists():
            remedy = missing_data_hint(Path(path)) or f"Correct --data.{split}."
            raise DataError(f"{path}: no such file or folder. {remedy}")
        if paths[split].count(path) > 1:
            raise ConfigError(f"--data.{split} names {path} twice. Name each corpus once.")
    corpora = formats.read_each(
        (path for _, path in files), purpose="training", optional=optional, **options
    )
    by_split: dict[Split, dict[str, list[Document]]] = {split: {} for split in paths}
    for (split, path), documents in zip(files, corpora, strict=True):
        # Rejections alone teach something, beside another corpus.
        only_rejects = len(paths[split]) > 1 and any(d.rejected for d in documents)
        if not (_labels(documents) or only_rejects):
            raise DataError(
                f"{path}: {len(documents)} document(s) and no labelled spans. --data.{split} "
                "needs annotated text; if this is, name its format with --data.format or its "
                "annotations with --data.tag_column."
            )
        by_split[split][path] = documents
    return {split: _joined(own) for split, own in by_split.items()}


def each_path(option: str | Sequence[str] | None) -> list[str]:
    """List the paths that an option holds: none, one or several."""
    return [option] if isinstance(option, str) else list(option or ())


def has_words(document: Document) -> bool:
    start, end = trim(document.text, 0, len(document.text))
    return start < end


def _labels(documents: Sequence[Document]) -> set[str]:
    return {s.label for d in documents if has_words(d) for s in d.spans} - {formats.UNLABELLED}


def _joined(corpora: Mapping[str, list[Document]]) -> list[Document]:
    """Join corpora, of which each is taken to be annotated for just the labels that it has."""
    if len(corpora) == 1:
        return next(iter(corpora.values()))
    labels = {path: _labels(documents) for path, documents in corpora.items()}
    every_label, joined = set[str]().union(*labels.values()), []
    for number, (path, documents) in enumerate(corpora.items(), start=1):
        annotated = None
        if lacking := every_label - labels[path]:
            annotated = tuple(sorted(labels[path]))
            names = ", ".join(sorted(lacking))
            logger.info("%s has no %s, so it counts as not annotated for that.", path, names)
        for document in documents:
            own = annotated if document.annotated_labels is None else document.annotated_labels
            joined.append(replace(document, id=f"{number}:{document.id}", annotated_labels=own))
    return joined
