"""Writing CSV: a row for each span, with no cell that a spreadsheet would run as a formula."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice

from standoff.document import Document
from standoff.formats import records
from standoff.formats.losses import Losses
from standoff.formats.span_fields import finite

COLUMNS = ("id", "start", "end", "label", "score", "span", "text")

# Apostrophes before a formula are escaped too, so that reading can take exactly one away.
_FORMULA = re.compile(r"'*(\s*[=+\-@]|[\t\r])")
_NEGATIVE_NUMBER = re.compile(r"-[0-9]+(\.[0-9]+)?")
_DOCUMENTS_THAT_CHOOSE_COLUMNS = 100


def render(documents: Iterable[Document], delimiter: str, losses: Losses) -> Iterator[str]:
    """Write a document's text and extra fields in its first row only, to keep the size linear."""
    documents = iter(documents)
    first = list(islice(documents, _DOCUMENTS_THAT_CHOOSE_COLUMNS))
    fields = dict.fromkeys(name for document in first for name in document.extra)
    headings = [f"input_{name}" if name.casefold() in COLUMNS else name for name in fields]
    yield csv_lines([[*COLUMNS, *headings]], delimiter)
    for document in chain(first, documents):
        losses.add_jsonl_only_fields(document, "scores", "extra")
        losses.add("extra fields with no column left out", len(document.extra.keys() - fields))
        values = [document.extra.get(name) for name in fields]
        shared = [
            document.text,
            *(v if isinstance(v, str | None) else records.render(v) for v in values),
        ]
        spans: list[Sequence[object]] = [
            (s.start, s.end, s.label, finite(s.score), document.text[s.start : s.end])
            for s in document.spans
        ]
        rows = [
            [document.id, *cells, *([None] * len(shared) if index else shared)]
            for index, cells in enumerate(spans or [[None] * 5])
        ]
        yield csv_lines(rows, delimiter)


def unescape(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _is_formula(cell[1:]) else cell


def _is_formula(cell: str) -> bool:
    return bool(_FORMULA.match(cell)) and not _NEGATIVE_NUMBER.fullmatch(cell)


def csv_lines(rows: Iterable[Sequence[object]], delimiter: str) -> str:
    lines = io.StringIO()
    # Quoted, because a spreadsheet set to split at semicolons would start a cell after one.
    csv.writer(lines, delimiter=delimiter, quoting=csv.QUOTE_NONNUMERIC).writerows(
        [f"'{cell}" if isinstance(cell, str) and _is_formula(cell) else cell for cell in row]
        for row in rows
    )
    return lines.getvalue()
