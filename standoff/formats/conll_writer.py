"""Writing CoNLL columns, which hold only flat spans of whole words within a sentence."""

import json
import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from tempfile import TemporaryFile

from standoff.document import Document, Range
from standoff.formats.columns import DOCUMENT_START
from standoff.formats.losses import Losses
from standoff.segmentation import segment, words_by_sentence
from standoff.tags import Chunk, encode_tags


def render(documents: Iterable[Document], losses: Losses) -> Iterator[str]:
    """Write a word and its BIO tag a line, with ``-DOCSTART-`` where sentences need grouping."""
    grouped = False
    position = 0
    # Whether the first document needs a heading can depend on the last, so all wait on disk.
    with TemporaryFile("w+", encoding="ascii") as waiting:
        for document in documents:
            losses.add_jsonl_only_fields(document, "words")
            if sentences := _render_sentences(document, losses):
                position += 1
                grouped |= len(sentences) > 1
                losses.add("ids replaced with positions", document.id != str(position))
                print(json.dumps(losses.make_encodable("".join(sentences))), file=waiting)
            else:
                losses.add("documents with no words left out")
        waiting.seek(0)
        heading = f"{DOCUMENT_START}\tO\n\n" if grouped else ""
        for line in waiting:
            yield heading + json.loads(line)


def _render_sentences(document: Document, losses: Losses) -> list[str]:
    sentences = []
    for sentence in words_by_sentence(segment(document, line_breaks_end_sentences=True)):
        visible = [word for word in sentence if _cell(document.text[slice(*word)])]
        losses.add("blank words left out", len(sentence) - len(visible))
        if visible:
            sentences.append(visible)
    words = [word for sentence in sentences for word in sentence]
    tags = encode_tags(_flat_chunks(document, words, losses), len(words), "BIO")

    rendered, texts = [], []
    first = 0
    for sentence in sentences:
        if tags[first].startswith("I-"):
            losses.add("cuts made in spans that cross sentences")
            tags[first] = "B" + tags[first][1:]
        cells = [_cell(document.text[start:end]) for start, end in sentence]
        rows = zip(cells, tags[first : first + len(cells)], strict=True)
        rendered.append("".join(f"{word}\t{_cell(tag)}\n" for word, tag in rows) + "\n")
        texts.append(" ".join(cells))
        first += len(cells)
    losses.add("texts whose spacing is not kept", bool(texts) and "\n".join(texts) != document.text)
    return rendered


def _flat_chunks(document: Document, words: Sequence[Range], losses: Losses) -> list[Chunk]:
    """Move spans to word borders and, of those that overlap, keep the longest."""
    starts, ends = [start for start, _ in words], [end for _, end in words]
    taken = [False] * len(words)
    chunks = []
    for span in sorted(document.spans, key=lambda span: span.start - span.end):
        start, end = bisect_right(ends, span.start), bisect_left(starts, span.end)
        if start >= end:
            losses.add("spans with no word left out")
        elif any(taken[start:end]):
            losses.add("spans left out for overlapping one at least as long")
        else:
            moved = (starts[start], ends[end - 1]) != (span.start, span.end)
            losses.add("spans moved to word borders", moved)
            taken[start:end] = [True] * (end - start)
            chunks.append(Chunk(start, end, span.label))
    return chunks


def _cell(text: str) -> str:
    return re.sub(r"[\t\r\n]", " ", text).strip(" ")
