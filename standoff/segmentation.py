"""Give a document the words and sentences that its file did not."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import chain, groupby, pairwise

from standoff.document import Document, Range
from standoff.sentences import find_line_ends, find_sentence_ends
from standoff.words import find_words, trim

__all__ = ["segment", "trim", "words_by_sentence"]


def segment(
    document: Document, *, line_breaks_end_sentences: bool, treebank: bool = False
) -> Document:
    """Fill in whichever of a document's words and sentences is None.

    New words never cross a given sentence's border, and new sentences never cut a given word.
    Spans play no part, so a text is cut alike for training and for prediction.

    Args:
        document: What it already has is kept as it is.
        line_breaks_end_sentences: Each line is exactly one sentence. Otherwise the text is prose,
            where a line break is a space and a blank line ends a sentence.
        treebank: Cut words as the Penn Treebank does, where "X-ray", "AT&T" and "Corp." are
            one word each. Otherwise their marks are words of their own.
    """
    text, words, sentences = document.text, document.words, document.sentences
    if words is None:
        words = tuple(
            word
            for start, end in pairwise([0, *_borders(sentences or ()), len(text)])
            for word in find_words(text, start, end, treebank=treebank)
        )
    if sentences is None:
        ends = find_line_ends(text) if line_breaks_end_sentences else find_sentence_ends(text)
        sentences = tuple((group[0][0], group[-1][1]) for group in _group(words, ends))
    return replace(document, words=words, sentences=sentences)


def words_by_sentence(document: Document) -> list[Sequence[Range]]:
    """Group a segmented document's words by the sentence in which each starts.

    No group is empty, and a run of words that no sentence covers is a group of its own.
    """
    if document.words is None or document.sentences is None:
        raise ValueError(f"Document {document.id!r} is not segmented. Call segment() on it first.")
    return _group(document.words, _borders(document.sentences))


def _borders(ranges: Iterable[Range]) -> list[int]:
    return sorted(chain.from_iterable(ranges))


def _group(words: Iterable[Range], borders: Sequence[int]) -> list[Sequence[Range]]:
    groups = groupby(words, key=lambda word: bisect_right(borders, word[0]))
    return [tuple(group) for _, group in groups]
