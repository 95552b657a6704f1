"""Writing Documents in any supported format, without harming what is already there."""

import re
import sys
import unicodedata
from collections.abc import Iterable, Sequence
from pathlib import Path

from standoff.document import Document
from standoff.errors import ConfigError, DataError
from standoff.files import write_folder, write_text
from standoff.formats import brat, jsonl, ptc
from standoff.formats.detection import FORMAT_OF_SUFFIX, FORMATS, Format, check_format
from standoff.formats.losses import Losses
from standoff.formats.source import STANDARD_STREAM, files_in

_FOLDER_FORMATS = ("brat", "text")
_FOLDER_SUFFIXES = (".ann", ".labels", ".txt")
# Other programs would expect something else under these names.
_READ_ONLY_SUFFIXES = (".ann", ".conllu", ".json")
_UNSAFE_IN_NAME = re.compile(r'[\x00-\x1f\x7f/\\:*?"<>|\ud800-\udfff]|^\.')
_LONGEST_NAME_BYTES = 200


def write(
    documents: Iterable[Document],
    path: str | Path | None,
    *,
    format: Format | None = None,
    inputs: Sequence[str | Path] = (),
) -> None:
    """Write a corpus, and report what the format cannot hold.

    Args:
        documents: What to write.
        path: A file, a folder for brat and text, or None or ``-`` for standard output.
        format: By default what the suffix names, and JSONL on standard output.
        inputs: Paths that must not be overwritten.
    """
    check_output(path, format, inputs)
    target = _target(path)
    format = _output_format(target, format)
    documents = list(documents)
    textless = next((document for document in documents if not document.has_text), None)
    if textless and format not in ("jsonl", "ptc"):
        raise DataError(
            f"Document {textless.id!r} was read without its text, which {format} needs. "
            "Read it with its text, or write jsonl."
        )

    losses = Losses()
    if target is None:
        content = _render(documents, format, losses)
        sys.stdout.flush()
        sys.stdout.buffer.write(content.encode())  # UTF-8 and LF, whatever the terminal's locale.
        sys.stdout.buffer.flush()
    else:
        try:
            if format in _FOLDER_FORMATS:
                _write_folder(documents, target, format, losses)
            else:
                write_text(target, _render(documents, format, losses))
        except OSError as error:
            raise DataError(
                f"{target}: cannot be written: {error.strerror}. Choose another place."
            ) from None
    losses.report(f"Writing {format} to {target or 'standard output'}")


def check_output(
    path: str | Path | None, format: Format | None = None, inputs: Sequence[str | Path] = ()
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


def _output_format(target: Path | None, format: Format | None) -> Format:
    check_format(format)
    if format or target is None:
        return format or "jsonl"
    suffix = target.suffix.lower()
    if suffix not in FORMAT_OF_SUFFIX or suffix in _READ_ONLY_SUFFIXES:
        raise ConfigError(
            f"{target}: the name does not say which format to write. End it in .jsonl, .conll "
            f"or .labels, or give --to with one of {', '.join(FORMATS)}."
        )
    return FORMAT_OF_SUFFIX[suffix]


def _would_overwrite(target: Path, input: Path) -> bool:
    if input == STANDARD_STREAM or not input.exists() or not target.exists():
        return False
    if target.samefile(input):
        return True
    if input.is_dir():
        return target.suffix.lower() in _FOLDER_SUFFIXES and target.parent.samefile(input)
    if target.is_dir():
        return input.suffix.lower() in (".ann", ".txt") and input.parent.samefile(target)
    return input.suffix == ".ann" and target.resolve() == input.with_suffix(".txt").resolve()


def _render(documents: Sequence[Document], format: Format, losses: Losses) -> str:
    if format == "jsonl":
        return jsonl.render(documents)
    if format == "ptc":
        return ptc.render(documents, losses)
    # Only this format needs segmentation, whose patterns take a while to compile.
    from standoff.formats import conll_writer

    return conll_writer.render(documents, losses)


def _write_folder(
    documents: Sequence[Document], folder: Path, format: Format, losses: Losses
) -> None:
    files = {}
    stems = _file_stems(documents, losses)
    for stem, document in zip(stems, documents, strict=True):
        text = losses.make_encodable(document.text)
        files[f"{stem}.txt"] = text
        if format == "brat":
            encodable = Document(document.id, text, document.spans)
            files[f"{stem}.ann"] = losses.make_encodable(brat.render_annotations(encodable, losses))
        else:
            losses.add("spans left out", len(document.spans))
        losses.add("documents whose words are not kept", document.words is not None)

        # Only a text with annotations beside it is a document that this one can stand in for.
        existing = folder / f"{stem}.txt"
        replaceable = format == "brat" and (folder / f"{stem}.ann").exists()
        if existing.exists() and not replaceable and existing.read_bytes() != text.encode():
            raise ConfigError(
                f"{existing} exists and holds another text than document {document.id!r}. "
                "Move it, or write to a new folder."
            )
    losses.add_jsonl_only_fields(documents)
    write_folder(folder, files)
    others = [path for path in files_in(folder, ".txt") if path.name not in files]
    losses.add("other texts in the folder, which will be read with these", len(others))


def _file_stems(documents: Sequence[Document], losses: Losses) -> list[str]:
    """Make ids into names that stay in the folder and differ even where case is ignored."""
    stems = []
    taken: set[str] = set()
    for position, document in enumerate(documents, start=1):
        safe = _UNSAFE_IN_NAME.sub("_", document.id) or "_"
        stem = safe.encode()[:_LONGEST_NAME_BYTES].decode(errors="ignore")
        while (key := unicodedata.normalize("NFC", stem).casefold()) in taken:
            stem = f"{stem}-{position}"
        taken.add(key)
        stems.append(stem)
        losses.add("ids changed to make file names", stem != document.id)
    return stems
