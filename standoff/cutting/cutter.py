"""How one model cuts text."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any, Self

from standoff.cutting.marks import WordBorders, move_borders
from standoff.cutting.stops import SentenceEnds
from standoff.cutting.unit import Unit
from standoff.document import Document, Range
from standoff.segmentation import group_words, segment, words_by_sentence, words_within
from standoff.sentences import find_line_ends, find_other_full_stops, find_paragraph_ends
from standoff.spans import merge_overlapping

# In words. These bound the memory of one batch. A piece for training grows to hold a long span.
_LONGEST_PIECE = 20_000
_LONGEST_TRAINING_PIECE = 2048
_TRAINING_SENTENCE = 512
_TRAINING_PASSAGE = 192


@dataclass(frozen=True)
class Cutter:
    """What a model reads at a time, and what its corpus taught it about sentences and words.

    Attributes:
        unit: No span that the model finds crosses the border of one.
        sentences: With None, the fixed rules for English apply.
        words: Likewise.
    """

    unit: Unit = "sentence"
    sentences: SentenceEnds | None = None
    words: WordBorders | None = None

    @classmethod
    def from_json(cls, saved: Mapping[str, Any]) -> Self:
        """Read what `dataclasses.asdict` wrote."""
        sentences, words = saved["sentences"], saved["words"]
        return cls(
            saved["unit"], sentences and SentenceEnds(**sentences), words and WordBorders(**words)
        )

    def segment(
        self, document: Document, *, line_breaks_end_sentences: bool, treebank: bool = False
    ) -> Document:
        """Give a document its words and sentences, as `standoff.segmentation.segment` does."""
        if self.sentences is None or self.words is None:
            by_line = line_breaks_end_sentences or self.unit == "line"
            return segment(document, line_breaks_end_sentences=by_line, treebank=treebank)
        text, sentences = document.text, document.sentences
        if document.words is not None and sentences is not None and not self.words.by_character:
            return document
        ends: list[int] = []
        shortening: list[int] = []
        if document.words is None or sentences is None:
            ends, shortening = self.sentences.find(text)
        words: Sequence[Range]
        if document.words is None:
            words = words_within(text, sentences, treebank=treebank, adjust=self.words.adjust)
            if self.words.keeps_full_stops:
                words = move_borders(words, set(shortening), set())
        else:
            words = self.words.recut(text, document.words)
        if sentences is None:
            if line_breaks_end_sentences:
                ends = find_line_ends(text)
            else:
                lines = find_line_ends(text) if self.unit == "line" else find_paragraph_ends(text)
                ends = sorted(ends + lines + find_other_full_stops(text))
            sentences = tuple((group[0][0], group[-1][1]) for group in group_words(words, ends))
        return document.with_cuts(tuple(words), sentences)

    def units(self, document: Document) -> list[Sequence[Range]]:
        """Group a segmented document's words by unit. A sentence that it came with stays whole."""
        if self.unit == "sentence":
            return words_by_sentence(document)
        find = {"line": find_line_ends, "paragraph": find_paragraph_ends}.get(self.unit)
        sentences = document.sentences or ()
        starts = [start for start, _ in sentences]
        ends = [
            end
            for end in (find(document.text) if find else ())
            if not (at := bisect_left(starts, end)) or sentences[at - 1][1] <= end
        ]
        return group_words(document.words or (), ends)

    def with_units_as_sentences(self, document: Document) -> Document:
        """Return a segmented document whose sentences are its units."""
        if self.unit == "sentence":
            return document
        ranges = tuple((words[0][0], words[-1][1]) for words in self.units(document))
        return replace(document, sentences=ranges)

    def pieces(self, document: Document, *, is_training: bool) -> list[Sequence[Range]]:
        """Return the units, with those that are too long for one example divided.

        They are divided between sentences where that is possible and, for training, outside spans.
        """
        longest = _LONGEST_PIECE
        if is_training:
            longest = _TRAINING_SENTENCE if self.unit == "sentence" else _TRAINING_PASSAGE
        units = self.units(document)
        if all(len(unit) <= longest for unit in units):
            return units
        spans = merge_overlapping((s.start, s.end) for s in document.spans) if is_training else []
        starts = {start for start, _ in document.sentences or ()}
        return [piece for unit in units for piece in _divide(unit, longest, starts, spans)]


def _divide(
    words: Sequence[Range], longest: int, sentence_starts: set[int], spans: Sequence[Range]
) -> Iterator[Sequence[Range]]:
    span_ends = [end for _, end in spans]

    def is_free(at: int) -> bool:
        """Whether no span runs from the word before this one into it."""
        if at == len(words):
            return True
        span = bisect_right(span_ends, words[at][0])
        return span == len(spans) or spans[span][0] >= words[at - 1][1]

    first = 0
    while len(words) - first > longest:
        free = [at for at in range(first + longest, first, -1) if is_free(at)]
        further = range(first + longest, min(len(words), first + _LONGEST_TRAINING_PIECE) + 1)
        choices = chain(
            (at for at in free if words[at][0] in sentence_starts),
            free,
            filter(is_free, further),
            [first + longest],
        )
        stop = next(choices)
        yield words[first:stop]
        first = stop
    if first < len(words):
        yield words[first:]
