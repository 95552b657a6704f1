"""The span finder's task: gold spans to runs of words that may overlap, and candidates back."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from datamodules.encoding.candidates import propose_candidates
from datamodules.encoding.featurizer import EncodedCorpus, Purpose
from datamodules.encoding.padding import Arrays, length_mask, padded
from datamodules.encoding.sentences import (
    Sentence,
    SentenceFeaturizer,
    SentenceLearned,
    SentenceSettings,
)
from postprocess import FINDER, Candidates
from postprocess.decoding.chain import Array
from postprocess.decoding.runs import Runs
from postprocess.selection import Structure
from standoff import Document
from standoff.alignment import align
from standoff.document import Range

WordSpans = dict[tuple[int, int], list[int]]
"""The labels of each span, by its first and last word."""

NestedSentence = Sentence[WordSpans]


@dataclass(frozen=True, kw_only=True)
class FinderSettings(SentenceSettings):
    """The settings of `NestedSpanFinder`.

    Attributes:
        structure: How output spans may overlap: not at all, by lying inside one another, or in
            any way. With null, as they do in the training data.
        multi_label: Whether a span may have several labels. With null, as in the training data.
    """

    structure: Structure | None = None
    multi_label: bool | None = None


@dataclass(frozen=True, kw_only=True)
class FinderLearned(SentenceLearned):
    """What a span finder takes from its training documents.

    Attributes:
        ends_per_start: The most candidates that start at one word.
    """

    ends_per_start: int


class NestedFeaturizer(SentenceFeaturizer[FinderSettings, FinderLearned, WordSpans]):
    """Makes an example of each sentence. Its targets are its spans, by first and last word."""

    kind = FINDER
    settings_class = FinderSettings
    learned_class = FinderLearned

    def gold(
        self,
        document: Document,
        sentences: Sequence[Sequence[Range]],
        changes: Counter[str],
        purpose: Purpose,
    ) -> list[WordSpans]:
        rows = []
        for chunks in align(document, sentences, None, changes):
            spans: WordSpans = {}
            # Cut at a sentence's end, two spans can leave the same piece.
            for first, stop, label in sorted(set(chunks)):
                spans.setdefault((first, stop - 1), []).append(self.labels.index(label))
            rows.append(spans)
        return rows

    def collate(self, examples: Sequence[NestedSentence]) -> Arrays:
        batch = super().collate(examples)
        if "targets" not in batch:
            # The network also scores the gold spans of a batch, so it needs an empty list of them.
            batch |= self.collate_gold([{}] * len(examples), batch["word_mask"])
        return batch

    def collate_gold(self, gold: Sequence[WordSpans], word_mask: Array) -> Arrays:
        """Pad the spans.

        Returns:
            ``span_mask``, ``firsts`` and ``lasts``, ``(sentences, spans)``, and ``targets``,
            ``(sentences, spans, labels)``, which is 1 for each of a span's labels.
        """
        counts = list(map(len, gold))
        # With no place for a span, the label layers would get no gradient, and DDP would wait.
        mask = length_mask(counts, max(1, *counts))
        targets = np.zeros((*mask.shape, len(self.labels)), np.float32)
        for sentence, spans in enumerate(gold):
            for span, labels in enumerate(spans.values()):
                targets[sentence, span, labels] = 1
        return {
            "span_mask": mask,
            "firsts": padded(([first for first, _ in spans] for spans in gold), mask),
            "lasts": padded(([last for _, last in spans] for spans in gold), mask),
            "targets": targets,
        }

    def collate_unknown(self, examples: Sequence[NestedSentence], batch: Arrays) -> Arrays:
        """Say which other spans agree with the annotations.

        Returns:
            ``allowed``, ``(sentences, words, labels)``: the log weight of a word lying in such a
            span, which is minus infinity where it cannot; ``rejected_places``, ``(sentences,
            spans, 2)``: the first and last words of rejected spans; and ``rejected``,
            ``(sentences, spans, labels)``, which is 1 for their labels.
        """
        labels = len(self.labels)
        most = max(len(example.unknown.rejected) for example in examples if example.unknown)
        allowed = np.full((*batch["word_mask"].shape, labels), -np.inf, np.float32)
        places = np.zeros((len(examples), most, 2), np.int64)
        rejected = np.zeros((len(examples), most, labels), np.float32)
        for at, example in enumerate(examples):
            if example.unknown is None:
                continue
            allowed[at, : example.words] = example.unknown.weights
            for row, (first, last, label) in enumerate(example.unknown.rejected):
                places[at, row], rejected[at, row, label] = (first, last), 1
        return {"allowed": allowed, "rejected_places": places, "rejected": rejected}

    def decode(
        self, outputs: Arrays, examples: Sequence[NestedSentence], *, gold: bool = False
    ) -> list[Runs]:
        """Return each sentence's likely spans or, with `gold`, how the model sees its gold ones."""
        chosen = np.flatnonzero(outputs["is_gold"] == gold)
        places, logits, labels = (
            outputs[n].take(chosen, 0) for n in ("places", "logits", "labels")
        )
        # In double precision, so that an audit can tell a likely span from a certain one.
        found = np.exp(-np.logaddexp(0, -logits.astype(float)))
        return Runs(places, found, labels).by_sentence(len(examples))

    def assemble(self, corpus: EncodedCorpus, results: Mapping[int, Runs]) -> list[Candidates]:
        return propose_candidates(corpus, results)
