"""CoNLL columns: a word a line, with its tag in the last column."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from standoff.document import UNTYPED, Document, Span
from standoff.errors import DataError
from standoff.formats import columns
from standoff.formats.columns import Row, Sentence
from standoff.tags import OUTSIDE, decode_tags, has_prefix

_WORD_JOINED_TO_TAG = re.compile(r'.+[,;|/]"?(O|[BIESLU]-.+)"?')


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
    cells = {row.cells[column] for row in rows}
    if not rows or len(rows[0].cells) == 1:  # Words alone, to predict on.
        if cells and all(_WORD_JOINED_TO_TAG.fullmatch(cell) for cell in cells):
            raise DataError(
                f"{name}:{rows[0].line}: {rows[0].cells[0]!r} is one column. "
                "Separate words from their tags with a tab or spaces."
            )
        return dict.fromkeys(cells, OUTSIDE)

    tags = {cell: _respell(cell) for cell in cells}
    inside = set(tags.values()) - {OUTSIDE}
    if all(map(has_prefix, inside)):
        return tags
    if inside & set("BI") and inside <= set("BIESLU"):
        return {cell: tag if tag == OUTSIDE else f"{tag}-{UNTYPED}" for cell, tag in tags.items()}
    # Among B- and I- tags, a bare label is a slip such as 0 for O, never an IO tag.
    if any(cell.startswith(("B-", "I-")) for cell in cells):
        row = next(row for row in rows if not columns.is_tag(tags[row.cells[column]]))
        raise DataError(
            f"{name}:{row.line}: {row.cells[column]!r} is not a tag like the file's others. Write "
            "the letter O, or a prefix and a label such as B-PER. Start a comment with '# '."
        )
    _check_bare_labels(rows, column, name)
    return {cell: OUTSIDE if tag == OUTSIDE else f"I-{cell}" for cell, tag in tags.items()}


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
