"""Choosing documents that settle much for their length, and that are unlike one another."""

import heapq
import zlib
from collections.abc import Iterable

import numpy as np

from spanwright.suggesting.doubts import Doubts
from spanwright.suggesting.texts import SIGNATURE_SIZE

# A document costs as much as this many more words, for opening and submitting it.
_WORDS_TO_OPEN = 5
# One with fewer words gives its phrases little context, and counts for less in proportion.
_FEWEST_WORDS = 8
# Each time that a phrase is chosen, this share of its worth is left.
_WORTH_LEFT = 0.5
# Texts that have this share of their runs of characters in common are near-duplicates.
_NEARLY_THE_SAME = 0.5
# A phrase may prove common only later in the pool, so more documents are kept than are asked for.
_SPARE_DOCUMENTS = 500
_COUNTERS = 2**22


class Shortlist:
    """The best documents so far, in memory that does not grow with the pool.

    Whenever it has doubled, it keeps those that it would choose now. Keeping the highest scores
    instead could fill it with documents that are all doubtful for the same phrase.

    Attributes:
        offered: How many documents it has been given.
    """

    def __init__(self, count: int) -> None:
        self.offered = 0
        self._count, self._size = count, count + _SPARE_DOCUMENTS
        self._documents: list[Doubts] = []
        # In how many documents each phrase may be a span, by the phrase's hash.
        self._frequencies = np.zeros(_COUNTERS, np.uint32)

    def add(self, documents: Iterable[Doubts]) -> None:
        for document in documents:
            self.offered += 1
            self._frequencies[list(map(_counter, document.phrases))] += 1
            self._documents.append(document)
            if len(self._documents) >= 2 * self._size:
                self._documents = self._choose(self._size)

    def best(self) -> list[Doubts]:
        """Return the documents to annotate, best first. Of two that tie, the earlier is first."""
        return self._choose(self._count)

    def _choose(self, count: int) -> list[Doubts]:
        """Take the document that gains most for its cost, again and again.

        A gain can only fall as others are chosen, so only the top one is ever worked out anew.
        """
        documents = self._documents
        phrases = list({phrase for document in documents for phrase in document.phrases})
        weights = np.sqrt(self._frequencies[list(map(_counter, phrases))])
        worth = dict(zip(phrases, weights.tolist(), strict=True))

        def rank(at: int) -> tuple[float, int]:
            words = documents[at].words
            gain = sum(worth[phrase] * doubt for phrase, doubt in documents[at].phrases.items())
            return -gain * min(1, words / _FEWEST_WORDS) / (words + _WORDS_TO_OPEN), at

        waiting = sorted(map(rank, range(len(documents))))
        chosen: list[Doubts] = []
        signatures = np.empty((min(count, len(documents)), SIGNATURE_SIZE), np.uint32)
        while waiting and len(chosen) < count:
            _, at = heapq.heappop(waiting)
            if waiting and (current := rank(at)) > waiting[0]:
                heapq.heappush(waiting, current)
                continue
            document = documents[at]
            agreements = (signatures[: len(chosen)] == document.signature).sum(axis=1)
            if agreements.max(initial=0) >= _NEARLY_THE_SAME * SIGNATURE_SIZE:
                continue
            signatures[len(chosen)] = document.signature
            chosen.append(document)
            for phrase in document.phrases:
                worth[phrase] *= _WORTH_LEFT
        return chosen


def _counter(phrase: str) -> int:
    return zlib.crc32(phrase.encode()) % _COUNTERS
