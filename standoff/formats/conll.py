"""CoNLL columns: a word a line, with its tag in the last column."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Literal

from standoff.document import UNTYPED, Document, Span
from standoff.errors import DataError
from standoff.formats import columns
from standoff.formats.columns import Row, Sentence
from standoff.formats.losses import Losses
from standoff.formats.source import Source
from standoff.tags import OUTSIDE, decode_tags, has_prefix

_WORD_JOINED_TO_TAG = re.compile(r'.+[,;|/]"?(O|[BIESLU]-.+)"?')
_PREFIXES = frozenset("BIESLU")


def parse(source: Source, losses: Losses) -> Iterator[Document]:
    first_rows, table = columns.split(source, losses)
    return _documents(table, _TagColumn(first_rows, -1, source.name))


def parse_gold_and_predicted(
    source: Source, losses: Losses
) -> tuple[list[Document], list[Document]]:
    """Read conlleval's input, whose last two columns are the gold and the predicted tag."""
    table = list(columns.split(source, losses)[1])
    rows = [row for document in table for sentence in document for row in sentence]
    # A word, a part of speech and a chunk tag are also three columns.
    if not rows or len(rows[0].cells) < 3 or _has_tags(rows, -2) != _has_tags(rows, -1):
        raise DataError(
            f"{source.name}: to be scored alone, a file needs a word and two tags in each row, "
            "gold then predicted. Otherwise give two files: the gold and the predictions."
        )
    gold, predicted = (_documents(table, _TagColumn(rows, i, source.name)) for i in (-2, -1))
    return list(gold), list(predicted)


class _TagColumn:
    """Reads a column's tags in the style of its first ones, and refuses what is no such tag."""

    def __init__(self, first_rows: Sequence[Row], column: int, name: str) -> None:
        self._column, self._name = column, name
        self._known: dict[str, str] = {}
        self._style: Literal["prefixed", "untyped", "bare"] | None = None
        words = [row.cells[0] for row in first_rows if len(row.cells) == 1]
        self._words_alone = bool(words)
        if not words:
            self._choose_style(first_rows)
        elif all(map(_WORD_JOINED_TO_TAG.fullmatch, words)):
            raise DataError(
                f"{name}:{first_rows[0].line}: {words[0]!r} is one column. "
                "Separate words from their tags with a tab or spaces."
            )

    def read(self, sentence: Sentence) -> list[str]:
        if self._words_alone:
            return []
        if self._style is None:
            self._choose_style(sentence)
        return [self._known.get(row.cells[self._column]) or self._learn(row) for row in sentence]

    def _choose_style(self, rows: Sequence[Row]) -> None:
        cells = {row.cells[self._column] for row in rows}
        inside = set(map(_respell, cells)) - {OUTSIDE}
        if not inside:
            return
        # Among B- and I- tags, a bare label is a slip such as 0 for O, never an IO tag.
        if all(map(has_prefix, inside)) or any(cell.startswith(("B-", "I-")) for cell in cells):
            self._style = "prefixed"
        elif inside & set("BI") and inside <= _PREFIXES:
            self._style = "untyped"
        else:
            _check_bare_labels(rows, self._column, self._name)
            self._style = "bare"

    def _learn(self, row: Row) -> str:
        cell = row.cells[self._column]
        tag = _respell(cell)
        if self._style == "untyped" and tag in _PREFIXES:
            tag = f"{tag}-{UNTYPED}"
        elif self._style == "bare" and tag != OUTSIDE and not cell.startswith(("B-", "I-")):
            tag = f"I-{cell}"
        elif tag != OUTSIDE and not (self._style == "prefixed" and has_prefix(tag)):
            raise DataError(
                f"{self._name}:{row.line}: {cell!r} is not a tag like the file's others. Write "
                "the letter O, or a prefix and a label such as B-PER. Start a comment with '# '."
            )
        self._known[cell] = tag
        return tag


def _has_tags(rows: Iterable[Row], column: int) -> bool:
    return any(columns.is_tag(row.cells[column]) for row in rows)


def _documents(table: Iterable[Sequence[Sentence]], tags: _TagColumn) -> Iterator[Document]:
    for number, sentences in enumerate(table, start=1):
        document = Document.from_words(
            str(number), ([row.cells[0] for row in sentence] for sentence in sentences)
        )
        words = document.words or ()
        spans: list[Span] = []
        first = 0
        for sentence in sentences:
            spans.extend(
                Span(words[first + start][0], words[first + end - 1][1], label)
                for start, end, label in decode_tags(tags.read(sentence))
            )
            first += len(sentence)
        yield replace(document, spans=tuple(spans))


def _check_bare_labels(rows: Sequence[Row], column: int, name: str) -> None:
    """Keep a column of something else from passing for IO tags, which can be any word."""
    place, example = f"{name}:{rows[0].line}", rows[0].cells[column]
    for index, cells in enumerate(zip(*(row.cells for row in rows), strict=True)):
        if all(map(columns.is_tag, cells)) and any(map(has_prefix, cells)):
            raise DataError(
                f"{place}: the tags are in column {index + 1}, but are read from the last, "
                f"which holds {example!r}. Remove the columns after the tags."
            )
    if all(re.fullmatch(r'-?[0-9.]+|".+"', row.cells[column]) for row in rows):
        raise DataError(
            f"{place}: {example!r} is not a tag. Write tags by name and without quotation marks, "
            "such as O and B-PER."
        )


def _respell(cell: str) -> str:
    if re.fullmatch(r"(?i)[BIESLU][-_].+", cell):
        return f"{cell[0].upper()}-{cell[2:]}"
    return OUTSIDE if cell == "o" else cell
