"""Reading, writing and scoring corpora, with no model."""

import re
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import Unpack, cast

from spanwright.locations import find_data
from standoff import Document, formats, scoring
from standoff.errors import DataError
from standoff.formats import OutputFormat, Purpose, ReadOptions
from standoff.scoring import MetricName, Score

Corpus = str | PathLike[str] | Iterable[Document]
"""A file or folder in any readable format, or documents."""


def read(
    path: str | PathLike[str], *, purpose: Purpose = "gold", **options: Unpack[ReadOptions]
) -> list[Document]:
    """Read a file or folder in any readable format.

    Args:
        path: The corpus, or `sample:science` for the shipped sample.
        purpose: "gold" leaves out the documents that an annotation tool holds as rejected or
            waiting, and keeps other unannotated ones, marked as `unannotated`. "training" leaves
            out those too. "input" keeps every text, to predict on.
        **options: The command line's options for reading, such as `format` or `encoding`.
    """
    return formats.read(find_data(str(path)), purpose=purpose, **options)


def write(
    documents: Iterable[Document],
    path: str | PathLike[str],
    *,
    format: OutputFormat | None = None,
    overwrite: bool = False,
) -> None:
    """Write documents to a file or folder.

    Args:
        documents: What to write.
        path: It appears only once it is complete.
        format: By default, the one that the suffix names.
        overwrite: Replace the texts and annotations of a folder where they differ from these.
    """
    formats.write(only_documents(documents), Path(path), format=format, overwrite=overwrite)


def score(
    gold: Corpus,
    predicted: Corpus,
    *,
    metric: MetricName | None = None,
    **options: Unpack[ReadOptions],
) -> Score:
    """Score predictions against the gold documents of the same ids.

    Args:
        gold: The right answers.
        predicted: The answers to score.
        metric: By default "exact", or the official one for a benchmark's files.
        **options: How to read those of the two that are files.
    """
    with _as_files(gold, predicted, options) as (expected, found, reading):
        return scoring.score_files(expected, found, metric=metric, **reading)


def report(
    gold: Corpus,
    predicted: Corpus,
    output: str | PathLike[str],
    *,
    metric: MetricName | None = None,
    **options: Unpack[ReadOptions],
) -> None:
    """Write one HTML file that shows the scores, and each error in its text.

    Args:
        gold: The right answers.
        predicted: The answers to judge.
        output: A name that ends in ".html".
        metric: As for `score`.
        **options: As for `score`.
    """
    from spanwright.reports import write_report

    with _as_files(gold, predicted, options) as (expected, found, reading):
        write_report(expected, found, str(output), metric=metric, **reading)


@contextmanager
def _as_files(
    gold: Corpus, predicted: Corpus, options: ReadOptions
) -> Iterator[tuple[str, str, ReadOptions]]:
    """Yield both sides' paths, and the options to read them with."""
    are_files = [isinstance(side, str | PathLike) for side in (gold, predicted)]
    if are_files == [False, True] and options.get("format"):
        # The gold's temporary file would be read in that format too, so this one is read ahead.
        for_file: ReadOptions = {**options, "labels": None}
        path, options = find_data(str(predicted)), {"labels": options.get("labels")}
        predicted = formats.read(path, purpose="predictions", require_text=False, **for_file)
    with _as_file(gold, "gold") as expected, _as_file(predicted, "predicted") as found:
        yield expected, found, options


@contextmanager
def _as_file(corpus: Corpus, argument: str) -> Iterator[str]:
    """Yield a corpus's path, so that documents get every check that files get.

    Args:
        argument: What the caller knows the corpus as. Errors name it, and not a temporary file.
    """
    if isinstance(corpus, str | PathLike):
        yield find_data(str(corpus))
        return
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, f"{argument}.jsonl")
        formats.write(only_documents(corpus), path)
        try:
            yield str(path)
        except DataError as error:
            line = re.compile(rf"{re.escape(str(path))}:(\d+)")
            message = line.sub(lambda found: f"{argument}[{int(found[1]) - 1}]", str(error))
            raise DataError(message.replace(str(path), argument)) from None


def only_documents(given: object) -> Iterator[Document]:
    is_many = isinstance(given, Iterable) and not hasattr(given, "columns")
    for document in cast(Iterable[object], given) if is_many else [given]:
        if not isinstance(document, Document):
            raise DataError(
                f"Give spanwright.Documents, and not a {type(document).__name__}. "
                "spanwright.read makes them from a file."
            )
        yield document


def only_annotated(documents: Iterable[Document], argument: str) -> list[Document]:
    """Return those of the documents that are annotated, as if read from a file for training."""
    with _as_file(documents, argument) as path:
        annotated = formats.read(path, purpose="training")
    if not any(document.spans for document in annotated):
        raise DataError(f"The {len(annotated)} document(s) of {argument} have no labelled spans.")
    return annotated
