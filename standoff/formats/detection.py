"""Telling a corpus's format from its path and content."""

import re
from collections.abc import Sequence
from pathlib import Path

from standoff.errors import DataError
from standoff.formats import arrow, columns, doccano, huggingface, label_studio, ptc
from standoff.formats.names import FORMAT_OF_SUFFIX, FORMATS, Format
from standoff.formats.options import Reading, flag
from standoff.formats.records import Record
from standoff.formats.source import Source, files_in, numbered_lines

_PROSE_SUFFIXES = ("", ".md", ".rst", ".text", ".txt")
_JSON_START = re.compile(r'\ufeff?\s*(\[\s*)?\{\s*"')


def detect_file(source: Source) -> Format:
    """Name a file's format. ``jsonl`` stands for any JSON, which `detect_records` tells apart."""
    suffix = source.path.suffix.lower()
    named = FORMAT_OF_SUFFIX.get(suffix)
    if named == "conll" and columns.resembles_treebank(source.head):
        return "conllu"
    if suffix == ".tsv":  # Also a common name for columns of words and tags.
        return _detect_content(source.head) or "csv"
    if format := named or _detect_content(source.head):
        return format
    if suffix in _PROSE_SUFFIXES or not source.head.strip():
        return "text"
    raise DataError(
        f"{source.name}: cannot tell the format from its name or content. If it is one of "
        f"{', '.join(FORMATS)}, name that with {flag('format')}."
    )


def detect_folder(folder: Path, encoding: str) -> Format:
    if files_in(folder, ".ann"):
        return "brat"
    if ptc.label_files(folder):
        return "ptc"
    texts = files_in(folder, ".txt")
    if texts and not _detect_content(Source(texts[0], encoding).head):
        return "text"
    if arrow.is_dataset(folder):
        return "huggingface"
    corpora = [path for suffix in FORMAT_OF_SUFFIX for path in files_in(folder, suffix)]
    example = next(iter(corpora + texts + sorted(folder.glob("[!.]*"))), None)
    raise DataError(
        f"{folder}: a folder is read as brat files, PTC label files, a saved dataset or .txt "
        "files of prose, and this one holds none of them. "
        + (f"Name what to read in it, such as {example}." if example else "It is empty.")
    )


def detect_records(sample: Sequence[Record], reading: Reading) -> Format:
    """Name the tool whose fields the first records have."""
    records = [record.fields for record in sample]
    # Tools export the fields that they were given, ours among them, beside their own.
    if any(fields.get("spans") is not None and "Comments" not in fields for fields in records):
        return "jsonl"
    if any(map(label_studio.is_task, records)):
        return "label-studio"
    values = [fields.get(name) for fields in records for name in doccano.SPAN_FIELDS]
    if any(map(doccano.holds_spans, values)):
        return "doccano"
    if any(huggingface.has_tokens(fields, reading) for fields in records):
        return "huggingface"
    return "doccano" if [] in values and not any(values) else "jsonl"


def _detect_content(head: str) -> Format | None:
    if _JSON_START.match(head):
        return "jsonl"
    if columns.resembles_treebank(head):
        return "conllu"
    lines = [line for _, line in numbered_lines(head[:10_000]) if line.strip()]
    rows = [line for line in lines if ptc.is_row(line) and ("\t" in line or line[0].isdigit())]
    has_header = bool(lines) and "text" in lines[0].casefold().split("\t")
    if len(rows) > len(lines) / 2 and not has_header:
        return "ptc"
    return "conll" if columns.resembles_columns(head) else None
