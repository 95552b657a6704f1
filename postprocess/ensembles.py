"""Combining several models' predictions for one document."""

import math
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from statistics import fmean
from typing import Literal

from postprocess.prediction import Prediction, mean_distribution
from postprocess.rule import ModelKind
from postprocess.selection import SCORE_DIGITS, Selection
from standoff.document import UNTYPED, Document, Range, Span
from standoff.spans import merge_overlapping

_Proposal = tuple[int, Span]
"""A span, after the number of the member that found it."""
_Support = dict[tuple[int, int, str], list[_Proposal]]
"""The proposals behind each start, end and label."""


def unite(members: Sequence[Document]) -> Document:
    """Unite taggers' spans as sets of characters, within each label.

    Touching spans merge too, unless one member has a span on each side of the border and none
    has a span across it. So members that agree give back just what they found.
    """
    by_label: defaultdict[str, list[_Proposal]] = defaultdict(list)
    for member, span in _proposals(members):
        by_label[span.label].append((member, span))
    support: _Support = defaultdict(list)
    for label, proposals in by_label.items():
        ranges = _united_ranges(proposals)
        starts = [start for start, _ in ranges]
        for member, span in proposals:
            start, end = ranges[bisect_right(starts, span.start) - 1]
            support[start, end, label].append((member, span))
    return _combine(members, support)


def vote(members: Sequence[Document]) -> Document:
    """Keep the spans that more than half of the taggers found exactly: of two, both."""
    support: _Support = defaultdict(list)
    for member, span in _proposals(members):
        support[span.start, span.end, span.label].append((member, span))
    elected = {
        key: proposals
        for key, proposals in support.items()
        if 2 * len({member for member, _ in proposals}) > len(members)
    }
    return _combine(members, elected)


COMBINATIONS = {"union": unite, "vote": vote}


def default_combination(
    kind: ModelKind, labels: Sequence[str], selections: Sequence[Selection | None]
) -> Literal["average", "union", "vote"]:
    """Probabilities are averaged wherever all members give them for the same kind of thing."""
    shapes = {selection and selection.at(1) for selection in selections}
    if kind == "classifier" or (len(shapes) == 1 and None not in shapes):
        return "average"
    return "union" if kind == "tagger" and list(labels) == [UNTYPED] else "vote"


def merge(
    proposed: Sequence[Sequence[Prediction]],
    combination: str,
    finishers: Sequence[Callable[[Sequence[Prediction]], list[Document]]],
) -> list[Document]:
    """Turn each member's proposals into one list of documents, with the members' `finishers`.

    An average is finished once, by the first member. Otherwise each finishes its own spans.
    """
    if combination == "average":
        return finishers[0](list(map(average, zip(*proposed, strict=True))))
    found = [finish(own) for finish, own in zip(finishers, proposed, strict=True)]
    if len(found) == 1:
        return found[0]
    return list(map(COMBINATIONS[combination], zip(*found, strict=True)))


def average(members: Sequence[Prediction]) -> Prediction:
    """Average the probabilities of classifiers, or candidates, with the same list of labels."""
    documents = [member.document for member in members]
    _check_same_text(documents)
    if all(member.selection for member in members):
        return _pool(members)
    tables = [member.probabilities for member in members if member.probabilities is not None]
    offsets = {tuple((span.start, span.end) for span in each.spans) for each in documents}
    if len(tables) < len(members) or len(offsets) > 1:
        raise ValueError("Only classifiers' predictions for the same spans can be averaged.")
    return Prediction(documents[0], [mean_distribution(rows) for rows in zip(*tables, strict=True)])


def _pool(members: Sequence[Prediction]) -> Prediction:
    """Average candidates, with 0 where a member has none, and their thresholds too."""
    if len(members) == 1:
        return members[0]
    votes: defaultdict[Range, list[tuple[float, Sequence[float]]]] = defaultdict(list)
    for member in members:
        for span, row in zip(member.document.spans, member.probabilities or (), strict=True):
            votes[span.start, span.end].append((span.score or 0, row))
    spans, rows = [], []
    for offsets, own in sorted(votes.items()):
        total = math.fsum(found for found, _ in own)
        spans.append(Span(*offsets, UNTYPED, total / len(members)))
        # Weighted, so that the product of the two parts is the mean of the members' products.
        joint = ([found * probability for probability in row] for found, row in own)
        rows.append([math.fsum(column) / total for column in zip(*joint, strict=True)])
    selections = [member.selection for member in members if member.selection]
    threshold = round(fmean(each.threshold for each in selections), SCORE_DIGITS)
    selection = selections[0].at(threshold)
    return Prediction(replace(members[0].document, spans=tuple(spans)), rows, selection)


def _check_same_text(members: Sequence[Document]) -> None:
    if len({member.text for member in members}) != 1:
        raise ValueError("An ensemble needs one or more members' predictions for the same text.")


def _proposals(members: Sequence[Document]) -> Iterable[_Proposal]:
    _check_same_text(members)
    return [(member, span) for member, found in enumerate(members) for span in found.spans]


def _united_ranges(proposals: Sequence[_Proposal]) -> list[Range]:
    starts = {(member, span.start) for member, span in proposals}
    drawn_borders = {span.end for member, span in proposals if (member, span.end) in starts}
    united: list[Range] = []
    for start, end in merge_overlapping((span.start, span.end) for _, span in proposals):
        if united and united[-1][1] == start and start not in drawn_borders:
            start = united.pop()[0]
        united.append((start, end))
    return united


def _combine(members: Sequence[Document], support: _Support) -> Document:
    spans = []
    for key, proposals in sorted(support.items()):
        rules = sorted({name for _, span in proposals for name in span.rules})
        spans.append(Span(*key, _mean_score(proposals, len(members)), tuple(rules)))
    return replace(members[0], spans=tuple(spans))


def _mean_score(proposals: Sequence[_Proposal], members: int) -> float | None:
    """Average each member's best score among the proposals, which is 0 if it made none."""
    best = [0.0] * members
    for member, span in proposals:
        if span.score is None:
            return None
        best[member] = max(best[member], span.score)
    return round(math.fsum(best) / members, SCORE_DIGITS)
