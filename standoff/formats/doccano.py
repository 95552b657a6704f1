"""doccano's JSONL, whose offsets count what a browser counts, with no stored text to check."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate
from typing import Any

from standoff.document import Document, Span
from standoff.errors import DataError
from standoff.formats import jsonl
from standoff.formats.entries import Entry
from standoff.formats.losses import Losses
from standoff.formats.options import Offsets, Reading, flag
from standoff.formats.records import Record, take_id, with_extra
from standoff.formats.span_fields import read_spans

SPAN_FIELDS = ("entities", "label", "labels")

_UNIT_FIELD = "offset_unit"
_OUR_NAMES = {"start_offset": "start", "end_offset": "end"}


def holds_spans(value: object) -> bool:
    """Tell a list of spans from a list of a whole text's categories."""
    first = value[0] if isinstance(value, list) and value else None
    if isinstance(first, list):
        return len(first) == 3 and isinstance(first[0], int | float)
    return isinstance(first, dict) and ("start_offset" in first or {"start", "label"} <= set(first))


def read(record: Record, reading: Reading) -> Entry:
    place, losses = record.place, reading.losses
    extra = dict(record.fields)
    id, text = take_id(extra, place), jsonl.take_text(extra, place, reading, "data")
    if text is None:
        raise jsonl.no_text(record, reading)
    items = []
    for field in SPAN_FIELDS:
        if extra.get(field) == [] or holds_spans(extra.get(field)):
            items += extra.pop(field)
    if not items:
        jsonl.refuse_foreign_spans(extra, place)
        losses.add("records with no spans, taken as annotated", reading.purpose == "training")
    if isinstance(extra.get("relations"), list):
        losses.add("relations left out", len(extra.pop("relations")))

    spans = read_spans([_in_our_names(item) for item in items], None, place, losses)
    stated: Offsets | None = "utf-16" if extra.pop(_UNIT_FIELD, None) == "utf-16" else None
    unit = reading.offsets or stated
    located = _locate(spans, text, unit or "utf-16")
    if unit is None and (rival := _likelier_unit(spans, text)):
        other = _quote(_locate(spans, text, rival), text)
        raise DataError(
            f"{place}: the unit of the offsets is in doubt. doccano counts UTF-16 units, which "
            f"gives {_quote(located, text)}, but {rival} give {other}. "
            f"Name the unit, utf-16 or {rival}, with {flag('offsets')}."
        )
    if located is None:
        raise DataError(
            f"{place}: counted in {unit or 'utf-16'}, a span ends outside the text or inside a "
            f"character. Check that the spans belong to this text, or name their unit with "
            f"{flag('offsets')}."
        )
    if unit is None and located != spans:
        losses.add("documents with offsets converted from UTF-16 units (see --offsets)")
    return Entry(place, Document(id, text, located, extra=extra))


def to_record(document: Document, losses: Losses) -> dict[str, Any]:
    borders = _borders(document.text, "utf-16")
    spans = [replace(s, start=borders[s.start], end=borders[s.end]) for s in document.spans]
    record: dict[str, Any] = {
        "id": document.id,
        "text": document.text,
        "label": [[span.start, span.end, span.label] for span in spans],
    }
    if _likelier_unit(spans, document.text):
        record[_UNIT_FIELD] = "utf-16"  # doccano keeps unknown fields, and exports them again.
    losses.add_jsonl_only_fields(document, "extra")
    extra = dict(document.extra)
    for field in ("entities", "labels"):
        if holds_spans(extra.get(field)):
            del extra[field]
            losses.add(f"field {field!r} left out, as it would be read as spans")
    return with_extra(record, extra, losses)


def _in_our_names(item: object) -> object:
    if not isinstance(item, dict):
        return item
    return {_OUR_NAMES.get(name, name): value for name, value in item.items() if name != "id"}


def _borders(text: str, unit: Offsets) -> Sequence[int]:
    """Give each code point's UTF-16 offset, or each grapheme's code point offset, and the end."""
    if unit == "code-points" or (text.isascii() and "\r\n" not in text):
        return range(len(text) + 1)
    if unit == "utf-16":
        return list(accumulate((1 + (character > "\uffff") for character in text), initial=0))
    import regex  # Slow to import, and seldom needed.

    return list(accumulate(map(len, regex.findall(r"\X", text)), initial=0))


def _locate(spans: Sequence[Span], text: str, unit: Offsets) -> tuple[Span, ...] | None:
    """Convert spans to code points, or return None if they cannot be in this unit."""
    borders = _borders(text, unit) if spans else ()

    def convert(offset: int) -> int | None:
        if unit != "utf-16":
            return borders[offset] if offset < len(borders) else None
        index = bisect_left(borders, offset)
        return index if index < len(borders) and borders[index] == offset else None

    located = []
    for span in spans:
        start, end = convert(span.start), convert(span.end)
        if start is None or end is None:
            return None
        located.append(replace(span, start=start, end=end))
    return tuple(located)


def _likelier_unit(spans: Sequence[Span], text: str) -> Offsets | None:
    """Find a unit in which fewer borders are out of place than in UTF-16.

    A project can be set to count graphemes, and imported spans keep the offsets they came with.
    """
    usual = _misplaced_borders(_locate(spans, text, "utf-16"), text)
    rivals: tuple[Offsets, ...] = ("code-points", "graphemes") if usual else ()
    counts = {unit: _misplaced_borders(_locate(spans, text, unit), text) for unit in rivals}
    return min(
        (unit for unit in rivals if counts[unit] < usual), key=counts.__getitem__, default=None
    )


def _misplaced_borders(spans: Sequence[Span] | None, text: str) -> float:
    def cuts_word(offset: int) -> bool:
        # Only scripts with capitals are sure to put spaces between words.
        pair = text[offset - 1 : offset + 1] if offset else ""
        return len(pair) == 2 and all(c.isupper() or c.islower() or c.isdigit() for c in pair)

    if spans is None:
        return float("inf")
    return sum(
        (cuts_word(span.start) or text[span.start].isspace())
        + (cuts_word(span.end) or text[span.end - 1].isspace())
        for span in spans
    )


def _quote(spans: Sequence[Span] | None, text: str) -> str:
    if spans is None:
        return "a span outside the text or inside a character"
    return ", ".join(repr(text[span.start : span.end][:40]) for span in spans[-3:])
