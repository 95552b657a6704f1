"""How often a span's phrase occurs elsewhere in its document's text."""

from bisect import bisect_left, bisect_right
from collections import defaultdict

from postprocess.keys import repetition_key
from standoff.document import Range
from standoff.words import find_words


class Recurrences:
    """An index of a text by its content words' stems, which the repetition rule compares too."""

    def __init__(self, text: str) -> None:
        self._stems: list[str] = []
        self._words: list[Range] = []
        self._places: defaultdict[str, list[int]] = defaultdict(list)
        self._found: dict[tuple[str, ...], list[int]] = {}
        for start, end in find_words(text, 0, len(text), treebank=False):
            for stem in repetition_key(text[start:end]).split():
                self._places[stem].append(len(self._stems))
                self._stems.append(stem)
                self._words.append((start, end))

    def count(self, start: int, end: int) -> tuple[int, int]:
        """Count the occurrences wholly before the span, and those wholly after it."""
        first = bisect_right(self._words, start, key=lambda word: word[1])
        stop = bisect_left(self._words, end, key=lambda word: word[0])
        if first >= stop:
            return 0, 0
        starts = self._starts(self._stems[first:stop])
        return bisect_right(starts, first - (stop - first)), len(starts) - bisect_left(starts, stop)

    def _starts(self, phrase: list[str]) -> list[int]:
        if (key := tuple(phrase)) not in self._found:
            rarest = min(range(len(phrase)), key=lambda at: len(self._places[phrase[at]]))
            starts = (place - rarest for place in self._places[phrase[rarest]] if place >= rarest)
            self._found[key] = [at for at in starts if self._stems[at : at + len(phrase)] == phrase]
        return self._found[key]
