"""The data model that every reader yields and every writer, model and scorer takes."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

from standoff.display import to_html
from standoff.span import UNTYPED, Range, Span

__all__ = ["UNTYPED", "Document", "Range", "Span"]


@dataclass(frozen=True, slots=True)
class Document:
    """A text, exactly as given, and its spans.

    Attributes:
        id: Unique within one corpus.
        text: What all offsets count into.
        spans: In the file's order, which the ScienceIE score depends on.
        words: In text order, or None where the file gave none.
        sentences: In text order, or None where the file gave none.
        extra: Fields of a JSONL record that we do not know, kept for writing back.
        has_text: False for spans read without their text, which can only be scored.
        unannotated: Ranges, in text order, of which nobody has said whether they hold spans.
            Any spans that lie in them still count.
        annotated_labels: The labels that were looked for, or None for all. Spans with any other
            label may be missing anywhere, so with none only the listed spans are known.
        rejected: Spans that somebody judged to be wrong, in their borders or their label.
    """

    id: str
    text: str
    spans: tuple[Span, ...] = ()
    words: tuple[Range, ...] | None = None
    sentences: tuple[Range, ...] | None = None
    extra: Mapping[str, Any] = field(default_factory=dict)
    has_text: bool = True
    unannotated: tuple[Range, ...] = ()
    annotated_labels: tuple[str, ...] | None = None
    rejected: tuple[Span, ...] = ()

    def __post_init__(self) -> None:
        text = self.text if self.has_text else None
        if not isinstance(self.spans, tuple):  # A generator would be used up below.
            object.__setattr__(self, "spans", tuple(self.spans))
        for span in self.spans:
            if (within := getattr(span, "_within", None)) is None:
                object.__setattr__(span, "_within", text)
            elif within is not text:
                # These spans are another text's too, so this one takes copies.
                object.__setattr__(self, "spans", tuple(map(replace, self.spans)))
                self.__post_init__()
                return
        if self.rejected:
            rejected = tuple(map(replace, self.rejected))
            for span in rejected:
                object.__setattr__(span, "_within", text)
            object.__setattr__(self, "rejected", rejected)

    @property
    def is_unannotated(self) -> bool:
        """Whether nothing is known about any part of the text."""
        is_unread = self.annotated_labels == () or self.unannotated == ((0, len(self.text)),)
        return is_unread and not self.spans and not self.rejected

    @property
    def is_partial(self) -> bool:
        """Whether it may lack spans, in some part of the text or with some label."""
        return bool(self.unannotated) or self.annotated_labels is not None

    def with_spans(self, spans: Iterable[Span], unannotated: Iterable[Range] = ()) -> "Document":
        """Return the same text with other annotations, and none of the marks on the old ones."""
        given = (self.words, self.sentences, self.extra, self.has_text)
        return Document(self.id, self.text, tuple(spans), *given, tuple(unannotated))

    def with_cuts(
        self, words: tuple[Range, ...] | None, sentences: tuple[Range, ...] | None
    ) -> "Document":
        """Return the same document with these words and sentences."""
        marks = (self.unannotated, self.annotated_labels, self.rejected)
        given = (self.extra, self.has_text, *marks)
        return Document(self.id, self.text, self.spans, words, sentences, *given)

    def with_id(self, id: str) -> "Document":
        """Return the same document under another id."""
        marks = (self.unannotated, self.annotated_labels, self.rejected)
        given = (self.words, self.sentences, self.extra, self.has_text, *marks)
        return Document(id, self.text, self.spans, *given)

    @classmethod
    def from_words(cls, id: str, sentences: Iterable[Sequence[str]]) -> Self:
        """Join words with spaces and sentences with line breaks, keeping each one's range."""
        lines: list[str] = []
        words: list[Range] = []
        sentence_ranges: list[Range] = []
        position = 0
        for sentence in filter(None, sentences):
            start = position
            for word in sentence:
                words.append((position, position + len(word)))
                position += len(word) + 1
            sentence_ranges.append((start, position - 1))
            lines.append(" ".join(sentence))
        return cls(id, "\n".join(lines), words=tuple(words), sentences=tuple(sentence_ranges))

    def _repr_html_(self) -> str:
        """Show the spans in their text in a notebook."""
        return to_html(self.id, self.text if self.has_text else None, self.spans)
