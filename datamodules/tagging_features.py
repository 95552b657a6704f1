"""Documents to sentences of subword windows and word tags, and predicted tags back to spans."""

import logging
import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise
from typing import Literal, NamedTuple

from datamodules.features import Batch, Example, Purpose
from datamodules.padding import length_mask, padded
from datamodules.subwords import Subwords, Window
from datamodules.windows import plan_windows
from standoff import UNTYPED, Document, Span
from standoff.alignment import Overlaps, align
from standoff.document import Range
from standoff.errors import DataError
from standoff.segmentation import segment, trim, words_by_sentence
from standoff.tags import Chunk, Scheme, decode_tags, encode_tags, tag_names

logger = logging.getLogger(__name__)

# In words. These bound the memory of one batch when a text has no sentence breaks.
_LONGEST_SENTENCE = 20_000
_LONGEST_TRAINING_SENTENCE = 512
# The Treebank's spellings and typographic ones, as an encoder meets them in plain text.
_PLAIN_WORDS = {
    **{"-LRB-": "(", "-RRB-": ")", "-LSB-": "[", "-RSB-": "]", "-LCB-": "{", "-RCB-": "}"},
    **{"``": '"', "''": '"', "“": '"', "”": '"', "`": "'", "‘": "'", "—": "--", "…": "..."},
}

TagScheme = Literal["IO", "BIO", "BIOES", "words"]
"""With ``words``, every word is a span of its own and no tag means "outside"."""


@dataclass(frozen=True, slots=True)
class Sentence(Example):
    """A sentence, which is decoded as one sequence however many windows it needs.

    Attributes:
        ranges: Its words, in the document's text.
        windows: Its encoder inputs.
        first_subwords: For each word, a window and a position in that window.
        tags: For each word, its gold tag; None when predicting.
    """

    ranges: Sequence[Range]
    windows: list[Window]
    first_subwords: list[tuple[int, int]]
    tags: list[int] | None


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
class TaggingFeaturizer:
    """The tagger's encoding. `SequenceTagger` documents the settings."""

    subwords: Subwords
    labels: list[str]
    scheme: TagScheme
    typed: bool
    overlaps: Overlaps
    line_breaks_end_sentences: bool
    treebank: bool

    def __post_init__(self) -> None:
        self.written_as: Scheme = "BIOES" if self.scheme == "words" else self.scheme
        self.tags = tag_names(self.labels, self.written_as)
        if self.scheme == "words":
            self.tags = [tag for tag in self.tags if tag.startswith("S-")]
        self._tag_ids = {tag: index for index, tag in enumerate(self.tags)}

    def segment(self, document: Document) -> Document:
        return segment(
            document,
            line_breaks_end_sentences=self.line_breaks_end_sentences,
            treebank=self.treebank,
        )

    def examples(self, documents: Sequence[Document], purpose: Purpose) -> list[Sentence]:
        segmented = [self.segment(document) for document in documents]
        distinct = {d.text[start:end] for d in segmented for start, end in d.words or ()}
        by_form = self.subwords.split(map(self._form, distinct))
        pieces = {word: by_form[self._form(word)] for word in distinct}
        changes: Counter[str] = Counter()
        longest = _LONGEST_TRAINING_SENTENCE if purpose == "training" else _LONGEST_SENTENCE
        examples = []
        for index, document in enumerate(segmented):
            sentences = [
                sentence[start : start + longest]
                for sentence in words_by_sentence(document)
                for start in range(0, len(sentence), longest)
            ]
            tags = (
                None
                if purpose == "prediction"
                else self._gold(document, sentences, changes, purpose)
            )
            for at, ranges in enumerate(sentences):
                words = [pieces[document.text[start:end]] for start, end in ranges]
                examples.append(self._sentence(index, ranges, words, tags[at] if tags else None))
        if purpose == "training" and +changes:
            logger.warning(
                "Of %d training spans, %s. Scores use the spans as given.",
                sum(len(document.spans) for document in documents),
                "; ".join(f"{count} {change}" for change, count in (+changes).most_common()),
            )
        return examples

    def collate(self, examples: Sequence[Sentence]) -> Batch:
        """Pad sentences into a batch.

        Returns:
            What `Subwords.pad` does, with a position for each word; and ``word_mask``,
            ``word_index`` (into those positions) and perhaps ``tags``, ``(sentences, words)``.
        """
        windows_before = accumulate((len(example.windows) for example in examples), initial=0)
        batch = self.subwords.pad(
            [window for example in examples for window in example.windows],
            (
                (before + window, at)
                for example, before in zip(examples, windows_before, strict=False)
                for window, at in example.first_subwords
            ),
        )
        lengths = [example.words for example in examples]
        batch["word_mask"] = mask = length_mask(lengths, max(lengths))
        batch["word_index"] = padded([range(sum(lengths))], mask)
        if examples[0].tags is not None:
            batch["tags"] = padded((example.tags or () for example in examples), mask)
        return batch

    def spans(self, text: str, sentence: Sentence, predicted: TaggedWords) -> list[Span]:
        """Read spans off a sentence's tags, scoring each by its probability."""
        spans = []
        for first, stop, label in decode_tags([self.tags[tag] for tag in predicted.tags]):
            # Words that a file gave may be blank.
            start, end = trim(text, sentence.ranges[first][0], sentence.ranges[stop - 1][1])
            if start < end:
                spans.append(Span(start, end, label, round(predicted.probability(first, stop), 6)))
        return spans

    def _form(self, word: str) -> str:
        """Spell a word alike whether it comes from a Treebank file or from ordinary prose."""
        if not self.treebank:
            return word
        return _PLAIN_WORDS.get(word) or word.replace("\\/", "/").replace("’", "'")

    def _gold(
        self,
        document: Document,
        sentences: Sequence[Sequence[Range]],
        changes: Counter[str],
        purpose: Purpose,
    ) -> list[list[int]]:
        spans = [span if self.typed else replace(span, label=UNTYPED) for span in document.spans]
        known = replace(document, spans=tuple(s for s in spans if s.label in self.labels))
        rows = []
        for sentence, chunks in zip(
            sentences, align(known, sentences, self.overlaps, changes), strict=True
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

    def _sentence(
        self, document: int, ranges: Sequence[Range], words: list[list[int]], tags: list[int] | None
    ) -> Sentence:
        ids = [id for word in words for id in word]
        firsts = list(accumulate(map(len, words[:-1]), initial=0))
        capacity, text_start = self.subwords.capacity, self.subwords.text_start
        starts, owners = plan_windows(len(ids), firsts, capacity)
        return Sentence(
            document=document,
            subwords=len(ids),
            words=len(words),
            decisions=len(words),
            ranges=ranges,
            windows=[self.subwords.window(ids[start : start + capacity]) for start in starts],
            first_subwords=[
                (owner, text_start + first - starts[owner])
                for first, owner in zip(firsts, owners, strict=True)
            ],
            tags=tags,
        )


def _touching(chunks: Sequence[Chunk]) -> int:
    return sum(a.end == b.start and a.label == b.label for a, b in pairwise(chunks))
