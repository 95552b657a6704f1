"""Reading CSV and TSV: a text to a row, or the rows of spans that we write."""

import csv
import re
from collections.abc import Iterable, Iterator
from itertools import chain, groupby, islice
from typing import Any, NamedTuple

from standoff.document import Document
from standoff.errors import DataError
from standoff.formats import limits
from standoff.formats.entries import Entry
from standoff.formats.options import Reading, flag
from standoff.formats.records import Record
from standoff.formats.source import BYTE_ORDER_MARK, Source, split_lines
from standoff.formats.span_fields import read_spans
from standoff.formats.table_writer import COLUMNS, unescape

_DELIMITERS = ",\t;|"
_NO_DELIMITER = "\x1f"
_ROWS_ABOVE_HEADER = 20


class _Header(NamedTuple):
    line: int
    delimiter: str
    cells: list[str]
    text_index: int


def parse(source: Source, reading: Reading) -> Iterator[Entry]:
    head = split_lines(source.head.removeprefix(BYTE_ORDER_MARK))
    if not "".join(head).strip():
        return
    csv.field_size_limit(max(csv.field_size_limit(), limits.LONGEST_DOCUMENT + 1))
    header = _find_header(head, source, reading)
    reading.losses.add(
        "lines above the header skipped",
        sum(bool(line.strip()) for line in head[: header.line - 1]),
    )
    names = _column_names(header, source.name)
    rows = _rows(source, header, names, _is_quoted(head[header.line :], header), reading)
    if set(COLUMNS) <= set(names):
        for _, group in groupby(rows, key=lambda row: row.fields["id"]):
            yield _from_span_rows(list(group), reading)
        return
    for place, cells in rows:
        id, text = cells.pop("id", "").strip(), cells.pop(names[header.text_index], None)
        yield Entry(place, Document(id, id if text is None else text, extra=cells))


def _find_header(head: list[str], source: Source, reading: Reading) -> _Header:
    """Find the first line that names the text's column, and the delimiter under which it does."""
    wanted = [name.strip().casefold() for name in reading.text_fields("text")]
    for number, line in enumerate(head[:_ROWS_ABOVE_HEADER], start=1):
        for delimiter in _DELIMITERS:
            cells = _header_cells(line, delimiter)
            folded = [cell.casefold() for cell in cells]
            if name := next((name for name in wanted if name in folded), None):
                exact = [cell for cell in cells if cell in reading.text_fields("text")]
                index = cells.index(exact[0]) if exact else folded.index(name)
                # In a single column, a comma is part of the text.
                return _Header(number, delimiter if len(cells) > 1 else _NO_DELIMITER, cells, index)
    first = next(line for line in head if line.strip())
    found = max((_header_cells(first, delimiter) for delimiter in _DELIMITERS), key=len)
    raise DataError(
        f"{source.name}: no column is named {reading.text_column or 'text'!r}; the first row has "
        f"{[cell[:40] for cell in found[:20]]}. Start the file with a row of column names, and "
        f"name the text's with {flag('text_column')}."
    )


def _header_cells(line: str, delimiter: str) -> list[str]:
    cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
    return [cell.strip() for cell in cells]


def _column_names(header: _Header, name: str) -> list[str]:
    text = header.cells[header.text_index]
    if header.cells.count(text) > 1:
        raise DataError(f"{name}:{header.line}: two columns are named {text!r}. Rename one.")
    names: list[str] = []
    for number, cell in enumerate(header.cells, start=1):
        cell = "id" if cell.casefold() == "id" and "id" not in header.cells else cell
        names.append(f"{cell}_{number}" if cell and cell in names else cell)
    return names


def _is_quoted(lines: list[str], header: _Header) -> bool:
    """Tell a spreadsheet's TSV from a program's, in which quotation marks are part of the text."""
    if header.delimiter != "\t":
        return True
    try:
        list(csv.reader(lines, delimiter="\t", strict=True))
    except csv.Error as error:
        return "expected after" not in str(error)
    return True


def _rows(
    source: Source, header: _Header, names: list[str], quoted: bool, reading: Reading
) -> Iterator[Record]:
    lines = source.lines()
    heading = next(islice(lines, header.line - 1, None))
    reader = csv.reader(
        chain([""] * header.line, lines),  # So that line numbers are the file's.
        delimiter=header.delimiter,
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
        skipinitialspace=bool(re.search(f"{re.escape(header.delimiter)} ", heading)),
        strict=True,
    )
    while True:
        place = f"{source.name}:{reader.line_num + 1}"
        try:
            cells = next(reader, None)
        except csv.Error as error:
            if "field limit" in str(error):
                limits.check_document(limits.LONGEST_DOCUMENT + 1, place)
            raise DataError(
                f"{place}: a quotation mark is not closed, or text follows the closing one. Put "
                "the whole cell between quotation marks, and double those inside it."
            ) from None
        if cells is None:
            return
        if not any(cell.strip() for cell in cells):
            continue
        if len(cells) > 1 and [cell.strip(" \ufeff") for cell in cells] == header.cells:
            reading.losses.add("repeated headers skipped")
            continue
        if any(cell.strip() for cell in cells[len(names) :]) or len(cells) <= header.text_index:
            raise DataError(
                f"{place}: the row has {len(cells)} cells, but the header has {len(names)}. Put "
                f"cells that contain {header.delimiter!r} or a line break between quotation marks."
            )
        reading.losses.add("rows with fewer cells than the header", any(names[len(cells) :]))
        padded = zip(names, chain(cells, [""] * len(names)), strict=False)
        yield Record(
            place,
            {
                name or f"column_{number}": cell
                for number, (name, cell) in enumerate(padded, start=1)
                if name or cell
            },
        )


def _from_span_rows(rows: list[Record], reading: Reading) -> Entry:
    rows = [
        Record(place, {unescape(k): unescape(v) for k, v in cells.items()}) for place, cells in rows
    ]
    place, first = next((row for row in rows if row.fields["text"]), rows[0])
    for row in rows:
        if row.fields["text"] not in ("", first["text"]):
            raise DataError(
                f"{row.place}: id {first['id']!r} has another text at {place}. "
                "Give each document its own id."
            )
    items = list(_span_items(rows))
    if items and not first["text"]:
        raise DataError(
            f"{place}: these spans have no text beside them. Keep the rows of one id together."
        )
    spans = read_spans(items, first["text"], place, reading.losses)
    extra = {name: cell for name, cell in first.items() if name not in COLUMNS and cell}
    return Entry(place, Document(first["id"], first["text"], spans, extra=extra))


def _span_items(rows: Iterable[Record]) -> Iterator[dict[str, Any]]:
    for place, cells in rows:
        if not any(cells[name].strip() for name in ("start", "end", "label")):
            continue
        try:
            start, end = float(cells["start"]), float(cells["end"])
            score = float(cells["score"].replace(",", ".")) if cells["score"].strip() else None
        except ValueError:
            found = ", ".join(repr(cells[name]) for name in ("start", "end", "score"))
            raise DataError(
                f"{place}: start, end and score must be numbers, not {found}."
            ) from None
        label, stored = cells["label"].strip() or None, cells["span"] or None
        yield {"start": start, "end": end, "label": label, "score": score, "text": stored}
