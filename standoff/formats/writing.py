"""Writing Documents in any supported format, without harming what is already there."""

import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Unpack

from standoff.document import Document
from standoff.errors import ConfigError, DataError
from standoff.files import write_pieces
from standoff.formats import huggingface, table
from standoff.formats.catalog import FORMATS, Detail, format_of_suffix
from standoff.formats.reading import stream
from standoff.formats.shared import verdicts
from standoff.formats.shared.entries import unannotated
from standoff.formats.shared.losses import Losses
from standoff.formats.shared.options import Format, OutputFormat, ReadOptions, check_choice
from standoff.formats.shared.source import STANDARD_STREAM
from standoff.spans import merge_overlapping

_FOLDER_SUFFIXES = (".ann", ".arrow", ".labels", ".parquet", ".txt")


def convert(
    source: str | Path,
    target: str | Path | None,
    *,
    to: OutputFormat | None = None,
    overwrite: bool = False,
    **options: Unpack[ReadOptions],
) -> None:
    """Rewrite a corpus, less its rejected documents and open tasks, and report what is lost.

    Args:
        source: A file, a folder or ``-`` for standard input.
        target: A file, a folder for brat and text, or None or ``-`` for standard output.
        to: By default what the target's suffix names, and JSONL on standard output.
        overwrite: See `write`.
        options: How to read the source; see `ReadOptions`.
    """
    inputs = [source, *filter(None, [options.get("articles")])]
    documents = stream(source, **options)
    write(documents, target, format=to, inputs=inputs, keep_verdicts=True, overwrite=overwrite)


def write(
    documents: Iterable[Document],
    path: str | Path | None,
    *,
    format: OutputFormat | None = None,
    inputs: Sequence[str | Path] = (),
    keep_verdicts: bool = False,
    overwrite: bool = False,
) -> None:
    """Write a corpus as its documents come, and report what the format cannot hold.

    Args:
        documents: What to write.
        path: A file, a folder for brat and text, or None or ``-`` for standard output.
        format: By default what the suffix names, and JSONL on standard output.
        inputs: Paths that must not be overwritten.
        keep_verdicts: Write back fields such as Prodigy's ``answer``, which vouch for the spans.
            Right only if those are still the spans that were read.
        overwrite: Replace the texts and annotations of a folder where they differ from these.
    """
    check_output(path, format, inputs, overwrite=overwrite)
    target = _target(path)
    name = _output_format(target, format)
    losses = Losses()
    ready = _prepared(documents, name, keep_verdicts, losses)
    render, save = FORMATS[name].render, FORMATS[name].save
    if name == "csv" and target and target.suffix.lower() == ".tsv":
        render = partial(table.render, delimiter="\t")
    pieces = render(ready, losses) if render else ()
    if target is None:
        sys.stdout.flush()
        for piece in pieces:
            sys.stdout.buffer.write(piece.encode())  # UTF-8 and LF, whatever the terminal's locale.
            sys.stdout.buffer.flush()
    else:
        try:
            if save:
                save(ready, target, losses, overwrite)
            else:
                write_pieces(target, pieces)
        except OSError as error:
            raise DataError(
                f"{target}: cannot be written: {error.strerror or error}. Choose another place."
            ) from None
    losses.report(f"Writing {name} to {target or 'standard output'}")


def ready_predictions(
    documents: Iterable[Document], path: str | Path | None, format: OutputFormat | None
) -> Iterator[Document]:
    """Fit the sentences that a model found to an output, so that they cost it nothing.

    A format with no place for them does not get them. One that cuts spans between sentences gets
    those that a span crosses as one.
    """
    name = _output_format(_target(path), format)
    for document in documents:
        if name == "jsonl" or document.words is not None or not document.sentences:
            yield document
        elif name in ("conll", "spacy"):
            ranges = [*document.sentences, *((span.start, span.end) for span in document.spans)]
            yield replace(document, sentences=tuple(merge_overlapping(ranges)))
        else:
            yield replace(document, sentences=None)


def check_output(
    path: str | Path | None,
    format: OutputFormat | None = None,
    inputs: Sequence[str | Path] = (),
    *,
    overwrite: bool = False,
) -> None:
    """Refuse, before any long work, an output of no known format or one that would harm inputs."""
    target = _target(path)
    for input in inputs:
        if target is not None and _would_overwrite(target, Path(input).expanduser()):
            raise ConfigError(
                f"Writing {target} would overwrite the input {input}. Choose another output."
            )
    name = _output_format(target, format)
    is_folder_format = FORMATS[name].writes_folder
    if target is None:
        if is_folder_format:
            raise ConfigError(f"{name} is written as a folder of files. Name an output folder.")
        if FORMATS[name].save:
            raise ConfigError(f"{name} files are binary. Name an output file.")
    elif target.exists():
        if target.is_dir() != is_folder_format:
            needed = "a folder" if is_folder_format else "one file"
            raise ConfigError(f"{name} is written as {needed}, which {target} is not. Rename it.")
        is_brat = all(target.with_suffix(suffix).is_file() for suffix in (".ann", ".txt"))
        if is_brat and target.suffix in (".ann", ".txt") and not overwrite:
            raise ConfigError(
                f"{target} is part of a brat corpus. Choose another output, or give --overwrite."
            )
    elif not (parent := next(p for p in target.absolute().parents if p.exists())).is_dir():
        raise ConfigError(f"{target} cannot be made, as {parent} is a file. Choose another place.")


def _target(path: str | Path | None) -> Path | None:
    return None if path is None or Path(path) == STANDARD_STREAM else Path(path).expanduser()


def _output_format(target: Path | None, format: OutputFormat | None) -> Format:
    written = tuple(name for name, handler in FORMATS.items() if handler.render or handler.save)
    check_choice("format to write", format, written)
    if format or target is None:
        return format or "jsonl"
    named = format_of_suffix(target)
    if named and named in written and not FORMATS[named].writes_folder:
        return named
    raise ConfigError(
        f"{target}: the name does not say which format to write. End it in .jsonl, .conll, "
        f".csv, .spacy or .labels, or give --to with one of {', '.join(written)}."
    )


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
        is_read = (
            target.suffix.lower() in _FOLDER_SUFFIXES or target.name in huggingface.DESCRIPTIONS
        )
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
    documents: Iterable[Document], format: Format, keep_verdicts: bool, losses: Losses
) -> Iterator[Document]:
    keeps = FORMATS[format].keeps
    for document in documents:
        if not document.has_text and "textless" not in keeps:
            raise DataError(
                f"Document {document.id!r} was read without its text, which {format} needs. "
                "Read it with its text, or write jsonl."
            )
        if document.extra and not keep_verdicts:
            document = replace(document, extra=verdicts.without_verdict(document.extra))
        if "judgements" not in keeps:
            losses.add("rejected spans left out (JSONL keeps them)", len(document.rejected))
            if document.is_partial:
                document = _still_partial(document, keeps, losses)
        yield document


def _still_partial(document: Document, keeps: Sequence[Detail], losses: Losses) -> Document:
    """Say in the format's own way, if it has one, that a document's list of spans is not whole."""
    # Raw text gets no mark, which would stay on it after it has been annotated in the tool.
    if document.is_unannotated and document.annotated_labels is None:
        losses.add(
            "unannotated documents that now look like ones with no spans (annotate them before "
            "training)",
            "unannotated" not in keeps,
        )
        return document
    if "gaps" not in keeps and "partial" not in keeps:
        losses.add("partly annotated documents that now look complete (do not train on them)")
        return document
    losses.add(
        "lists of annotated labels left out, so only the spans are known (JSONL keeps them)",
        bool(document.annotated_labels),
    )
    if "gaps" not in keeps:
        losses.add(
            "lists of unannotated ranges left out, so only the spans are known (JSONL keeps them)",
            bool(document.unannotated),
        )
        return replace(document, extra={**document.extra, verdicts.PARTIAL: True})
    if document.annotated_labels is None:
        return document
    return document.with_spans(document.spans, unannotated(document).unannotated)
