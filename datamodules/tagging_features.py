"""Gold spans to word tags, and predicted tags back to spans."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal, NamedTuple

from torch import Tensor

from datamodules.features import Batch, Purpose
from datamodules.padding import padded
from datamodules.sentence_features import Sentence, SentenceFeaturizer
from postprocess.selection import SCORE_DIGITS
from standoff import Document, Span
from standoff.alignment import Overlaps, align
from standoff.document import Range
from standoff.errors import DataError
from standoff.tags import Chunk, Scheme, decode_tags, encode_tags, tag_names

TagScheme = Literal["IO", "BIO", "BIOES", "words"]
"""With ``words``, every word is a span of its own and no tag means "outside"."""

TaggedSentence = Sentence[list[int]]


class TaggedWords(NamedTuple):
    """For each word of a sentence, its predicted tag and the three factors of `span_factors`."""

    tags: list[int]
    opens: list[float]
    leads_on: list[float]
    closes: list[float]

    def probability(self, first: int, stop: int) -> float:
        """How likely the span is that these tags put on the words `first` to `stop`."""
        return (
            self.opens[first] * math.prod(self.leads_on[first : stop - 1]) * self.closes[stop - 1]
        )


@dataclass
class TaggingFeaturizer(SentenceFeaturizer[list[int]]):
    """The tagger's encoding, whose targets are ``tags``, ``(sentences, words)``."""

    scheme: TagScheme
    overlaps: Overlaps

    def __post_init__(self) -> None:
        self.written_as: Scheme = "BIOES" if self.scheme == "words" else self.scheme
        self.tags = tag_names(self.labels, self.written_as)
        if self.scheme == "words":
            self.tags = [tag for tag in self.tags if tag.startswith("S-")]
        self._tag_ids = {tag: index for index, tag in enumerate(self.tags)}

    def gold(
        self,
        document: Document,
        sentences: Sequence[Sequence[Range]],
        changes: Counter[str],
        purpose: Purpose,
    ) -> list[list[int]]:
        rows = []
        for sentence, chunks in zip(
            sentences, align(document, sentences, self.overlaps, changes), strict=True
        ):
            if self.scheme == "IO":
                changes["fused with a neighbour, which IO cannot keep apart"] += _touching(chunks)
            tags = encode_tags(chunks, len(sentence), self.written_as)
            odd = [
                word for word, tag in zip(sentence, tags, strict=True) if tag not in self._tag_ids
            ]
            if odd and purpose == "training":
                raise DataError(
                    f"Document {document.id!r}: the word {document.text[slice(*odd[0])]!r} is not "
                    "a span of its own, as --model.scheme words needs. Use the scheme BIO."
                )
            rows.append([self._tag_ids.get(tag, 0) for tag in tags])
        return rows

    def collate_gold(self, gold: Sequence[list[int]], word_mask: Tensor) -> Batch:
        return {"tags": padded(gold, word_mask)}

    def spans(self, text: str, sentence: TaggedSentence, predicted: TaggedWords) -> list[Span]:
        """Read spans off a sentence's tags, scoring each by its probability."""
        return [
            Span(*offsets, label, round(predicted.probability(first, stop), SCORE_DIGITS))
            for first, stop, label in decode_tags([self.tags[tag] for tag in predicted.tags])
            if (offsets := sentence.offsets(text, first, stop))
        ]


def _touching(chunks: Sequence[Chunk]) -> int:
    return sum(a.end == b.start and a.label == b.label for a, b in pairwise(chunks))
