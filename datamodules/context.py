"""The text around a sentence or span that shares its window."""

import logging
from collections.abc import Sequence

from standoff import Document
from standoff.segmentation import segment

logger = logging.getLogger(__name__)


def nearest(left: list[int], right: list[int], room: int) -> tuple[list[int], list[int]]:
    """Give each side half of the room, and whatever the other side does not need."""
    room = max(0, room)
    kept_left = min(len(left), max(room // 2, room - len(right)))
    return left[len(left) - kept_left :], right[: room - kept_left]


def learnable_context(
    wanted: int, documents: Sequence[Document], *, line_breaks_end_sentences: bool
) -> int:
    """Return 0 if most sentences stand alone, or prediction would meet what training did not."""
    if not wanted:
        return 0
    segmented = (segment(d, line_breaks_end_sentences=line_breaks_end_sentences) for d in documents)
    counts = [len(document.sentences or ()) for document in segmented]
    if 2 * counts.count(1) <= sum(counts):
        return wanted
    logger.info("Most training sentences are whole documents, so the model reads no neighbours.")
    return 0
