"""Which of a span finder's candidates are output."""

from bisect import bisect_left, insort
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, get_args

from standoff.document import Document, Range, Span

Structure = Literal["flat", "nested", "crossing"]
"""How spans may overlap: not at all, by lying inside one another, or in any way."""

LEAST_SCORE = 0.01
"""A less probable span is not even a candidate."""
DEFAULT_THRESHOLD = 0.5
# Up to this share of the spans, a case is more likely a slip than the corpus's design.
_SLIPS = 0.005


@dataclass(frozen=True, slots=True)
class Selection:
    """What a span finder's output may look like.

    Attributes:
        multi_label: Whether the same offsets may have several labels.
        threshold: The lowest score that is output.
    """

    structure: Structure
    multi_label: bool
    threshold: float = DEFAULT_THRESHOLD

    def admit(self, spans: Iterable[Span]) -> list[Span]:
        """Take each span in turn, unless it conflicts with one that is taken."""
        labels: dict[Range, set[str]] = {}
        taken, kept = _Ranges(), []
        for span in spans:
            if own := labels.get((span.start, span.end)):
                if span.label in own or not self.multi_label:
                    continue
            elif (self.structure == "flat" and taken.overlap(span.start, span.end)) or (
                self.structure == "nested" and taken.cross(span.start, span.end)
            ):
                continue
            taken.add(span.start, span.end)
            labels.setdefault((span.start, span.end), set()).add(span.label)
            kept.append(span)
        return kept

    def losses(self, documents: Iterable[Document]) -> int:
        """How many of the documents' distinct spans it could not output."""
        return sum(len(spans) - len(self.admit(spans)) for spans in map(_distinct, documents))


def learn_selection(
    documents: Sequence[Document], structure: Structure | None, multi_label: bool | None
) -> Selection:
    """Fill in what is None with the strictest choice that loses next to none of the spans."""
    allowed = _SLIPS * sum(len(_distinct(document)) for document in documents)
    if structure is None:
        structure = next(
            each
            for each in get_args(Structure)
            if Selection(each, True).losses(documents) <= allowed
        )
    if multi_label is None:
        multi_label = Selection("crossing", False).losses(documents) > allowed
    return Selection(structure, multi_label)


def _distinct(document: Document) -> list[Span]:
    spans = {Span(span.start, span.end, span.label) for span in document.spans}
    return sorted(spans, key=lambda span: (span.start - span.end, span.start, span.label))


class _Ranges:
    """Finds conflicts by bisection, so that a long document takes no quadratic time."""

    def __init__(self) -> None:
        self._by_start: list[Range] = []
        self._by_end: list[Range] = []

    def add(self, start: int, end: int) -> None:
        insort(self._by_start, (start, end))
        insort(self._by_end, (end, start))

    def overlap(self, start: int, end: int) -> bool:
        """Only for ranges that are disjoint or equal."""
        earlier = bisect_left(self._by_start, (end,))
        return earlier > 0 and self._by_start[earlier - 1][1] > start

    def cross(self, start: int, end: int) -> bool:
        def within(ranges: list[Range]) -> list[Range]:
            return ranges[bisect_left(ranges, (start + 1,)) : bisect_left(ranges, (end,))]

        return any(other_end > end for _, other_end in within(self._by_start)) or any(
            other_start < start for _, other_start in within(self._by_end)
        )
