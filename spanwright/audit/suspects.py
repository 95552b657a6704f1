"""Where a model disagrees with the annotations, and how strongly."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, cast

from torch import Tensor

from datamodules.classification_features import SpanExample
from datamodules.features import Batch, EncodedCorpus
from datamodules.tagging_features import Sentence
from lightning_modules import SequenceTagger
from lightning_modules.base import SpanModule
from spanwright.marked import mark
from standoff import Document, Span
from standoff.document import Range
from standoff.spans import merge_overlapping
from standoff.tags import decode_tags

_CONTEXT_CHARACTERS = 30
_SMALLEST_PROBABILITY = 1e-30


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


def find_suspects(module: SpanModule, documents: Sequence[Document]) -> list[Suspect]:
    """Compare the model's answers, before any rule, with the documents' spans."""
    corpus = EncodedCorpus.of(documents, module.featurizer, "evaluation")
    if isinstance(module, SequenceTagger):
        return list(_tagging_suspects(module, corpus))
    return list(_labelling_suspects(module, corpus))


def _tagging_suspects(tagger: SequenceTagger, corpus: EncodedCorpus) -> Iterator[Suspect]:
    def compare(scores: Tensor, batch: Batch) -> list[tuple[list[int], list[float]]]:
        head, mask = tagger.head, batch["word_mask"]
        best = head.best_paths(scores, mask)
        gains = head.path_terms(scores, best, mask) - head.path_terms(scores, batch["tags"], mask)
        return list(zip(best.tolist(), gains.tolist(), strict=True))

    names = tagger.featurizer.tags
    for index, (path, gains) in tagger.run(corpus, compare, progress=True).items():
        sentence = cast(Sentence, corpus.examples[index])
        document, words = corpus.documents[sentence.document], sentence.ranges
        gold = set(decode_tags([names[tag] for tag in sentence.tags or ()]))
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


def _labelling_suspects(classifier: SpanModule, corpus: EncodedCorpus) -> Iterator[Suspect]:
    labels = classifier.blueprint.labels
    for index, row in classifier.run(corpus, classifier.decode, progress=True).items():
        example = cast(SpanExample, corpus.examples[index])
        best = max(range(len(labels)), key=row.__getitem__)
        if example.labels and best not in example.labels:
            given = max(_SMALLEST_PROBABILITY, *(row[label] for label in example.labels))
            offsets: Range = example.offsets
            yield Suspect(
                corpus.documents[example.document],
                *offsets,
                tuple(Span(*offsets, labels[label]) for label in example.labels),
                (Span(*offsets, labels[best]),),
                math.log(row[best] / given),
            )
