"""A place where a model disagrees with the annotations, and how it is shown."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from spanwright.marked import mark
from standoff import Document, Span

_CONTEXT_CHARACTERS = 30


@dataclass(frozen=True)
class Suspect:
    """A place where the model would annotate otherwise.

    Attributes:
        annotated: The spans that are there.
        suggested: What the model would put in their place.
        margin: The natural log of how many times likelier the model finds its own version.
    """

    document: Document
    start: int
    end: int
    annotated: tuple[Span, ...]
    suggested: tuple[Span, ...]
    margin: float

    def to_json(self) -> dict[str, Any]:
        def listed(spans: Sequence[Span]) -> list[dict[str, Any]]:
            return [{"start": s.start, "end": s.end, "label": s.label} for s in spans]

        return {
            "id": self.document.id,
            "start": self.start,
            "end": self.end,
            "text": self.document.text[self.start : self.end],
            "annotated": listed(self.annotated),
            "suggested": listed(self.suggested),
            "margin": round(self.margin, 3),
        }

    def to_text(self) -> str:
        return (
            f"{self.document.id!r} at {self.start}, margin {self.margin:.1f}\n"
            f"  annotated: {self._in_context(self.annotated)}\n"
            f"  suggested: {self._in_context(self.suggested)}"
        )

    def _in_context(self, spans: Sequence[Span]) -> str:
        start = max(0, self.start - _CONTEXT_CHARACTERS)
        text = self.document.text[start : self.end + _CONTEXT_CHARACTERS]
        moved = tuple(replace(s, start=s.start - start, end=s.end - start) for s in spans)
        return " ".join(mark(Document("", text, moved)).split())
