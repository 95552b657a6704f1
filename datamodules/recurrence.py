"""How often a span's phrase occurs elsewhere in its document's text."""

from bisect import bisect_left, bisect_right
from itertools import accumulate

import regex

from postprocess.keys import repetition_key

# Cut at apostrophes, the halves of "isn't" are stop words, as they are for the repetition rule.
_WORD = regex.compile(r"\p{Han}|[^\W\p{Han}]+")


class Recurrences:
    """A text as the stems of its content words, which the repetition rule compares too."""

    def __init__(self, text: str) -> None:
        self._words = [word.span() for word in _WORD.finditer(text)]
        keys = (repetition_key(text[start:end]) for start, end in self._words)
        # With spaces of its own, a stem matches only as a whole.
        stems = [f" {key} " if key else "" for key in keys]
        self._stems = "".join(stems)
        self._offsets = list(accumulate(map(len, stems), initial=0))

    def count(self, start: int, end: int) -> tuple[int, int]:
        """Count the occurrences wholly before the span, and those wholly after it."""
        left = self._offsets[bisect_right(self._words, start, key=lambda word: word[1])]
        right = self._offsets[bisect_left(self._words, end, key=lambda word: word[0])]
        if not (phrase := self._stems[left:right]):
            return 0, 0
        return self._stems.count(phrase, 0, left), self._stems.count(phrase, right)
