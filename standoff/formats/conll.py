"""CoNLL columns: a word a line, with its tag in the last column."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from standoff.document import UNTYPED, Document, Span
from standoff.errors import DataError
from standoff.formats import columns
from standoff.formats.columns import Row, Sentence
from standoff.tags import OUTSIDE, decode_tags, has_prefix


def parse(content: str, name: str) -> list[Document]:
    return _documents(columns.split(content, name), -1, name)


def parse_gold_and_predicted(content: str, name: str) -> tuple[list[Document], list[Document]]:
    """Read conlleval's input, whose last two columns are the gold and the predicted tag."""
    table = columns.split(content, name)
    rows = _rows(table)
    # A word, a part of speech and a chunk tag are also three columns.
    if not rows or len(rows[0].cells) < 3 or _has_tags(rows, -2) != _has_tags(rows, -1):
        raise DataError(
            f"{name}: to be scored alone, a file needs a word and two tags in each row, gold "
            "then predicted. Otherwise give two files: the gold and the predictions."
        )
    return _documents(table, -2, name), _documents(table, -1, name)


def _rows(table: Iterable[Sequence[Sentence]]) -> list[Row]:
    return [row for document in table for sentence in document for row in sentence]


def _has_tags(rows: Iterable[Row], column: int) -> bool:
    return any(columns.is_tag(row.cells[column]) for row in rows)


def _documents(table: Sequence[Sequence[Sentence]], column: int, name: str) -> list[Document]:
    tags = _standard_tags(_rows(table), column, name)
    documents = []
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
                for start, end, label in decode_tags([tags[row.cells[column]] for row in sentence])
            )
            first += len(sentence)
        documents.append(replace(document, spans=tuple(spans)))
    return documents


def _standard_tags(rows: Sequence[Row], column: int, name: str) -> Mapping[str, str]:
    """Map the file's spelling of each tag to the usual one, and refuse what is no tag."""
    cells = [row.cells[column] for row in rows]
    if not rows or len(rows[0].cells) == 1:  # Words alone, to predict on.
        return dict.fromkeys(cells, OUTSIDE)
    tags = {cell: _respell(cell) for cell in set(cells)}
    inside = set(tags.values()) - {OUTSIDE}
    if inside & set("BI") and inside <= set("BIESLU"):
        return {cell: tag if tag == OUTSIDE else f"{tag}-{UNTYPED}" for cell, tag in tags.items()}
    # Among B- and I- tags, a bare label is a slip such as 0 for O, never an IO tag.
    if any(has_prefix(tag) and tag[0] in "BI" for tag in inside):
        for row, cell in zip(rows, cells, strict=True):
            if not columns.is_tag(tags[cell]):
                raise DataError(
                    f"{name}:{row.line}: {cell!r} is not a tag like the file's others. Write the "
                    "letter O, or a prefix and a label such as B-PER. Start a comment with '# '."
                )
        return tags
    return {cell: OUTSIDE if tag == OUTSIDE else cell for cell, tag in tags.items()}


def _respell(cell: str) -> str:
    if re.fullmatch(r"(?i)[BIESLU][-_].+", cell):
        return f"{cell[0].upper()}-{cell[2:]}"
    return OUTSIDE if cell == "o" else cell
