"""What the rules learn from training documents."""

from bisect import bisect_right, insort
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import TYPE_CHECKING, Any, Self

from postprocess.rules.keys import gazetteer_key
from standoff.document import Document
from standoff.openness import with_pooled_spans

if TYPE_CHECKING:
    from standoff.terms.term_list import TermList

Table = Mapping[str, Mapping[str, int]]


@dataclass(frozen=True, slots=True)
class Knowledge:
    """The part of a model that its rules consult.

    Attributes:
        gazetteer: For each phrase's key, how often it had each label. It reveals training text,
            so it is None unless it was asked for.
        nesting: For each inner label, how often it lay inside each outer label.
        tuned_t: The nesting rule's best exponent on validation data, if it was tuned.
        terms: The user's list for the terms rule, if one was given.
    """

    gazetteer: Table | None = None
    nesting: Table = field(default_factory=dict)
    tuned_t: float | None = None
    terms: "TermList | None" = None

    def to_json(self) -> dict[str, Any]:
        return {
            "gazetteer": None if self.gazetteer is None else _sorted(self.gazetteer),
            "nesting": _sorted(self.nesting),
            "tuned_t": self.tuned_t,
        } | ({"terms": self.terms.to_json()} if self.terms else {})

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Self:
        terms = None
        if "terms" in data:
            from standoff.terms.term_list import TermList

            terms = TermList.from_json(data["terms"])
        return cls(data["gazetteer"], data["nesting"], data["tuned_t"], terms)


def learn_knowledge(
    documents: Sequence[Document], *, gazetteer: bool, earlier: Knowledge | None = None
) -> Knowledge:
    """Count nested labels, and phrases if asked to. Give it training documents only.

    Args:
        earlier: The counts of the model that is being continued, which are added.
    """
    earlier = earlier or Knowledge()
    return Knowledge(
        gazetteer=_added(count_phrases(documents), earlier.gazetteer or {}) if gazetteer else None,
        nesting=_added(_count_nested_pairs(with_pooled_spans(documents)), earlier.nesting),
        tuned_t=earlier.tuned_t,
    )


def count_phrases(documents: Iterable[Document]) -> dict[str, Counter[str]]:
    counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for document in documents:
        for start, end, label in _distinct_spans(document):
            if key := gazetteer_key(document.text[start:end]):
                counts[key][label] += 1
    return dict(counts)


def _count_nested_pairs(documents: Iterable[Document]) -> Table:
    """Count without listing the pairs, whose number can be the square of the spans'."""
    counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for document in documents:
        # In this order a span comes after all those inside it, and after none that starts earlier.
        spans = sorted(_distinct_spans(document), key=lambda span: (-span[0], span[1]))
        ends_by_label: defaultdict[str, list[int]] = defaultdict(list)
        for (_, end), copies in groupby(spans, key=lambda span: span[:2]):
            outer_labels = [label for _, _, label in copies]
            for inner, ends in ends_by_label.items():
                if inside := bisect_right(ends, end):
                    counts[inner].update(dict.fromkeys(outer_labels, inside))
            for label in outer_labels:
                insort(ends_by_label[label], end)
    return counts


def _distinct_spans(document: Document) -> set[tuple[int, int, str]]:
    return {(span.start, span.end, span.label) for span in document.spans}


def _added(one: Table, other: Table) -> Table:
    return _sorted({key: Counter(one.get(key)) + Counter(other.get(key)) for key in {*one, *other}})


def _sorted(table: Table) -> dict[str, dict[str, int]]:
    return {key: dict(sorted(table[key].items())) for key in sorted(table)}
