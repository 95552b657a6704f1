"""Drawing the text that a teacher labels from a pool of any size."""

import hashlib
import heapq
import logging
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby

import numpy as np

from datamodules.splits import Splits
from spanwright.suggesting.texts import letters, passages, share_within
from standoff import Document
from standoff.document import Range
from standoff.errors import DataError
from standoff.segmentation import words_by_sentence

logger = logging.getLogger(__name__)

Segment = Callable[[Document], Document]

# With this much of its text in known passages, a sentence is a copy, however it was cut.
_KNOWN_SHARE = 0.6
# A longer document is drawn from in parts, so that one book does not crowd out the rest.
_LONGEST_PART = 20_000

_HELD_OUT = "in the validation or test data"
_ANNOTATED = "in the training data"


class KnownText:
    """Recognises the sentences of some documents, with any spacing, case and punctuation."""

    def __init__(self, documents: Sequence[Document], segment: Segment) -> None:
        self._sentences = {
            letters(document.text[start:end])
            for document in documents
            for cut in (document, segment(document.with_cuts(None, None)))
            for start, end in cut.sentences or ()
        }
        self._passages = np.sort(passages("".join(letters(d.text) for d in documents).encode()))

    def __contains__(self, sentence: str) -> bool:
        own = letters(sentence)
        return own in self._sentences or share_within(own.encode(), self._passages) >= _KNOWN_SHARE


def draw(
    pool: Iterable[Document], characters: int, splits: Splits, segment: Segment, name: str
) -> list[Document]:
    """Return a random sample of about that many characters, with words and sentences.

    Texts are ranked by a hash, so the sample does not depend on their order, a repeated text is
    taken once, and only the best so far are kept in memory. Sentences of the splits are left out.

    Args:
        name: The pool's, for messages.
    """
    known = {
        _HELD_OUT: KnownText([*splits.val, *splits.test], segment),
        _ANNOTATED: KnownText(splits.train, segment),
    }
    left_out: Counter[str] = Counter()
    # The first in the heap ranks last, and is the next to give way.
    heap: list[tuple[int, list[Document]]] = []
    ranks: set[int] = set()
    drawn = read = 0
    for document in (part for whole in pool for part in _parts(whole, segment)):
        read += len(document.text)
        rank = _rank(document.text)
        if rank in ranks or (drawn >= characters and rank < heap[0][0]):
            continue
        if usable := list(_without_known(segment(document), known, left_out)):
            heapq.heappush(heap, (rank, usable))
            ranks.add(rank)
            drawn += _size(usable)
        while heap and drawn - _size(heap[0][1]) >= characters:
            rank, dropped = heapq.heappop(heap)
            ranks.remove(rank)
            drawn -= _size(dropped)

    counts = [f"{count:,} sentence(s) that are {where}" for where, count in left_out.items()]
    if not heap:
        reason = f"It has only {' and '.join(counts)}." if counts else "It has no words."
        raise DataError(f"{name}: there is no text for a teacher to label. {reason}")
    if counts:
        logger.warning("Of the unlabelled text drawn, left out %s.", " and ".join(counts))
    logger.info("Drew %s of the %s characters of %s.", f"{drawn:,}", f"{read:,}", name)
    sample = [document for _, own in sorted(heap, reverse=True) for document in own]
    return [document.with_id(str(number)) for number, document in enumerate(sample, start=1)]


def _rank(text: str) -> int:
    digest = hashlib.blake2b(text.encode("utf-8", "surrogatepass"), digest_size=8).digest()
    return int.from_bytes(digest, "big")


def _size(documents: Sequence[Document]) -> int:
    return sum(len(document.text) for document in documents)


def _parts(document: Document, segment: Segment) -> Iterator[Document]:
    """Yield the document or, if it is long, runs of its sentences."""
    if len(document.text) <= _LONGEST_PART:
        yield document
        return
    sentences = words_by_sentence(segment(document))
    for _, run in groupby(sentences, key=lambda words: words[0][0] // _LONGEST_PART):
        yield _excerpt(document, list(run))


def _without_known(
    document: Document, known: dict[str, KnownText], left_out: Counter[str]
) -> Iterator[Document]:
    """Yield the runs of a segmented document's sentences that are new, and count the others."""

    def where(words: Sequence[Range]) -> str | None:
        sentence = document.text[words[0][0] : words[-1][1]]
        return next((place for place, text in known.items() if sentence in text), None)

    for place, run in groupby(words_by_sentence(document), key=where):
        sentences = list(run)
        if place:
            left_out[place] += len(sentences)
        else:
            yield _excerpt(document, sentences)


def _excerpt(document: Document, sentences: Sequence[Sequence[Range]]) -> Document:
    """Make a document of some consecutive sentences, with nothing but their text and words."""
    offset = sentences[0][0][0]
    return Document(
        document.id,
        document.text[offset : sentences[-1][-1][1]],
        words=tuple((start - offset, end - offset) for words in sentences for start, end in words),
        sentences=tuple((words[0][0] - offset, words[-1][1] - offset) for words in sentences),
    )
