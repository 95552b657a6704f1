"""Where each kind of model disagrees with the annotations, and how strongly."""

import math
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from typing import NamedTuple, cast

from torch import Tensor

from datamodules.classification_features import SpanExample
from datamodules.features import Batch, EncodedCorpus
from datamodules.nested_features import NestedSentence
from datamodules.tagging_features import TaggedSentence
from lightning_modules import NestedSpanFinder, SequenceTagger
from lightning_modules.base import SpanModule
from lightning_modules.candidates import CandidateSpan
from postprocess.prediction import best_first
from spanwright.audit.suspects import Suspect
from standoff import Document, Span
from standoff.document import Range
from standoff.spans import merge_overlapping
from standoff.tags import decode_tags

_SMALLEST_PROBABILITY = 1e-30


def find_suspects(module: SpanModule, documents: Sequence[Document]) -> list[Suspect]:
    """Compare the model's answers, before any rule, with the documents' spans."""
    corpus = EncodedCorpus.of(documents, module.featurizer, "evaluation")
    if isinstance(module, SequenceTagger):
        return list(_tagging_suspects(module, corpus))
    if isinstance(module, NestedSpanFinder):
        return list(_finding_suspects(module, corpus))
    return list(_labelling_suspects(module, corpus))


def _tagging_suspects(tagger: SequenceTagger, corpus: EncodedCorpus) -> Iterator[Suspect]:
    def compare(scores: Tensor, batch: Batch) -> list[tuple[list[int], list[float]]]:
        head, mask = tagger.head, batch["word_mask"]
        best = head.best_paths(scores, mask)
        gains = head.path_terms(scores, best, mask) - head.path_terms(scores, batch["tags"], mask)
        return list(zip(best.tolist(), gains.tolist(), strict=True))

    names = tagger.featurizer.tags
    for index, (path, gains) in tagger.run(corpus, compare, progress=True).items():
        sentence = cast(TaggedSentence, corpus.examples[index])
        document, words = corpus.documents[sentence.document], sentence.ranges
        gold = set(decode_tags([names[tag] for tag in sentence.gold or ()]))
        best = set(decode_tags([names[tag] for tag in path[: len(words)]]))
        regions = merge_overlapping((chunk.start, chunk.end) for chunk in gold ^ best)
        starts = {first for first, _ in regions}
        for first, stop in regions:
            annotated, suggested = (
                tuple(
                    Span(words[chunk.start][0], words[chunk.end - 1][1], chunk.label)
                    for chunk in sorted(chunks)
                    if first <= chunk.start < stop
                )
                for chunks in (gold, best)
            )
            # The word after the region holds the transition out of it, unless it opens the next.
            margin = sum(gains[first : stop + (stop not in starts)])
            yield Suspect(
                document, words[first][0], words[stop - 1][1], annotated, suggested, margin
            )


class _Change(NamedTuple):
    """A run of words whose labels, of which there may be none, the model would replace."""

    first: int
    stop: int
    annotated: list[int]
    suggested: list[int]
    margin: float


def _finding_suspects(finder: NestedSpanFinder, corpus: EncodedCorpus) -> Iterator[Suspect]:
    def judge(
        scores: Tensor, batch: Batch
    ) -> list[tuple[list[CandidateSpan], list[CandidateSpan]]]:
        return list(zip(finder.assess(scores, batch), finder.decode(scores, batch), strict=True))

    names, multi_label = finder.blueprint.labels, finder.selection.multi_label
    for index, (assessed, found) in finder.run(corpus, judge, progress=True).items():
        sentence = cast(NestedSentence, corpus.examples[index])
        words, gold = sentence.ranges, sentence.gold or {}
        ranked = best_first([Span(c.first, c.last + 1, score=c.probability) for c in found])
        fitting = {(span.start, span.end - 1) for span in finder.selection.admit(ranked)}
        candidates = {(c.first, c.last): c for c in found if (c.first, c.last) in fitting}
        candidates |= {(each.first, each.last): each for each in assessed}
        changes = [
            change
            for place, each in sorted(candidates.items())
            if (change := _change(each, gold.get(place, []), multi_label))
        ]
        # Spans are independent, so a moved border's margin is that of its two changes together.
        for first, stop in merge_overlapping((each.first, each.stop) for each in changes):
            own = changes[bisect_left(changes, (first,)) : bisect_left(changes, (stop,))]
            annotated, suggested = (
                tuple(
                    Span(words[each.first][0], words[each.stop - 1][1], names[label])
                    for each in own
                    for label in getattr(each, side)
                )
                for side in ("annotated", "suggested")
            )
            document, margin = corpus.documents[sentence.document], sum(c.margin for c in own)
            yield Suspect(
                document, words[first][0], words[stop - 1][1], annotated, suggested, margin
            )


def _change(candidate: CandidateSpan, annotated: list[int], multi_label: bool) -> _Change | None:
    row = candidate.labels

    def log_odds(labels: list[int]) -> float:
        """Of a span with these labels, against none."""
        if not labels:
            return 0.0
        if multi_label:
            factors = [p if label in labels else 1 - p for label, p in enumerate(row)]
        else:
            factors = [max(row[label] for label in labels)]
        return sum(map(_log, [candidate.probability, *factors])) - _log(1 - candidate.probability)

    likely = [label for label, p in enumerate(row) if multi_label and p > 0.5]
    suggested = max([], likely or [row.index(max(row))], key=log_odds)
    margin = log_odds(suggested) - log_odds(annotated)
    if margin <= 0:
        return None
    return _Change(candidate.first, candidate.last + 1, annotated, suggested, margin)


def _log(probability: float) -> float:
    return math.log(max(_SMALLEST_PROBABILITY, probability))


def _labelling_suspects(classifier: SpanModule, corpus: EncodedCorpus) -> Iterator[Suspect]:
    labels = classifier.blueprint.labels
    for index, row in classifier.run(corpus, classifier.decode, progress=True).items():
        example = cast(SpanExample, corpus.examples[index])
        best = max(range(len(labels)), key=row.__getitem__)
        if example.labels and best not in example.labels:
            given = max(row[label] for label in example.labels)
            offsets: Range = example.offsets
            yield Suspect(
                corpus.documents[example.document],
                *offsets,
                tuple(Span(*offsets, labels[label]) for label in example.labels),
                (Span(*offsets, labels[best]),),
                _log(row[best]) - _log(given),
            )
