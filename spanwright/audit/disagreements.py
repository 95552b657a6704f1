"""Where each kind of model disagrees with the annotations, and how strongly."""

import math
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from datamodules.encoding.classification import ClassificationFeaturizer, SpanExample
from datamodules.encoding.featurizer import EncodedCorpus
from datamodules.encoding.nested import NestedFeaturizer, NestedSentence
from datamodules.encoding.padding import Arrays
from datamodules.encoding.tagging import TaggedSentence, TaggingFeaturizer
from lightning_modules.predictor import Predictor
from postprocess.decoding.runs import Runs
from postprocess.proposals import best_first
from spanwright.audit.suspects import Suspect
from standoff import Document, Span
from standoff.document import Range
from standoff.errors import ModelError
from standoff.openness import judged_spans
from standoff.spans import merge_overlapping
from standoff.tags import decode_tags

_SMALLEST_PROBABILITY = 1e-30


def find_suspects(model: Predictor, documents: Sequence[Document]) -> list[Suspect]:
    """Compare the model's answers, before any rule, with the documents' spans."""
    featurizer = model.featurizer
    corpus = featurizer.encode(documents, "evaluation")
    if isinstance(featurizer, TaggingFeaturizer):
        found = _tagging_suspects(model, featurizer, corpus)
    elif isinstance(featurizer, NestedFeaturizer):
        found = _finding_suspects(model, featurizer, corpus)
    elif isinstance(featurizer, ClassificationFeaturizer):
        found = _labelling_suspects(model, corpus)
    else:
        raise ModelError("Only taggers, finders and classifiers can judge annotations.")
    return list(filter(_contradicts, found))


def _contradicts(suspect: Suspect) -> bool:
    """Whether the model goes against the annotations, and does not just add what they left open."""
    if not set(suspect.annotated) <= set(suspect.suggested):
        return True
    # The model would keep the gold spans, so its own do not stand in their place.
    kept = suspect.document.spans
    added = [span for span in suspect.suggested if span not in suspect.annotated]
    return len(judged_spans(suspect.document, [*kept, *added])) > len(kept)


def _tagging_suspects(
    tagger: Predictor, featurizer: TaggingFeaturizer, corpus: EncodedCorpus
) -> Iterator[Suspect]:
    def compare(
        outputs: Arrays, sentences: Sequence[TaggedSentence]
    ) -> list[tuple[list[int], list[float]]]:
        paths, compared = featurizer.tag_paths(outputs, sentences), []
        for at, padded in enumerate(paths.best_paths().T.tolist()):
            best = padded[: sentences[at].words]
            gains = paths.word_scores(at, best) - paths.word_scores(at, sentences[at].gold or [])
            compared.append((best, gains.tolist()))
        return compared

    names = featurizer.tags
    for index, (path, gains) in tagger.run(corpus, compare, progress=True).items():
        sentence: TaggedSentence = corpus.examples[index]
        document, words = corpus.documents[sentence.document], sentence.ranges.tolist()
        gold = set(decode_tags([names[tag] for tag in sentence.gold or ()]))
        best = set(decode_tags([names[tag] for tag in path]))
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


class _Candidate(NamedTuple):
    """A run of words, the probability that it is a span, and those of its labels if it is."""

    first: int
    last: int
    probability: float
    labels: list[float]


def _candidates(runs: Runs) -> list[_Candidate]:
    columns = (*runs.places[:, 1:].T, runs.probabilities, runs.labels)
    return list(map(_Candidate, *(column.tolist() for column in columns)))


class _Change(NamedTuple):
    """A run of words whose labels, of which there may be none, the model would replace."""

    first: int
    stop: int
    annotated: list[int]
    suggested: list[int]
    margin: float


def _finding_suspects(
    finder: Predictor, featurizer: NestedFeaturizer, corpus: EncodedCorpus
) -> Iterator[Suspect]:
    def judge(
        outputs: Arrays, sentences: Sequence[NestedSentence]
    ) -> list[tuple[list[_Candidate], list[_Candidate]]]:
        assessed, found = (featurizer.decode(outputs, sentences, gold=g) for g in (True, False))
        return list(zip(map(_candidates, assessed), map(_candidates, found), strict=True))

    names, selection = featurizer.labels, featurizer.learned.selection
    assert selection, "a finder proposes candidates"
    for index, (assessed, found) in finder.run(corpus, judge, progress=True).items():
        sentence: NestedSentence = corpus.examples[index]
        words, gold = sentence.ranges.tolist(), sentence.gold or {}
        ranked = best_first([Span(c.first, c.last + 1, score=c.probability) for c in found])
        fitting = {(span.start, span.end - 1) for span in selection.admit(ranked)}
        candidates = {(c.first, c.last): c for c in found if (c.first, c.last) in fitting}
        candidates |= {(each.first, each.last): each for each in assessed}
        changes = [
            change
            for place, each in sorted(candidates.items())
            if (change := _change(each, gold.get(place, []), selection.multi_label))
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


def _change(candidate: _Candidate, annotated: list[int], multi_label: bool) -> _Change | None:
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


def _labelling_suspects(classifier: Predictor, corpus: EncodedCorpus) -> Iterator[Suspect]:
    labels = classifier.featurizer.labels
    for index, row in classifier.run(corpus, classifier.featurizer.decode, progress=True).items():
        example: SpanExample = corpus.examples[index]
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
