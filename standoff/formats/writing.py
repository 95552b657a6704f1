"""Writing Documents in any supported format, without harming what is already there."""

import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from standoff.document import Document
from standoff.errors import ConfigError, DataError
from standoff.files import write_pieces
from standoff.formats import (
    arrow,
    doccano,
    folder_writer,
    jsonl,
    label_studio_writer,
    prodigy,
    ptc,
    records,
    table_writer,
    verdicts,
)
from standoff.formats.losses import Losses
from standoff.formats.names import OUTPUT_FORMATS, OUTPUT_OF_SUFFIX, OutputFormat, check_choice
from standoff.formats.source import STANDARD_STREAM

_FOLDER_FORMATS = ("brat", "text")
_FOLDER_SUFFIXES = (".ann", ".arrow", ".labels", ".parquet", ".txt")
_RECORD_MAKERS = {
    "jsonl": jsonl.to_record,
    "doccano": doccano.to_record,
    "prodigy": prodigy.to_record,
}


def write(
    documents: Iterable[Document],
    path: str | Path | None,
    *,
    format: OutputFormat | None = None,
    inputs: Sequence[str | Path] = (),
    keep_verdicts: bool = False,
) -> None:
    """Write a corpus as its documents come, and report what the format cannot hold.

    Args:
        documents: What to write.
        path: A file, a folder for brat and text, or None or ``-`` for standard output.
        format: By default what the suffix names, and JSONL on standard output.
        inputs: Paths that must not be overwritten.
        keep_verdicts: Write back fields such as Prodigy's ``answer``, which vouch for the spans.
            Right only if those are still the spans that were read.
    """
    check_output(path, format, inputs)
    target = _target(path)
    format = _output_format(target, format)
    losses = Losses()
    ready = _prepared(documents, format, keep_verdicts, losses)
    if target is None:
        sys.stdout.flush()
        for piece in _render(ready, format, "", losses):
            sys.stdout.buffer.write(piece.encode())  # UTF-8 and LF, whatever the terminal's locale.
            sys.stdout.buffer.flush()
    else:
        try:
            if format in _FOLDER_FORMATS:
                folder_writer.write(ready, target, with_spans=format == "brat", losses=losses)
            else:
                write_pieces(target, _render(ready, format, target.suffix.lower(), losses))
        except OSError as error:
            raise DataError(
                f"{target}: cannot be written: {error.strerror or error}. Choose another place."
            ) from None
    losses.report(f"Writing {format} to {target or 'standard output'}")


def check_output(
    path: str | Path | None, format: OutputFormat | None = None, inputs: Sequence[str | Path] = ()
) -> None:
    """Refuse, before any long work, an output of no known format or one that would harm inputs."""
    target = _target(path)
    for input in inputs:
        if target is not None and _would_overwrite(target, Path(input).expanduser()):
            raise ConfigError(
                f"Writing {target} would overwrite the input {input}. Choose another output."
            )
    format = _output_format(target, format)
    is_folder_format = format in _FOLDER_FORMATS
    if target is None:
        if is_folder_format:
            raise ConfigError(f"{format} is written as a folder of files. Name an output folder.")
    elif target.exists():
        if target.is_dir() != is_folder_format:
            needed = "a folder" if is_folder_format else "one file"
            raise ConfigError(f"{format} is written as {needed}, which {target} is not. Rename it.")
    elif not (parent := next(p for p in target.absolute().parents if p.exists())).is_dir():
        raise ConfigError(f"{target} cannot be made, as {parent} is a file. Choose another place.")


def _target(path: str | Path | None) -> Path | None:
    return None if path is None or Path(path) == STANDARD_STREAM else Path(path).expanduser()


def _output_format(target: Path | None, format: OutputFormat | None) -> OutputFormat:
    check_choice("format to write", format, OUTPUT_FORMATS)
    if format or target is None:
        return format or "jsonl"
    suffix = target.suffix.lower()
    if suffix not in OUTPUT_OF_SUFFIX:
        raise ConfigError(
            f"{target}: the name does not say which format to write. End it in .jsonl, .conll, "
            f".csv or .labels, or give --to with one of {', '.join(OUTPUT_FORMATS)}."
        )
    return OUTPUT_OF_SUFFIX[suffix]


def _would_overwrite(target: Path, input: Path) -> bool:
    if not target.exists():
        return False
    if input == STANDARD_STREAM:
        return target.is_file() and _is_standard_input(target)
    if not input.exists():
        return False
    if target.samefile(input):
        return True
    if input.is_dir():
        is_read = target.suffix.lower() in _FOLDER_SUFFIXES or target.name in arrow.DESCRIPTIONS
        return is_read and target.parent.samefile(input)
    if target.is_dir():
        return input.suffix.lower() in (".ann", ".txt") and input.parent.samefile(target)
    return input.suffix == ".ann" and target.resolve() == input.with_suffix(".txt").resolve()


def _is_standard_input(file: Path) -> bool:
    try:
        return os.path.samestat(file.stat(), os.fstat(sys.stdin.fileno()))
    except OSError:  # Standard input need not be a file at all.
        return False


def _prepared(
    documents: Iterable[Document], format: OutputFormat, keep_verdicts: bool, losses: Losses
) -> Iterator[Document]:
    for document in documents:
        if not document.has_text and format not in ("jsonl", "ptc"):
            raise DataError(
                f"Document {document.id!r} was read without its text, which {format} needs. "
                "Read it with its text, or write jsonl."
            )
        if format in ("brat", "conll", "ptc") and verdicts.is_partial(document):
            losses.add("partly annotated documents that now look complete (do not train on them)")
        if not keep_verdicts:
            document = replace(document, extra=verdicts.without_verdict(document.extra))
        yield document


def _render(
    documents: Iterable[Document], format: OutputFormat, suffix: str, losses: Losses
) -> Iterator[str]:
    if to_record := _RECORD_MAKERS.get(format):
        return (records.render(to_record(document, losses)) + "\n" for document in documents)
    if format == "label-studio":
        return label_studio_writer.render(documents, losses)
    if format == "csv":
        rows = table_writer.render(documents, "\t" if suffix == ".tsv" else ",", losses)
        return map(losses.make_encodable, rows)
    if format == "ptc":
        return map(losses.make_encodable, ptc.render(documents, losses))
    # Only this format needs segmentation, whose patterns take a while to compile.
    from standoff.formats import conll_writer

    return conll_writer.render(documents, losses)
