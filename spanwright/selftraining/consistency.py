"""Correcting a teacher that marks a phrase here and misses it there.

A weak teacher is right about a phrase more often over all its mentions than in each one. That is
no help where the label depends on the context, as a role's or a chunk's does. So a label is
corrected only if the teacher is much less consistent about it than the annotations are.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from standoff import Document, Span
from standoff.document import Range
from standoff.segmentation import words_by_sentence
from standoff.spans import overlaps_any

Phrase = tuple[str, ...]
Labels = frozenset[str]
"""Those of the spans at one place; none where there is no span."""
Votes = Mapping[Phrase, Counter[Labels]]

_UNMARKED: Labels = frozenset()
_LONGEST_PHRASE = 8
# How many times the annotations' inconsistency the teacher's must be, so that most of it is error.
_LEAST_EXCESS = 2
# An annotated mention counts as this many of the teacher's.
_GOLD_VOTES = 20
# With this share of the votes, a phrase is marked everywhere. Teachers miss more than they invent.
_SHARE_TO_MARK = 0.4
# With less than this, it is marked nowhere.
_SHARE_TO_KEEP = 0.25


class Mention(NamedTuple):
    start: int
    end: int
    phrase: Phrase
    labels: Labels


def made_consistent(
    silver: Sequence[Document], gold: Sequence[Document], *, nests: bool
) -> list[Document]:
    """Give each short phrase of the silver documents the labels that its mentions vote for.

    Args:
        silver: Documents with words, as are the gold ones.
        nests: Whether a span may hold others. If not, a new span replaces those within it.
    """
    # Where a phrase is not marked in a partly annotated text, that says nothing.
    gold = [document for document in gold if not document.is_partial]
    phrases = {mention.phrase for d in (*gold, *silver) for mention in _marked(d)}
    prefixes = {phrase[:length] for phrase in phrases for length in range(1, len(phrase) + 1)}
    of_gold, of_silver = (
        [list(_mentions(document, phrases, prefixes)) for document in documents]
        for documents in (gold, silver)
    )
    verdicts = _verdicts(_votes(of_gold), _votes(of_silver))
    return [
        _corrected(document, mentions, verdicts, nests)
        for document, mentions in zip(silver, of_silver, strict=True)
    ]


def _marked(document: Document) -> Iterator[Mention]:
    """Yield the places that have a span, if it is a run of a few whole words."""
    words = document.words or ()
    firsts, lasts = ({word[side]: at for at, word in enumerate(words)} for side in (0, 1))
    labels: defaultdict[Range, set[str]] = defaultdict(set)
    for span in document.spans:
        labels[span.start, span.end].add(span.label)
    for (start, end), own in labels.items():
        if start in firsts and end in lasts and 0 <= lasts[end] - firsts[start] < _LONGEST_PHRASE:
            phrase = tuple(document.text[a:b] for a, b in words[firsts[start] : lasts[end] + 1])
            yield Mention(start, end, phrase, frozenset(own))


def _mentions(document: Document, phrases: set[Phrase], prefixes: set[Phrase]) -> Iterator[Mention]:
    """Yield the marked mentions, and the others that are not merely part of a longer span."""
    yield from _marked(document)
    for sentence in words_by_sentence(document):
        texts = tuple(document.text[start:end] for start, end in sentence)
        spans = _overlapping(document.spans, sentence[0][0], sentence[-1][1])
        for first, (start, _) in enumerate(sentence):
            for last in range(first, len(sentence)):
                if (phrase := texts[first : last + 1]) not in prefixes:
                    break
                end = sentence[last][1]
                if phrase not in phrases or overlaps_any((start, end), document.unannotated):
                    continue
                if not any(span.start <= start and end <= span.end for span in spans):
                    yield Mention(start, end, phrase, _UNMARKED)


def _votes(by_document: Sequence[Sequence[Mention]]) -> Votes:
    votes: defaultdict[Phrase, Counter[Labels]] = defaultdict(Counter)
    for mentions in by_document:
        for mention in mentions:
            votes[mention.phrase][mention.labels] += 1
    return votes


def _inconsistency(votes: Votes) -> defaultdict[str, float]:
    """For each label, how often another mention of a phrase that has it is labelled otherwise."""
    repeated: Counter[str] = Counter()
    differing: defaultdict[str, float] = defaultdict(float)
    for own in votes.values():
        if (total := own.total()) > 1:
            for labels, count in own.items():
                for label in labels:
                    repeated[label] += count
                    differing[label] += count * (total - count) / (total - 1)
    # With little to go by, it is near a half.
    shares = {label: (differing[label] + 1) / (count + 2) for label, count in repeated.items()}
    return defaultdict(lambda: 0.5, shares)


def _verdicts(gold: Votes, silver: Votes) -> dict[Phrase, tuple[Labels, float]]:
    """Return the labels of each phrase that has a clear vote, and their share of it."""
    ours, theirs = _inconsistency(gold), _inconsistency(silver)
    verdicts = {}
    for phrase, own in silver.items():
        votes = own + Counter({labels: _GOLD_VOTES * n for labels, n in gold[phrase].items()})
        marks = [labels for labels, _ in votes.most_common() if labels]
        if not marks or any(theirs[label] < _LEAST_EXCESS * ours[label] for label in marks[0]):
            continue
        if (share := votes[marks[0]] / votes.total()) >= _SHARE_TO_MARK:
            verdicts[phrase] = marks[0], share
        elif 1 - votes[_UNMARKED] / votes.total() < _SHARE_TO_KEEP:
            verdicts[phrase] = _UNMARKED, share
    return verdicts


def _corrected(
    document: Document,
    mentions: Sequence[Mention],
    verdicts: Mapping[Phrase, tuple[Labels, float]],
    nests: bool,
) -> Document:
    wrong = [m for m in mentions if m.phrase in verdicts and verdicts[m.phrase][0] != m.labels]
    if not wrong:
        return document
    places = {(mention.start, mention.end) for mention in wrong}
    spans = [span for span in document.spans if (span.start, span.end) not in places]
    # The longest first, so that a phrase's parts do not take its place.
    for start, end, phrase, _ in sorted(wrong, key=lambda mention: mention.start - mention.end):
        labels, share = verdicts[phrase]
        met = _overlapping(spans, start, end)
        if nests:
            met = [span for span in met if not (span.start <= start and end <= span.end)]
        if labels and all(start <= span.start and span.end <= end for span in met):
            spans = spans if nests else [span for span in spans if span not in met]
            spans += [Span(start, end, label, round(share, 6)) for label in sorted(labels)]
    return replace(document, spans=tuple(sorted(spans, key=lambda span: (span.start, -span.end))))


def _overlapping(spans: Sequence[Span], start: int, end: int) -> list[Span]:
    return [span for span in spans if span.start < end and start < span.end]
