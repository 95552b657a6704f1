"""Choosing and starting the reader for one input."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path

from standoff.document import Document
from standoff.errors import ConfigError, DataError
from standoff.formats import (
    arrow,
    brat,
    conll,
    doccano,
    huggingface,
    jsonl,
    label_studio,
    ptc,
    records,
    table,
    text,
    treebank,
)
from standoff.formats.detection import detect_file, detect_folder, detect_records
from standoff.formats.entries import Entry
from standoff.formats.names import Format
from standoff.formats.options import Reading
from standoff.formats.records import Record
from standoff.formats.source import STANDARD_STREAM, Source, files_in

_RECORD_FORMATS = ("jsonl", "prodigy", "doccano", "label-studio", "huggingface")
_SAMPLE_RECORDS = 256
_SAMPLE_CHARACTERS = 1_000_000


def open_input(path: Path, reading: Reading) -> tuple[Format, Iterable[Entry]]:
    """Return an input's format and its entries, which are read as they are asked for."""
    encoding, losses = reading.encoding, reading.losses
    source = Source(path, encoding)
    is_folder = path != STANDARD_STREAM and path.is_dir()
    format = reading.format or (detect_folder(path, encoding) if is_folder else detect_file(source))
    if is_folder and format not in ("brat", "ptc", "text", "huggingface"):
        raise DataError(f"{path} is a folder, but a {format} corpus is one file. Name the file.")
    if format == "brat" and path == STANDARD_STREAM:
        raise ConfigError("brat cannot be read from standard input. Name its folder.")

    if format == "huggingface" and (is_folder or path.suffix.lower() in arrow.SUFFIXES):
        return _open_records(arrow.rows(path), source, reading, arrow.class_names(path))
    if format in _RECORD_FORMATS:
        return _open_records(records.parse(source), source, reading, {})
    if format == "conllu":
        return format, treebank.parse(source, losses)
    if format == "csv":
        return format, table.parse(source, reading)

    documents: Iterable[Document]
    if format == "conll":
        documents = conll.parse(source, losses)
    elif format == "brat":
        documents = brat.read(
            path, encoding=encoding, require_text=reading.require_text, losses=losses
        )
    elif format == "ptc":
        documents = ptc.parse(
            (Source(file, encoding) for file in ptc.label_files(path)) if is_folder else [source],
            path,
            articles=None if reading.articles is None else Path(reading.articles).expanduser(),
            encoding=encoding,
            require_text=reading.require_text,
            losses=losses,
        )
    elif is_folder:
        documents = text.read_files(files_in(path, ".txt"), encoding)
    else:
        documents = text.parse(source.text(), path)
    return format, (Entry(source.name, document) for document in documents)


def _open_records(
    rest: Iterator[Record], source: Source, reading: Reading, classes: dict[str, list[str]]
) -> tuple[Format, Iterable[Entry]]:
    sample = []
    for record in islice(rest, _SAMPLE_RECORDS):
        sample.append(record)
        if source.characters_read > _SAMPLE_CHARACTERS:
            break
    format = reading.format or detect_records(sample, reading)
    all_records = chain(sample, rest)
    if format == "label-studio":
        names = label_studio.find_names(sample)
        if not names and source.characters_read and source.path.is_file():
            # Tasks still to be annotated may come first, and need the names to go back.
            names = label_studio.find_names(records.parse(Source(source.path, reading.encoding)))
        return format, label_studio.read(all_records, reading, names)
    if format == "huggingface":
        return format, (huggingface.read(record, reading, classes) for record in all_records)
    read = doccano.read if format == "doccano" else jsonl.read
    return format, (read(record, reading) for record in all_records)
