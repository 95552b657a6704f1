"""Cutting a CoNLL file into documents, sentences, rows and cells."""

import re
from collections import Counter
from itertools import islice
from typing import NamedTuple

from standoff.errors import DataError
from standoff.formats.source import numbered_lines
from standoff.tags import OUTSIDE, has_prefix

DOCUMENT_START = "-DOCSTART-"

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


def resembles_columns(content: str) -> bool:
    """Tell rows of a word and a tag from prose, by the first lines."""
    lines = (line for _, line in numbered_lines(content[:100_000]) if not line.startswith("#"))
    rows = list(islice(filter(None, map(_tab_or_space_cells, lines)), 500))
    if len(rows) < 2:
        return False
    width = _commonest_width(rows)
    if sum(len(row) > 1 and is_tag(row[-1]) for row in rows) > len(rows) / 2:
        return True
    regular = [row for row in rows if len(row) == width > 1]
    if len(regular) <= 0.8 * len(rows):
        return False
    if width == 10 and sum(row[0].isdigit() for row in regular) > len(regular) / 2:
        return True  # CoNLL-U, which the reader explains.
    if any(all(map(is_tag, column)) for column in zip(*regular, strict=True)):
        return True
    # Tags without prefixes give themselves away by the O between them.
    return sum(row[-1] == OUTSIDE for row in regular) > 0.1 * len(rows)


def split(content: str, name: str) -> list[list[Sentence]]:
    """Return each document's sentences, all rows of one width and starting with the word.

    Without ``-DOCSTART-`` lines, each sentence is a document.
    """
    lines = [(number, line.strip(" \t")) for number, line in numbered_lines(content)]
    filled = [line for _, line in lines if line.strip() and not line.startswith(DOCUMENT_START)]
    certain = [line for line in filled if not line.startswith("#")] or filled
    tabbed = sum("\t" in line for line in certain) > len(certain) / 2
    cells_of = {line: _cells(line, tabbed) for line in set(filled)}  # Most lines recur.
    width = _commonest_width([cells_of[line] for line in certain])
    last_cells = {cells_of[line][-1] for line in certain}

    documents: list[list[Sentence]] = [[]]
    sentence: Sentence = []
    for number, line in lines:
        if not line.strip() or line.startswith(DOCUMENT_START):
            sentence = []
            if line.strip():
                documents.append([])
            continue
        cells = cells_of[line]
        ends_in_tag = cells[-1] in last_cells or is_tag(cells[-1])
        if line.startswith("#") and _is_comment(line, cells, width, ends_in_tag, bool(sentence)):
            continue
        if len(cells) != width:
            raise DataError(
                f"{name}:{number}: {line[:80]!r} has {len(cells)} of the {width} columns that "
                f"most rows have, separated by {'tabs' if tabbed else 'spaces'}. Give every row "
                "the same columns; a word may contain a space only between tabs."
            )
        if documents == [[]] and _is_header(cells):
            continue
        if not sentence:
            documents[-1].append(sentence)
        sentence.append(Row(number, cells))

    _put_words_first([sentence for document in documents for sentence in document], name)
    if len(documents) == 1:
        return [[sentence] for sentence in documents[0]]
    return [document for document in documents if document]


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


def _put_words_first(sentences: list[Sentence], name: str) -> None:
    """Drop a column of word numbers, and turn rows round that have the tag before the word."""
    rows = [row.cells for sentence in sentences for row in sentence]
    if not rows:
        return
    if len(rows[0]) == 10 and all(re.fullmatch(r"\d+([-.]\d+)?", cells[0]) for cells in rows):
        raise DataError(
            f"{name}: this is CoNLL-U, whose last column holds no tags. "
            "Rewrite it as two columns: each word and its tag."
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
        kept = slice(1, None)
    elif all(is_tag(cells[0]) for cells in rows) and not all(is_tag(cells[-1]) for cells in rows):
        kept = slice(None, None, -1)
    else:
        return
    for sentence in sentences:
        sentence[:] = [Row(row.line, row.cells[kept]) for row in sentence]
