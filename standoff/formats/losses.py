"""Counting what a reader or writer could not keep, to report it once."""

import logging
import re
from collections import Counter
from collections.abc import Iterable

from standoff.document import Document

logger = logging.getLogger(__name__)

_SURROGATE = re.compile("[\ud800-\udfff]")


class Losses:
    """How often each kind of thing was left out or changed."""

    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()

    def add(self, what: str, count: int = 1) -> None:
        if count:
            self._counts[what] += count

    def add_jsonl_only_fields(self, documents: Iterable[Document]) -> None:
        for document in documents:
            scores = sum(span.score is not None for span in document.spans)
            self.add("span scores left out (JSONL keeps them)", scores)
            self.add("extra fields left out (JSONL keeps them)", len(document.extra))

    def make_encodable(self, text: str) -> str:
        """Replace halves of surrogate pairs, which UTF-8 cannot hold, without moving offsets."""
        text, count = _SURROGATE.subn("\ufffd", text)
        self.add("lone surrogates replaced with U+FFFD", count)
        return text

    def report(self, place: str) -> None:
        if self._counts:
            counts = "; ".join(f"{what}: {count:,}" for what, count in self._counts.items())
            logger.warning("%s: %s.", place, counts)
