"""JSON records, read and written one at a time, whichever tool's fields they have."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from standoff.errors import DataError
from standoff.formats import limits
from standoff.formats.losses import Losses
from standoff.formats.source import Source

EXAMPLE = '{"text": "Prices rose.", "spans": [{"start": 0, "end": 6, "label": "NP"}]}'

_NOT_BLANK = re.compile(r"[^\s\ufeff]")
# Lone surrogates cannot be UTF-8, and many readers would take the rest for line ends.
_NEEDS_ESCAPE = re.compile("[\x85\u2028\u2029\ud800-\udfff]")
_LONGEST_TOKEN = len(r"\ud83d\ude00")


class Record(NamedTuple):
    place: str
    fields: dict[str, Any]


def parse(source: Source) -> Iterator[Record]:
    """Yield records that are on lines, indented, or in arrays of any length."""
    scanner = _Scanner(source)
    while start := scanner.peek():
        if start != "[":
            yield scanner.record(scanner.place)
            continue
        scanner.skip()
        number = 0
        while (following := scanner.peek()) != "]":
            if number:
                if following != ",":
                    raise DataError(
                        f"{scanner.place}: not valid JSON: expected ',' or ']' after item "
                        f"{number}. If the file was cut short, export it again."
                    )
                scanner.skip()
                scanner.peek()
            number += 1
            yield scanner.record(f"{scanner.place}, item {number}")
        scanner.skip()


def render(value: object) -> str:
    """Write JSON on one line. Parquet's dates and decimals become strings."""
    line = json.dumps(value, ensure_ascii=False, default=str)
    return _NEEDS_ESCAPE.sub(lambda match: f"\\u{ord(match[0]):04x}", line)


def with_extra(fields: dict[str, Any], extra: Mapping[str, Any], losses: Losses) -> dict[str, Any]:
    """Add a document's unknown fields to those that a format defines."""
    for name in extra:
        losses.add(f"field {name!r} left out, as the format uses that name", name in fields)
    return fields | {name: value for name, value in extra.items() if name not in fields}


def take_id(fields: dict[str, Any], place: str) -> str:
    """Remove and return a record's id, which is empty if it has none."""
    id = fields.pop("id", None)
    return "" if id in (None, "") else as_name(id, "id", place)


def as_name(value: object, field: str, place: str) -> str:
    if type(value) not in (str, int, float) or not str(value).strip():
        raise DataError(f'{place}: "{field}" is {show(value)}, but must be a name or a number.')
    # pandas writes 6.0 for 6 in a column with gaps.
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def are_strings(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(item, str) for item in value)


def show(value: object) -> str:
    shown = json.dumps(value, default=str)
    return shown if len(shown) <= 80 else shown[:77] + "..."


class _Scanner:
    """A window on a file, which grows until it holds the next record."""

    def __init__(self, source: Source) -> None:
        self._name = source.name
        self._chunks = source.chunks()
        self._decoder = json.JSONDecoder()
        self._window = ""
        self._at = 0
        self._line = 1

    @property
    def place(self) -> str:
        return f"{self._name}:{self._line}"

    def peek(self) -> str:
        """Move to the next character that is not blank and return it, or nothing at the end."""
        while not (match := _NOT_BLANK.search(self._window, self._at)):
            self._move(len(self._window))
            if not self._grow():
                return ""
        self._move(match.start())
        return match[0]

    def skip(self) -> None:
        self._at += 1

    def record(self, place: str) -> Record:
        while True:
            try:
                value, end = self._decoder.raw_decode(self._window, self._at)
                break
            except json.JSONDecodeError as error:
                near_end = error.pos >= len(self._window) - _LONGEST_TOKEN
                line = self._line + self._window.count("\n", self._at, error.pos)
                near = self._window[max(self._at, error.pos - 20) : error.pos + 20]
                limits.check_line(len(self._window) - self._at, place)
                if not ((near_end or error.msg.startswith("Unterminated")) and self._grow()):
                    raise DataError(
                        f"{place}: not valid JSON ({error.msg.removesuffix(' at')} at line {line}, "
                        f"near {near!r}). Write one record a line, like {EXAMPLE}."
                    ) from None
            except (RecursionError, ValueError) as error:
                raise DataError(f"{place}: this JSON cannot be read: {error}.") from None
        limits.check_line(end - self._at, place)
        self._move(end)
        if not isinstance(value, dict):
            raise DataError(f"{place}: expected an object such as {EXAMPLE}.")
        return Record(place, value)

    def _move(self, to: int) -> None:
        self._line += self._window.count("\n", self._at, to)
        self._at = to

    def _grow(self) -> bool:
        """Double what is unread, so that parsing a long record again stays linear in all."""
        pieces = [self._window[self._at :]]
        wanted = min(len(pieces[0]), limits.LONGEST_LINE - len(pieces[0]))
        added = 0
        for chunk in self._chunks:
            pieces.append(re.sub(r"\r\n?", "\n", chunk))
            added += len(chunk)
            if added > wanted:
                break
        self._window, self._at = "".join(pieces), 0
        return added > 0
