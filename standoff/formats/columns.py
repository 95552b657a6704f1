"""Cutting a CoNLL file into documents, sentences, rows and cells."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import lru_cache, partial
from itertools import chain, islice
from typing import NamedTuple

from standoff.errors import DataError
from standoff.formats import limits
from standoff.formats.losses import Losses
from standoff.formats.source import Source, numbered_lines
from standoff.tags import OUTSIDE, has_prefix

DOCUMENT_START = "-DOCSTART-"

_SAMPLE_LINES = 20_000
_SAMPLE_CHARACTERS = 2_000_000
_TABS = re.compile(r" *\t[ \t]*")
_METADATA = re.compile(r"# ?[\w.-]+( id)? = ")
_WORD_HEADING = re.compile(r"(?i)words?|tokens?|text|form")
_TAG_HEADING = re.compile(r"(?i)((ner?|bio|iob2?|chunk)[-_ ]?)?(tags?|labels?)|ner|bio|iob2?")


class Row(NamedTuple):
    line: int
    cells: list[str]


Sentence = list[Row]


def is_tag(cell: str) -> bool:
    return cell == OUTSIDE or has_prefix(cell)


def resembles_treebank(content: str) -> bool:
    rows = _first_rows(content)
    return sum(map(_is_treebank_row, rows)) > len(rows) / 2


def resembles_columns(content: str) -> bool:
    """Tell rows of a word and a tag from prose, by the first lines."""
    rows = _first_rows(content)
    if len(rows) < 2:
        return False
    width = _commonest_width(rows)
    if sum(len(row) > 1 and is_tag(row[-1]) for row in rows) > len(rows) / 2:
        return True
    regular = [row for row in rows if len(row) == width > 1]
    if len(regular) <= 0.8 * len(rows):
        return False
    if any(all(map(is_tag, column)) for column in zip(*regular, strict=True)):
        return True
    # Tags without prefixes give themselves away by the O between them.
    return sum(row[-1] == OUTSIDE for row in regular) > 0.1 * len(rows)


def split(source: Source, losses: Losses) -> tuple[list[Row], Iterator[list[Sentence]]]:
    """Return the first rows, and each document's sentences as the file is read.

    All rows are of one width and start with the word, by the layout that the first lines show.
    Without ``-DOCSTART-`` lines, each sentence is a document.
    """
    lines = ((number, line.strip(" \t")) for number, line in source.numbered_lines())
    first_lines = []
    for numbered in lines:
        first_lines.append(numbered)
        if len(first_lines) == _SAMPLE_LINES or source.characters_read > _SAMPLE_CHARACTERS:
            break
    layout = _Layout([line for _, line in first_lines], source.name)
    sample = [sentence for sentence in layout.sentences(first_lines) if sentence]
    kept = _word_first(sample, source.name)

    def turn(sentence: Sentence) -> Sentence:
        return sentence if kept is None else [Row(row.line, row.cells[kept]) for row in sentence]

    grouped = any(line.startswith(DOCUMENT_START) for _, line in first_lines)
    sentences = map(turn, layout.sentences(chain(first_lines, lines)))
    first_rows = [row for sentence in sample for row in turn(sentence)]
    return first_rows, _documents(sentences, grouped, source.name, losses)


class _Layout:
    """How a file separates its cells, and how many it has to a row."""

    def __init__(self, lines: list[str], name: str) -> None:
        filled = [line for line in lines if line.strip() and not line.startswith(DOCUMENT_START)]
        certain = [line for line in filled if not line.startswith("#")] or filled
        self.name = name
        self.tabbed = sum("\t" in line for line in certain) > len(certain) / 2
        self.cells = lru_cache(_SAMPLE_LINES)(partial(_cells, tabbed=self.tabbed))  # Lines recur.
        self.width = _commonest_width([self.cells(line) for line in certain])
        self.last_cells = {self.cells(line)[-1] for line in certain}

    def sentences(self, lines: Iterable[tuple[int, str]]) -> Iterator[Sentence]:
        """Yield the sentences, and an empty one for each ``-DOCSTART-``."""
        sentence: Sentence = []
        length = 0
        at_top = True
        for number, line in lines:
            if not line.strip() or line.startswith(DOCUMENT_START):
                if sentence:
                    yield sentence
                sentence, length = [], 0
                if line.strip():
                    at_top = False
                    yield []
                continue
            cells = self.cells(line)
            if line.startswith("#"):
                tagged = cells[-1] in self.last_cells or is_tag(cells[-1])
                if _is_comment(line, cells, self.width, tagged, bool(sentence)):
                    continue
            if len(cells) != self.width:
                raise DataError(
                    f"{self.name}:{number}: {line[:80]!r} has {len(cells)} of the {self.width} "
                    "columns that most rows have, separated by "
                    f"{'tabs' if self.tabbed else 'spaces'}. Give every row the same columns; "
                    "a word may contain a space only between tabs."
                )
            if at_top and _is_header(cells):
                continue
            at_top = False
            sentence.append(Row(number, cells))
            length += len(cells[0]) + 1
            if length > limits.LONGEST_DOCUMENT:
                limits.check_document(length - 1, f"{self.name}:{number}")
        if sentence:
            yield sentence


def _documents(
    sentences: Iterable[Sentence], grouped: bool, name: str, losses: Losses
) -> Iterator[list[Sentence]]:
    document: list[Sentence] = []
    length = 0
    for count, sentence in enumerate(sentences):
        if sentence:
            document.append(sentence)
            length += sum(len(row.cells[0]) + 1 for row in sentence)
            limits.check_document(length - 1, f"{name}:{sentence[0].line}")
        elif not grouped:
            losses.add(f"sentences before a late first {DOCUMENT_START}, read as documents", count)
            grouped = True
        if document and not (grouped and sentence):
            yield document
            document, length = [], 0
    if document:
        yield document


def _first_rows(content: str) -> list[list[str]]:
    lines = (line for _, line in numbered_lines(content) if not line.startswith("#"))
    return list(islice(filter(None, map(_tab_or_space_cells, lines)), 500))


def _is_treebank_row(cells: list[str]) -> bool:
    numbered = len(cells) == 10 and re.fullmatch(r"\d+([-.]\d+)?", cells[0])
    return bool(numbered) and not is_tag(cells[-1]) and bool(re.fullmatch(r"\d+|_", cells[6]))


def _tab_or_space_cells(line: str) -> list[str]:
    return _cells(line.strip(), "\t" in line.strip()) if line.strip() else []


def _cells(line: str, tabbed: bool) -> list[str]:
    if tabbed and "\t" in line:
        return _TABS.split(line)
    # Only ASCII spaces separate: a no-break space may be a word, or part of one.
    spaced = [cell for cell in line.replace("\t", " ").split(" ") if cell]
    return spaced if not tabbed or is_tag(spaced[-1]) else [line]


def _commonest_width(rows: list[list[str]]) -> int:
    """In a tie take the wider, since a column goes missing more often than one is added."""
    counts = Counter(map(len, rows))
    return max(counts, key=lambda width: (counts[width], width), default=0)


def _is_comment(line: str, cells: list[str], width: int, tagged: bool, in_sentence: bool) -> bool:
    """Tell a comment from a row whose word is ``#`` or a hashtag."""
    if _METADATA.match(line) and not ("\t" in line and tagged):
        return True
    if in_sentence:
        return False
    if len(cells) == width:
        return not tagged and line.startswith("# ")
    lost_a_column = len(cells) < width and (is_tag(cells[-1]) or re.fullmatch(r"#\w+", cells[0]))
    return not lost_a_column


def _is_header(cells: list[str]) -> bool:
    return any(map(_WORD_HEADING.fullmatch, cells)) and any(map(_TAG_HEADING.fullmatch, cells))


def _word_first(sentences: list[Sentence], name: str) -> slice | None:
    """Choose the cells that drop a column of word numbers, or turn a tag and its word round."""
    rows = [row.cells for sentence in sentences for row in sentence]
    if not rows:
        return None
    if all(map(_is_treebank_row, rows)):
        raise DataError(
            f"{name}: this is CoNLL-U, whose last column holds no tags. Give its format as conllu."
        )
    numbered = len(rows[0]) > 2 and any(
        all(
            row.cells[0] == str(number)
            for sentence in sentences
            for number, row in enumerate(sentence, start=first)
        )
        for first in (0, 1)
    )
    if numbered and len(rows) > len(sentences):
        return slice(1, None)
    if all(is_tag(cells[0]) for cells in rows) and not all(is_tag(cells[-1]) for cells in rows):
        return slice(None, None, -1)
    return None
