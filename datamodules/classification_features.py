"""Documents to one example for each distinct span: its windows, features and labels."""

import logging
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from itertools import pairwise
from typing import Literal

import torch

import postprocess
from datamodules.context import nearest
from datamodules.features import Batch, Example, Purpose
from datamodules.padding import integers
from datamodules.recurrence import Recurrences
from datamodules.span_inputs import SpanWindow, capacity_of, lay_out
from datamodules.subwords import Subwords, Window
from standoff import Document
from standoff.document import Range
from standoff.segmentation import segment
from standoff.words import find_words

logger = logging.getLogger(__name__)

LengthUnit = Literal["characters", "words", "subwords"]

# No subword is this long on average, so context beyond it could never fit in a window.
_CHARACTERS_PER_SUBWORD = 20


@dataclass(frozen=True, slots=True)
class SpanExample(Example):
    """A span, encoded once however many rows the input has for it.

    Attributes:
        offsets: Its place in the document's text.
        windows: Its encoder inputs; more than one only for a very long span.
        length: Its length in the chosen unit.
        marks: Its counts of question and exclamation marks.
        recurrences: How often its phrase occurs before it and after it, or nothing.
        gazetteer: Each label's share of the phrase's occurrences in training, or nothing.
        labels: Its gold labels; None when predicting.
    """

    offsets: Range
    windows: list[SpanWindow]
    length: int
    marks: tuple[int, int]
    recurrences: tuple[int, ...]
    gazetteer: list[float]
    labels: list[int] | None


@dataclass
class ClassificationFeaturizer:
    """The classifier's encoding. `SpanClassifier` documents the settings.

    Attributes:
        markers: The ids that enclose the span, if any do, or None for the pair (span, context).
        knowledge: What holds the gazetteer, or None if it is not a feature.
        summary_is_last: Whether a window's last subword sums it up, and not its first.
        reads_span: Whether the head needs the states of the span's own subwords.
        most_recurrences: Where their count stops, or None if they are not a feature.
        context: The most subwords that are read on each side of the span's sentence.
    """

    subwords: Subwords
    labels: list[str]
    markers: tuple[int, ...] | None
    length_unit: LengthUnit
    knowledge: postprocess.Knowledge | None
    line_breaks_end_sentences: bool
    summary_is_last: bool = False
    reads_span: bool = True
    most_recurrences: int | None = None
    context: int = 0

    @property
    def is_unmarked(self) -> bool:
        """Whether the input does not show the span, and so serves all those of a sentence."""
        return self.markers == ()

    def examples(self, documents: Sequence[Document], purpose: Purpose) -> list[SpanExample]:
        parts = [dict(self._parts(document)) for document in documents]
        pieces = self.subwords.split(
            word for spans in parts for five in spans.values() for part in five for word in part
        )
        examples = []
        for index, (document, shares) in enumerate(
            zip(documents, self._gazetteer_shares(documents, purpose), strict=True)
        ):
            gold = {} if purpose == "prediction" else self._gold(document)
            recurrences = self._recurrences(document)
            previous = None
            for (start, end), words in parts[index].items():
                ids = [[id for word in part for id in pieces[word]] for part in words]
                windows, span = self._lay_out(*ids), ids[2]
                phrase = document.text[start:end]
                lengths = {
                    "characters": end - start,
                    "words": max(1, len(phrase.split())),
                    "subwords": len(span),
                }
                inputs = [window for window, _ in windows]
                labels = gold.get((start, end))
                examples.append(
                    SpanExample(
                        document=index,
                        subwords=sum(len(window.ids) for window, _ in windows),
                        words=sum(map(len, words[1:-1])),
                        decisions=len(labels or ()),
                        shares_input=self.is_unmarked and inputs == previous,
                        offsets=(start, end),
                        windows=windows,
                        length=lengths[self.length_unit],
                        marks=(phrase.count("?"), phrase.count("!")),
                        recurrences=recurrences.get((start, end), ()),
                        gazetteer=shares.get((start, end), []),
                        labels=labels,
                    )
                )
                previous = inputs
        if purpose == "training":
            rows = sum(len(document.spans) for document in documents)
            if repeated := rows - sum(example.decisions for example in examples):
                logger.warning("Of %d training spans, %d left out as duplicates.", rows, repeated)
        return examples

    def collate(self, examples: Sequence[SpanExample]) -> Batch:
        """Pad spans into a batch.

        Returns:
            What `Subwords.pad` does, with positions for each window's summary and then for each
            subword of the spans; ``summary_owner`` and ``subword_owner``, the span of each of
            those; ``length``, ``(spans,)``; ``marks`` and ``recurrences``, ``(spans, 2)``;
            ``gazetteer`` and perhaps the multi-hot ``targets``, ``(spans, labels)``.
        """
        # Spans with the same window, as in an unmarked sentence, are encoded once.
        rows: dict[tuple[tuple[int, ...], ...], int] = {}
        summaries, subwords = [], []
        for owner, example in enumerate(examples):
            for window, span in example.windows:
                row = rows.setdefault(tuple(map(tuple, window)), len(rows))
                summaries.append((owner, row, len(window.ids) - 1 if self.summary_is_last else 0))
                subwords += [(owner, row, at) for at in span if self.reads_span]
        batch = self.subwords.pad(
            [Window(*map(list, window)) for window in rows],
            ((row, at) for _, row, at in summaries + subwords),
        )
        batch["summary_owner"] = integers(owner for owner, _, _ in summaries)
        batch["subword_owner"] = integers(owner for owner, _, _ in subwords)
        batch["length"] = torch.tensor([example.length for example in examples])
        batch["marks"] = torch.tensor([example.marks for example in examples])
        batch["recurrences"] = torch.tensor([example.recurrences for example in examples])
        batch["gazetteer"] = torch.tensor([example.gazetteer for example in examples])
        if examples[0].labels is not None:
            batch["targets"] = torch.zeros(len(examples), len(self.labels))
            for row, example in enumerate(examples):
                batch["targets"][row, example.labels] = 1
        return batch

    def _lay_out(
        self,
        earlier: list[int],
        before: list[int],
        span: list[int],
        after: list[int],
        later: list[int],
    ) -> list[SpanWindow]:
        # Neighbours get only what the sentence leaves, so its spans can still share a window.
        room = capacity_of(self.subwords, self.markers) - len(before) - len(span) - len(after)
        if self.markers is None:
            room -= len(span)
        earlier = earlier[max(0, len(earlier) - self.context) :]
        earlier, later = nearest(earlier, later[: self.context], room)
        return lay_out(self.subwords, earlier + before, span, after + later, self.markers)

    def _parts(self, document: Document) -> Iterator[tuple[Range, list[list[str]]]]:
        """Yield each distinct span's offsets and five lists of words.

        Those are the words before its sentence, before it, in it, after it and after its sentence.
        In text order, so that the order of the input's rows cannot reach the model.
        """
        if not document.spans:
            return
        text, reach = document.text, self.subwords.max_length * _CHARACTERS_PER_SUBWORD
        segmented = segment(document, line_breaks_end_sentences=self.line_breaks_end_sentences)
        starts = [0, *(start for start, _ in segmented.sentences or ()), len(text)]
        # With its punctuation cut off, a sentence has the same words wherever its spans end.
        words = find_words(text, 0, len(text)) if self.is_unmarked else None
        neighbours = cache(partial(self._neighbours, text, words))
        for start, end in sorted({(span.start, span.end) for span in document.spans}):
            phrase = text[start:end]
            # Whitespace at a span's edge must not bring in the neighbouring sentence.
            first, last = end - len(phrase.lstrip()), start + len(phrase.rstrip())
            left = max(starts[bisect_right(starts, first) - 1], start - reach)
            right = min(starts[bisect_left(starts, last)], end + reach)
            before, span, after = (
                _words_between(text, words, *part) for part in pairwise((left, start, end, right))
            )
            earlier, later = neighbours(min(left, start), max(right, end))
            yield (start, end), [earlier, before, span or [""], after, later]

    def _neighbours(
        self, text: str, words: Sequence[Range] | None, start: int, end: int
    ) -> tuple[list[str], list[str]]:
        """Return enough words on each side of a sentence for `context` subwords."""
        reach = self.context * _CHARACTERS_PER_SUBWORD
        earlier = _words_between(text, words, max(0, start - reach), start)
        later = _words_between(text, words, end, end + reach)
        return earlier[-self.context :], later[: self.context]

    def _recurrences(self, document: Document) -> dict[Range, tuple[int, int]]:
        if (most := self.most_recurrences) is None or not document.spans:
            return {}
        elsewhere = Recurrences(document.text)
        return {(s.start, s.end): elsewhere.count(s.start, s.end, most) for s in document.spans}

    def _gold(self, document: Document) -> dict[Range, list[int]]:
        given: defaultdict[Range, set[str]] = defaultdict(set)
        for span in document.spans:
            given[span.start, span.end].add(span.label)
        return {
            offsets: [at for at, label in enumerate(self.labels) if label in labels]
            for offsets, labels in given.items()
        }

    def _gazetteer_shares(
        self, documents: Sequence[Document], purpose: Purpose
    ) -> list[dict[Range, list[float]]]:
        if (knowledge := self.knowledge) is None:
            return [{} for _ in documents]
        if purpose == "training":
            shares = postprocess.out_of_fold_distributions(documents, self.labels)
        else:
            shares = [
                [
                    postprocess.gazetteer_distribution(
                        knowledge, d.text[s.start : s.end], self.labels
                    )
                    for s in d.spans
                ]
                for d in documents
            ]
        return [
            {(span.start, span.end): row for span, row in zip(document.spans, rows, strict=True)}
            for document, rows in zip(documents, shares, strict=True)
        ]


def _words_between(text: str, words: Sequence[Range] | None, start: int, end: int) -> list[str]:
    """With no `words`, cut at whitespace only, which gives the subwords of running text."""
    if words is None or start >= end:
        return text[start:end].split()
    first = bisect_right(words, start, key=lambda word: word[1])
    stop = bisect_left(words, end, key=lambda word: word[0])
    return [text[max(start, left) : min(end, right)] for left, right in words[first:stop]]
