"""Documents to sentences of subword windows, for the models that find spans among words."""

import logging
from abc import abstractmethod
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, chain
from typing import Generic, TypeVar

import numpy as np

from datamodules.encoding.case import CAPITALISED, LOWER, cases_of
from datamodules.encoding.context import share_room
from datamodules.encoding.featurizer import EncodedCorpus, Example, Featurizer, Purpose
from datamodules.encoding.padding import Arrays, integers, length_mask
from datamodules.encoding.partial import Unknown, find_unknown, with_prior
from datamodules.encoding.running_text import EncodedWords, RunningText, places_in_subwords
from datamodules.encoding.spacing import joined_by_script
from datamodules.encoding.windows import plan_windows
from datamodules.settings import Role, Settings, option
from datamodules.spec import Learned, ModelSpec
from postprocess.decoding.chain import Array
from standoff import UNTYPED, Document
from standoff.document import Range
from standoff.errors import DataError

logger = logging.getLogger(__name__)

# The Treebank's spellings and typographic ones, as an encoder meets them in plain text.
_PLAIN_WORDS = {
    **{"-LRB-": "(", "-RRB-": ")", "-LSB-": "[", "-RSB-": "]", "-LCB-": "{", "-RCB-": "}"},
    **{"``": '"', "''": '"', "“": '"', "”": '"', "`": "'", "‘": "'", "—": "--", "…": "..."},
}


@dataclass(frozen=True, kw_only=True)
class SentenceSettings(Settings):
    """The settings of a model that finds spans among a sentence's words.

    Attributes:
        typed: Whether spans keep their labels. With false, all are labelled SPAN.
        mark_case: Whether an uncased encoder is told which words have capitals.
    """

    typed: bool = option(True, Role.ARCHITECTURE)
    mark_case: bool = option(False, Role.ARCHITECTURE)


@dataclass(frozen=True, kw_only=True)
class SentenceLearned(Learned):
    """What such a model takes from its training documents.

    Attributes:
        treebank: Whether raw text is cut into words as the Penn Treebank does.
    """

    treebank: bool = False


SettingsT = TypeVar("SettingsT", bound=SentenceSettings)
LearnedT = TypeVar("LearnedT", bound=SentenceLearned)
Gold = TypeVar("Gold")


@dataclass(frozen=True, slots=True)
class Sentence(Example, Generic[Gold]):
    """A sentence, which is decoded as one sequence however many windows it needs.

    Attributes:
        ranges: Its words' starts and ends in the document's text, ``(words, 2)``.
        windows: The ids of each of its encoder inputs, without special tokens.
        types: Their token types, if those tell the words' case.
        first_subwords: ``(words, 4)``: the window that a word is read from, its subword's place
            in that window, and how many words before and after it share that subword.
        gold: What the model should find in it; None when predicting.
        unknown: What else it may hold; None unless it is only partly annotated.
    """

    ranges: Array
    windows: list[Array]
    types: list[Array]
    first_subwords: Array
    gold: Gold | None
    unknown: Unknown | None = None


class SentenceFeaturizer(Featurizer[SettingsT, LearnedT], Generic[SettingsT, LearnedT, Gold]):
    """Makes an example of each sentence. Subclasses add the targets, and the way back to spans."""

    #: Whether a word can lie outside all spans.
    has_outside = True

    def __init__(self, spec: ModelSpec[SettingsT, LearnedT]) -> None:
        super().__init__(spec)
        self._running_text = RunningText(self.subwords, _plain if self.learned.treebank else str)

    @abstractmethod
    def gold(
        self,
        document: Document,
        sentences: Sequence[Sequence[Range]],
        changes: Counter[str],
        purpose: Purpose,
    ) -> list[Gold]:
        """Return each sentence's targets, and count in `changes` what they cannot express."""

    @abstractmethod
    def collate_gold(self, gold: Sequence[Gold], word_mask: Array) -> Arrays:
        """Pad some sentences' targets."""

    def collate_unknown(self, examples: Sequence[Sentence[Gold]], batch: Arrays) -> Arrays:
        """Add to the targets of a batch in which some sentence is only partly annotated."""
        raise DataError(f"{type(self).__name__} needs text that is annotated in full.")

    def segment(self, document: Document) -> Document:
        return self.learned.cutter.segment(
            document,
            line_breaks_end_sentences=self.settings.line_breaks_end_sentences,
            treebank=self.learned.treebank,
        )

    def sentences(self, document: Document, purpose: Purpose) -> list[Sequence[Range]]:
        """List the words of a segmented document's units, and divide any that is too long."""
        return self.learned.cutter.pieces(document, is_training=purpose == "training")

    def encode(self, documents: Sequence[Document], purpose: Purpose) -> EncodedCorpus:
        """Encode the documents. They gain their sentences, which predictions then carry."""
        segmented = [self.segment(document) for document in documents]
        with_sentences = [
            given.with_cuts(given.words, cut.sentences) if cut.sentences else given
            for given, cut in zip(documents, segmented, strict=True)
        ]
        return EncodedCorpus(with_sentences, self.examples(segmented, purpose))

    def examples(self, documents: Sequence[Document], purpose: Purpose) -> list[Sentence[Gold]]:
        segmented = [self.segment(document) for document in documents]
        by_document = [self.sentences(document, purpose) for document in segmented]
        changes: Counter[str] = Counter()
        gold: list[Gold | None] = []
        unknown: list[Unknown | None] = []
        known = segmented if purpose == "prediction" else self.with_known_labels(segmented)
        for document, sentences in zip(known, by_document, strict=True):
            if purpose == "prediction":
                gold += [None] * len(sentences)
            else:
                gold += self.gold(document, sentences, changes, purpose)
                unknown += find_unknown(document, sentences, self.labels)
        words = chain.from_iterable(chain.from_iterable(by_document))
        ranges = integers(chain.from_iterable(words)).reshape(-1, 2)
        encoded, types = self._encode(segmented, by_document, ranges)
        examples = self._lay_out(by_document, ranges, encoded, types, gold)
        if any(unknown):
            if purpose == "training" and self.has_outside:
                totals = Counter(span.label for document in known for span in document.spans)
                unknown = with_prior(unknown, integers(totals[label] for label in self.labels))
            examples = [replace(e, unknown=own) for e, own in zip(examples, unknown, strict=True)]
        if purpose != "training":
            return examples
        examples = _without_blanks(examples)
        if +changes:
            logger.warning(
                "Of %d training spans, %s. Scores use the spans as given.",
                sum(len(document.spans) for document in documents),
                "; ".join(f"{count} {change}" for change, count in (+changes).most_common()),
            )
        return examples

    def collate(self, examples: Sequence[Sentence[Gold]]) -> Arrays:
        """Pad sentences into a batch.

        Returns:
            What `Subwords.pad` does, with a position for each word; ``word_places``,
            ``(positions, 2)``, the words before and after each that share its subword;
            ``word_mask`` and ``word_index`` (into the positions), ``(sentences, words)``; and
            any targets.
        """
        lengths = [example.words for example in examples]
        windows = [window for example in examples for window in example.windows]
        words = np.concatenate([example.first_subwords for example in examples])
        counts = integers(len(example.windows) for example in examples)
        words[:, 0] += np.repeat(counts.cumsum() - counts, lengths)
        types = [own for example in examples for own in example.types]
        batch = self.subwords.pad_texts(windows, words[:, :2], types)
        batch["word_places"] = words[:, 2:].copy()
        batch["word_mask"] = mask = length_mask(lengths, max(lengths))
        batch["word_index"] = np.zeros(mask.shape, np.int64)
        batch["word_index"][mask] = np.arange(len(words))
        gold = [example.gold for example in examples if example.gold is not None]
        if gold:
            batch |= self.collate_gold(gold, mask)
        if any(example.unknown for example in examples):
            batch |= self.collate_unknown(examples, batch)
        return batch

    def with_known_labels(self, documents: Sequence[Document]) -> list[Document]:
        """Keep the spans that the model has a label for. An untyped one has one for all."""
        if not self.settings.typed:
            types = {span.label for document in documents for span in document.spans}
            types.update(*(document.annotated_labels or () for document in documents))
            documents = [_untyped(document, types) for document in documents]
        return [
            replace(d, spans=tuple(span for span in d.spans if span.label in self.labels))
            for d in documents
        ]

    def _encode(
        self,
        documents: Sequence[Document],
        by_document: Sequence[Sequence[Sequence[Range]]],
        ranges: Array,
    ) -> tuple[EncodedWords, Array | None]:
        """Tokenise the words of all sentences at once. Each sentence starts after a space.

        Returns:
            Also each subword's token type, if that tells of case.
        """
        words = [
            document.text[start:end]
            for document, sentences in zip(documents, by_document, strict=True)
            for sentence in sentences
            for start, end in sentence
        ]
        sentences = list(chain.from_iterable(by_document))
        joined = np.zeros(len(words), bool)
        if self.subwords.format.spacing == "script":
            joined = joined_by_script(words)
        elif self.subwords.format.spacing == "text":
            joined[1:] = ranges[1:, 0] == ranges[:-1, 1]
        lengths = integers(map(len, sentences))
        joined[lengths.cumsum() - lengths] = False
        encoded = self._running_text.encode(words, joined)
        if (first_type := self.subwords.format.first_case_type) is None:
            return encoded, None
        cases = cases_of(words, _plain if self.learned.treebank else None)
        types, is_marked = np.zeros_like(encoded.ids), cases != LOWER
        types[encoded.firsts[is_marked]] = first_type + cases[is_marked] - CAPITALISED
        return encoded, types

    def _lay_out(
        self,
        by_document: Sequence[Sequence[Sequence[Range]]],
        ranges: Array,
        encoded: EncodedWords,
        types: Array | None,
        gold: Sequence[Gold | None],
    ) -> list[Sentence[Gold]]:
        """Give each sentence its windows. Their arrays are views of those of the whole corpus."""
        context, capacity = self.learned.context, self.subwords.capacity
        # Where each sentence starts among all the words, and among all the subwords.
        words = list(accumulate(map(len, chain.from_iterable(by_document)), initial=0))
        starts = encoded.run_starts[words].tolist()
        table = np.zeros((words[-1], 4), np.int64)
        table[:, 1], table[:, 2:] = encoded.firsts, places_in_subwords(encoded.firsts)
        table[:, 1] -= np.repeat(encoded.run_starts[words[:-1]], np.diff(words))
        examples: list[Sentence[Gold]] = []
        for document, sentences in enumerate(by_document):
            first = len(examples)
            earliest, latest = starts[first], starts[first + len(sentences)]
            for at in range(first, first + len(sentences)):
                start, end, own = starts[at], starts[at + 1], slice(words[at], words[at + 1])
                first_subwords = table[own]
                if context:
                    sides = min(context, start - earliest), min(context, latest - end)
                    before, after = share_room(*sides, capacity - (end - start))
                    start, end = start - before, end + after
                    first_subwords[:, 1] += before
                windows = _windows(start, end, first_subwords, capacity)
                examples.append(
                    Sentence(
                        document=document,
                        subwords=end - start,
                        words=len(first_subwords),
                        decisions=len(first_subwords),
                        ranges=ranges[own],
                        windows=[encoded.ids[window] for window in windows],
                        types=[] if types is None else [types[window] for window in windows],
                        first_subwords=first_subwords,
                        gold=gold[at],
                    )
                )
        return examples


def _untyped(document: Document, types: set[str]) -> Document:
    """Drop the labels. Spans may be missing unless all of the corpus's types were looked for."""
    looked_for = document.annotated_labels
    return replace(
        document,
        spans=tuple(replace(span, label=UNTYPED) for span in document.spans),
        annotated_labels=None if looked_for is None or types <= set(looked_for) else (),
    )


def _without_blanks(examples: list[Sentence[Gold]]) -> list[Sentence[Gold]]:
    """Leave out the sentences of which nothing is known, and say how many are partly annotated."""
    kept = [e for e in examples if not (e.unknown and e.unknown.is_blank)]
    if examples and not kept:
        raise DataError(
            "No training sentence has any annotation. Mark spans, or tag the words that lie "
            "outside all spans with O."
        )
    if blank := len(examples) - len(kept):
        logger.warning(
            "Left out %d of %d training sentences, in which nothing is annotated.",
            *(blank, len(examples)),
        )
    if partial := sum(example.unknown is not None for example in kept):
        logger.info("%d of %d training sentences are partly annotated.", partial, len(kept))
    return kept


def _windows(start: int, end: int, first_subwords: Array, capacity: int) -> list[slice]:
    """Cut a sentence's range of subwords into windows, and point `first_subwords` into those."""
    if end - start <= capacity:
        return [slice(start, end)]
    starts, owners = plan_windows(end - start, first_subwords[:, 1].tolist(), capacity)
    first_subwords[:, 0] = owners
    first_subwords[:, 1] -= integers(starts)[owners]
    return [slice(start + at, start + at + capacity) for at in starts]


def _plain(word: str) -> str:
    """Spell a word alike whether it comes from a Treebank file or from ordinary prose."""
    return _PLAIN_WORDS.get(word) or word.replace("\\/", "/").replace("’", "'")
