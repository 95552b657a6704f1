"""Telling a corpus's format from its path and content."""

import re
from pathlib import Path
from typing import Literal, get_args

from standoff.errors import ConfigError, DataError
from standoff.formats import columns, ptc
from standoff.formats.source import files_in, name_of, numbered_lines, read_text

Format = Literal["conll", "ptc", "brat", "jsonl", "text"]

FORMATS: tuple[Format, ...] = get_args(Format)
FORMAT_OF_SUFFIX: dict[str, Format] = {
    ".ann": "brat",
    ".bio": "conll",
    ".conll": "conll",
    ".conllu": "conll",
    ".iob": "conll",
    ".iob2": "conll",
    ".json": "jsonl",
    ".jsonl": "jsonl",
    ".labels": "ptc",
    ".ndjson": "jsonl",
}

_PROSE_SUFFIXES = ("", ".md", ".rst", ".text", ".txt")
_JSON_START = re.compile(r'\ufeff?\s*(\[\s*)?\{\s*"')


def check_format(format: str | None) -> None:
    if format is not None and format not in FORMATS:
        raise ConfigError(f"Unknown format {format!r}. Choose from {', '.join(FORMATS)}.")


def detect_file(path: Path, content: str) -> Format:
    suffix = path.suffix.lower()
    if format := FORMAT_OF_SUFFIX.get(suffix) or _detect_content(content):
        return format
    if suffix in _PROSE_SUFFIXES or not content.strip():
        return "text"
    raise DataError(
        f"{name_of(path)}: cannot tell the format from its name or content. If it is one of "
        f"{', '.join(FORMATS)}, name that with --format (--data.format in training)."
    )


def detect_folder(folder: Path, encoding: str) -> Format:
    if files_in(folder, ".ann"):
        return "brat"
    if ptc.label_files(folder):
        return "ptc"
    texts = files_in(folder, ".txt")
    corpora = [path for suffix in FORMAT_OF_SUFFIX for path in files_in(folder, suffix)]
    if texts and not _detect_content(read_text(texts[0], encoding)):
        return "text"
    example = next(iter(corpora + texts + sorted(folder.glob("[!.]*"))), None)
    raise DataError(
        f"{folder}: a folder is read as brat files, PTC label files or .txt files of prose, "
        "and this one holds none of them. "
        + (f"Name what to read in it, such as {example}." if example else "It is empty.")
    )


def _detect_content(content: str) -> Format | None:
    if _JSON_START.match(content):
        return "jsonl"
    lines = [line for _, line in numbered_lines(content[:10_000]) if line.strip()]
    rows = [line for line in lines if ptc.is_row(line) and ("\t" in line or line[0].isdigit())]
    if len(rows) > len(lines) / 2:
        return "ptc"
    return "conll" if columns.resembles_columns(content) else None
