"""Gold spans to runs of words that may overlap, each with its labels."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from datamodules.features import Batch, Purpose
from datamodules.padding import length_mask, padded
from datamodules.sentence_features import Sentence, SentenceFeaturizer
from standoff import Document
from standoff.alignment import align
from standoff.document import Range

WordSpans = dict[tuple[int, int], list[int]]
"""The labels of each span, by its first and last word."""

NestedSentence = Sentence[WordSpans]


@dataclass
class NestedFeaturizer(SentenceFeaturizer[WordSpans]):
    """The span finder's encoding."""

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

    def collate_gold(self, gold: Sequence[WordSpans], word_mask: Tensor) -> Batch:
        """Pad the spans.

        Returns:
            ``span_mask``, ``firsts`` and ``lasts``, ``(sentences, spans)``, and ``targets``,
            ``(sentences, spans, labels)``, which is 1 for each of a span's labels.
        """
        counts = list(map(len, gold))
        # With no place for a span, the label layers would get no gradient, and DDP would wait.
        mask = length_mask(counts, max(1, *counts))
        places = [
            (sentence, span, label)
            for sentence, spans in enumerate(gold)
            for span, labels in enumerate(spans.values())
            for label in labels
        ]
        targets = torch.zeros(*mask.shape, len(self.labels))
        targets[torch.tensor(places, dtype=torch.long).reshape(-1, 3).unbind(dim=1)] = 1
        return {
            "span_mask": mask,
            "firsts": padded(([first for first, _ in spans] for spans in gold), mask),
            "lasts": padded(([last for _, last in spans] for spans in gold), mask),
            "targets": targets,
        }
