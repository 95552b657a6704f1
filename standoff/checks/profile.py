"""The figures that describe a file, or several together."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from statistics import median_low
from typing import Any

from standoff.checks.structure import best_flat_counts, training_tag_counts
from standoff.document import Document, Range
from standoff.scoring.counts import Counts
from standoff.spans import merge_overlapping, overlaps_any


@dataclass
class Profile:
    """Counts that add up over documents.

    Attributes:
        partial: The documents that may lack spans, in some part or with some label.
        unannotated_words: The words outside spans that were not annotated for any label.
        some_labels: The documents that name the labels that they were annotated for.
        lengths: For each label, the length in words of each of its spans.
        best_flat: The score of the best tags that there are.
        training_tags: The score of the tags that the tagger trains on.
        unreachable: For each label, the spans that cannot be found in raw text.
    """

    documents: int = 0
    documents_without_spans: int = 0
    words: int = 0
    partial: int = 0
    unannotated_words: int = 0
    some_labels: int = 0
    rejected: int = 0
    lengths: defaultdict[str, list[int]] = field(default_factory=lambda: defaultdict(list))
    best_flat: Counts = field(default_factory=Counts)
    training_tags: Counts = field(default_factory=Counts)
    unreachable: Counter[str] = field(default_factory=Counter)

    def add(self, document: Document, lengths: Mapping[Range, int]) -> None:
        """Count a segmented document, given the length of each of its spans."""
        self.documents += 1
        self.documents_without_spans += not document.spans
        self.partial += document.is_partial
        self.unannotated_words += _unannotated_words(document)
        self.some_labels += bool(document.annotated_labels)
        self.rejected += len(document.rejected)
        self.words += len(document.words or ())
        for span in document.spans:
            self.lengths[span.label].append(lengths[span.start, span.end])
        self.best_flat += best_flat_counts(document)
        self.training_tags += training_tag_counts(document)

    def include(self, other: "Profile") -> None:
        self.documents += other.documents
        self.documents_without_spans += other.documents_without_spans
        self.words += other.words
        self.partial += other.partial
        self.unannotated_words += other.unannotated_words
        self.some_labels += other.some_labels
        self.rejected += other.rejected
        for label, lengths in other.lengths.items():
            self.lengths[label] += lengths
        self.best_flat += other.best_flat
        self.training_tags += other.training_tags
        self.unreachable += other.unreachable

    @property
    def labels(self) -> dict[str, int]:
        """Spans per label, the commonest first."""
        counts = Counter({label: len(self.lengths[label]) for label in sorted(self.lengths)})
        return dict(counts.most_common())

    @property
    def spans(self) -> int:
        return sum(map(len, self.lengths.values()))

    def span_lengths(self, label: str | None = None) -> dict[str, int] | None:
        """Summarise the lengths of one label's spans, or of all; None if there are none."""
        chosen = self.lengths.values() if label is None else [self.lengths[label]]
        ordered = sorted(length for lengths in chosen for length in lengths)
        if not ordered:
            return None
        return {
            "min": ordered[0],
            "median": median_low(ordered),
            "p90": ordered[(9 * len(ordered) - 1) // 10],
            "max": ordered[-1],
        }

    def to_json(self) -> dict[str, Any]:
        return {
            "documents": self.documents,
            "documents_without_spans": self.documents_without_spans,
            "words": self.words,
            "partial": {
                "documents": self.partial,
                "documents_with_some_labels": self.some_labels,
                "unannotated_words": self.unannotated_words,
                "rejected_spans": self.rejected,
            },
            "spans": self.spans,
            "span_lengths": self.span_lengths(),
            "labels": {
                label: {
                    "spans": count,
                    "span_lengths": self.span_lengths(label),
                    "unreachable": self.unreachable[label],
                }
                for label, count in self.labels.items()
            },
            "best_flat_f1": self.best_flat.f1 if self.spans else None,
            "training_tags_f1": self.training_tags.f1 if self.spans else None,
        }


def _unannotated_words(document: Document) -> int:
    gaps = [(0, len(document.text))] if document.annotated_labels == () else document.unannotated
    if not gaps:
        return 0
    spans = merge_overlapping((span.start, span.end) for span in document.spans)
    return sum(overlaps_any(w, gaps) and not overlaps_any(w, spans) for w in document.words or ())
