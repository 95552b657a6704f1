"""CoNLL-U, read as one span for each word, labelled with its universal part of speech."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import NamedTuple

from standoff.document import Document, Range, Span
from standoff.errors import DataError
from standoff.formats import limits
from standoff.formats.entries import Entry
from standoff.formats.losses import Losses
from standoff.formats.source import Source

_COLUMNS = ("id", "form", "lemma", "upos", "xpos", "feats", "head", "deprel", "deps", "misc")
_NAMING = re.compile(r"#\s*(newdoc|sent_id)(?:\s+id)?\s*(?:=(.*))?")


class _Row(NamedTuple):
    """A word, or a token that stands for the words up to number ``last``."""

    number: int
    last: int | None
    form: str
    tag: str
    space_after: bool


@dataclass
class _Draft:
    """A document that is growing by a sentence at a time."""

    place: str
    id: str
    pieces: list[str] = field(default_factory=list)
    length: int = 0
    words: list[Range] = field(default_factory=list)
    sentences: list[Range] = field(default_factory=list)
    spans: list[Span] = field(default_factory=list)

    def add(self, rows: Sequence[_Row], losses: Losses) -> None:
        first = len(self.words)
        gap = "\n" if self.pieces else ""
        for row, space_after in _words(rows, losses):
            start = self.length + len(gap)
            self.length = start + len(row.form)
            self.pieces.append(gap + row.form)
            self.words.append((start, self.length))
            if row.tag != "_":
                self.spans.append(Span(start, self.length, row.tag))
            gap = " " if space_after else ""
        if len(self.words) > first:
            self.sentences.append((self.words[first][0], self.length))
        limits.check_document(self.length, self.place)

    def finish(self) -> Entry:
        words, sentences = tuple(self.words), tuple(self.sentences)
        document = Document(self.id, "".join(self.pieces), tuple(self.spans), words, sentences)
        return Entry(self.place, document)


def parse(source: Source, losses: Losses) -> Iterator[Entry]:
    draft: _Draft | None = None
    grouped = False
    for place, names, rows in _sentences(source, losses):
        grouped |= "newdoc" in names
        if draft is None or "newdoc" in names or not grouped:
            if draft and draft.words:
                yield draft.finish()
            draft = _Draft(place, names.get("newdoc" if grouped else "sent_id", ""))
        draft.add(rows, losses)
    if draft and draft.words:
        yield draft.finish()


def _sentences(source: Source, losses: Losses) -> Iterator[tuple[str, dict[str, str], list[_Row]]]:
    """Yield each sentence's place, the ids in its comments, and its rows."""
    names: dict[str, str] = {}
    rows: list[_Row] = []
    start, length = "", 0
    for number, padded in chain(source.numbered_lines(), [(0, "")]):
        line, place = padded.strip(" \t"), f"{source.name}:{number}"
        is_row = bool(line.strip()) and not line.startswith("#")
        row = _row(line, place, losses) if is_row else None
        # Joined files may lack the blank line between two sentences.
        restarts = row and row.number == 1 and rows and (len(rows) > 1 or not rows[0].last)
        if rows and (restarts or not line.strip()):
            yield start, names, rows
            names, rows, length = {}, [], 0
        if row:
            start = start if rows else place
            rows.append(row)
            length += len(row.form)
            limits.check_document(length, start)
        elif match := _NAMING.fullmatch(line):
            if rows:
                yield start, names, rows
                names, rows, length = {}, [], 0
            names[match[1]] = (match[2] or "").strip()


def _row(line: str, place: str, losses: Losses) -> _Row | None:
    from conllu.exceptions import ParseException
    from conllu.parser import parse_id_value, parse_line

    problem = f"{place}: {line[:80]!r} is not a row of CoNLL-U"
    remedy = "Give each word ten columns separated by tabs, with _ in those that are empty."
    try:
        # The columns that are not read are left as text, so that a slip in them does no harm.
        cells = parse_line(
            line if "\t" in line else "\t".join(line.split()),
            (*_COLUMNS, "surplus"),
            {"id": lambda cells, index: parse_id_value(cells[index].strip())},
        )
    except ParseException:
        raise DataError(f"{problem}. {remedy}") from None
    if len(cells) != len(_COLUMNS):
        raise DataError(f"{problem}: it has too few or too many columns. {remedy}")
    id, form, tag = cells["id"], cells["form"].strip(" "), cells["upos"].strip()
    if id is None or not form or not tag:
        raise DataError(f"{problem}: its number, word or tag is empty. {remedy}")
    number, kind, last = id if isinstance(id, tuple) else (id, None, None)
    if kind == ".":
        losses.add("empty nodes left out")
        return None
    return _Row(number, last, form, tag, "SpaceAfter=No" not in cells["misc"].strip().split("|"))


def _words(rows: Sequence[_Row], losses: Losses) -> Iterator[tuple[_Row, bool]]:
    """Yield each word and whether a space follows it."""
    token: _Row | None = None
    spelled_out = False
    for index, row in enumerate(rows):
        if row.last:
            parts = rows[index + 1 : index + 2 + row.last - row.number]
            # "don't" is "do" and "n't", but "du" has no characters to give to "de" and "le".
            token, spelled_out = row, "".join(part.form for part in parts) != row.form
            losses.add("multiword tokens replaced with their words", spelled_out)
        elif token and token.last and row.number <= token.last:
            yield row, token.space_after if row.number == token.last else spelled_out
        else:
            yield row, row.space_after
