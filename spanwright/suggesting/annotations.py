"""Telling the documents that a person has annotated from those that a model has, or nobody."""

from collections.abc import Iterator
from pathlib import Path

from standoff import Document
from standoff.formats import LabelMap, Purpose, ReadOptions, label_studio
from standoff.formats.reading import Input
from standoff.formats.shared import records, verdicts
from standoff.formats.shared.entries import Entry
from standoff.formats.shared.options import Reading
from standoff.formats.shared.source import Source


def shows_annotation(document: Document) -> bool:
    """Whether a document has a verdict, or a span without the score that a model would give."""
    is_judged = verdicts.has_verdict(document.extra) or bool(document.rejected)
    return is_judged or any(span.score is None for span in document.spans)


def annotated_in_pool(path: Path, options: ReadOptions) -> Iterator[Document]:
    """Yield a file's annotated documents, reading it as `fit` would.

    Read as a model's input, a file no longer says which documents were accepted with a model's
    spans, or with none. But an empty list of spans alone proves nothing, since doccano and brat
    give one to every document that is waiting.
    """
    format, entries = _input(path, "training", options).open()
    if format in ("text", "lines"):
        return
    if format == "conll":
        # A column of nothing but O only holds the place of the tags.
        all_count = any(entry.document.spans for entry in read_quietly(path, options))
    elif format == "jsonl":
        source = Source(path, options.get("encoding", "utf-8"))
        all_count = label_studio.is_export(records.take_sample(records.parse(source)))
    else:
        all_count = format in ("label-studio", "webanno")
    for entry in entries:
        if shows_annotation(entry.document) or (all_count and is_gold(entry)):
            yield entry.document


def is_gold(entry: Entry) -> bool:
    return not entry.not_gold and not entry.document.is_unannotated


def read_quietly(
    path: Path, options: ReadOptions, purpose: Purpose = "training"
) -> Iterator[Entry]:
    """Yield every entry of a file, with no warning about spans that only its texts are read for."""
    return _input(path, purpose, options).open()[1]


def _input(path: Path, purpose: Purpose, options: ReadOptions) -> Input:
    return Input(path, Reading(purpose, **options), LabelMap(()))
