"""The tagger's task: gold spans to word tags, and the network's emissions back to spans."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

import numpy as np

from datamodules.encoding.candidates import propose_candidates, propose_spans
from datamodules.encoding.featurizer import EncodedCorpus, Purpose
from datamodules.encoding.padding import Arrays, integers, padded
from datamodules.encoding.partial import Unknown
from datamodules.encoding.sentences import (
    Sentence,
    SentenceFeaturizer,
    SentenceLearned,
    SentenceSettings,
)
from datamodules.settings import Role, option
from datamodules.spec import ModelSpec
from postprocess import TAGGER, Proposal
from postprocess.decoding.chain import Array, Moves
from postprocess.decoding.marginals import SpanMarginals
from postprocess.decoding.paths import TagPaths, continuations
from postprocess.decoding.runs import Runs
from standoff import Document
from standoff.alignment import Overlaps, align
from standoff.document import Range
from standoff.errors import ConfigError, DataError
from standoff.spans import merge_overlapping, overlaps_any
from standoff.tags import OUTSIDE, Chunk, Scheme, decode_tags, encode_tags, tag_names

HeadName = Literal["dense", "crf", "bilstm_crf"]
TaggedSentence = Sentence[list[int]]


@dataclass(frozen=True, kw_only=True)
class TaggerSettings(SentenceSettings):
    """The settings of `SequenceTagger`.

    Attributes:
        head: A dense layer alone, a CRF, or a BiLSTM and a CRF.
        scheme: How spans are written as tags. With words, each word gets one label.
        overlaps: What is trained on where gold spans overlap: the longest, or their union.
        lstm_size: The BiLSTM's hidden size in each direction.
        decoding: Output the spans of the best tag path, or those whose marginal probability
            reaches a threshold tuned on validation data. For the overlap metric, those are the
            runs of words that are likely to lie within a span.
        read_label_names: Whether a new head with no BiLSTM starts from what the labels' names mean
            to the encoder, and not at random.
        report_flattened: Also report flattened_f1, against gold whose nested and neighbouring
            spans are fused.
        crf_on_device: Compute the CRF's loss on the GPU, so that a step never waits for the host.
            It has not been timed on one.
    """

    head: HeadName = option("crf", Role.ARCHITECTURE)
    scheme: Literal["IO", "BIO", "BIOES", "words"] = option("BIO", Role.ARCHITECTURE)
    overlaps: Overlaps = option("longest", Role.READING)
    lstm_size: int = option(256, Role.ARCHITECTURE)
    decoding: Literal["path", "marginals"] = option("path", Role.READING)
    read_label_names: bool = False
    report_flattened: bool = option(False, Role.EVALUATION)
    crf_on_device: bool = option(False, Role.RUNTIME)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.lstm_size < 1:
            raise ConfigError(f"--model.lstm_size is {self.lstm_size}; it must be at least 1.")


class TaggingFeaturizer(SentenceFeaturizer[TaggerSettings, SentenceLearned, list[int]]):
    """Makes an example of each sentence. Its targets are ``tags``, ``(sentences, words)``.

    Attributes:
        tags: The tags' names, in the order of the emissions.
        written_as: The scheme that they are written in.
    """

    kind = TAGGER
    settings_class = TaggerSettings
    learned_class = SentenceLearned

    def __init__(self, spec: ModelSpec[TaggerSettings, SentenceLearned]) -> None:
        super().__init__(spec)
        scheme = self.settings.scheme
        self.written_as: Scheme = "BIOES" if scheme == "words" else scheme
        self.tags = tag_names(self.labels, self.written_as)
        if scheme == "words":
            self.tags = [tag for tag in self.tags if tag.startswith("S-")]
        self._tag_ids = {tag: index for index, tag in enumerate(self.tags)}
        self._continues = continuations(self.tags)
        by_tag = [[chunk.label for chunk in decode_tags([tag])] for tag in self.tags]
        has_label = [[label in found for label in self.labels] for found in by_tag]
        self._tag_labels = np.array(has_label, float)
        self.has_outside = OUTSIDE in self._tag_ids

    def gold(
        self,
        document: Document,
        sentences: Sequence[Sequence[Range]],
        changes: Counter[str],
        purpose: Purpose,
    ) -> list[list[int]]:
        rows = []
        for sentence, chunks in zip(
            sentences, align(document, sentences, self.settings.overlaps, changes), strict=True
        ):
            if self.settings.scheme == "IO":
                changes["fused with a neighbour, which IO cannot keep apart"] += _touching(chunks)
            tags = encode_tags(chunks, len(sentence), self.written_as)
            untaggable = [
                word for word, tag in zip(sentence, tags, strict=True) if tag not in self._tag_ids
            ]
            if untaggable and document.is_partial:
                untaggable = self._annotated(untaggable, document)
            if untaggable and purpose == "training":
                word = document.text[slice(*untaggable[0])]
                raise DataError(
                    f"Document {document.id!r}: the word {word!r} is not a span of its own, as "
                    "--model.scheme words needs. Use the scheme BIO."
                )
            rows.append([self._tag_ids.get(tag, 0) for tag in tags])
        return rows

    def collate_gold(self, gold: Sequence[list[int]], word_mask: Array) -> Arrays:
        return {"tags": padded(gold, word_mask)}

    def collate_unknown(self, examples: Sequence[TaggedSentence], batch: Arrays) -> Arrays:
        """Say which paths of tags agree with the annotations.

        Returns:
            ``allowed``, ``(sentences, words, tags)``: each tag's log weight, which is minus
            infinity where it is ruled out; ``rejected``, ``(spans, words, tags)``: the same for
            the paths that have a rejected span; and ``rejecter``, ``(spans,)``: its sentence.
        """
        is_gold = batch["tags"][..., None] == np.arange(len(self.tags))
        allowed = np.where(is_gold, 0, -np.inf).astype(np.float32)
        rejected, owners = [], []
        for at, example in enumerate(examples):
            if example.unknown is None:
                continue
            own = allowed[at, : example.words]
            self._open(own, example.gold or [], example.unknown)
            for first, last, label in example.unknown.rejected:
                row = allowed[at].copy()
                self._require(row[: example.words], Chunk(first, last + 1, self.labels[label]))
                # Otherwise the other annotations rule the span out already, or insist on it.
                if np.isfinite(row).any(axis=1).all() and not np.array_equal(row, allowed[at]):
                    rejected.append(row)
                    owners.append(at)
        return {
            "allowed": allowed,
            "rejected": np.array(rejected, np.float32).reshape(-1, *allowed.shape[1:]),
            "rejecter": integers(owners),
        }

    def tag_paths(self, outputs: Arrays, examples: Sequence[TaggedSentence]) -> TagPaths:
        """Read the distribution over paths off `SequenceTagger.outputs`."""
        has_crf = self.settings.head != "dense"
        moves = Moves(*(outputs[name] for name in Moves._fields)) if has_crf else None
        return TagPaths(outputs["emissions"], [example.words for example in examples], moves)

    def decode(self, outputs: Arrays, examples: Sequence[TaggedSentence]) -> list[Runs]:
        """Return the spans of each sentence's best path or, with a threshold, its likely spans."""
        paths = self.tag_paths(outputs, examples)
        if (selection := self.learned.selection) is None:
            runs = paths.spans(paths.best_paths(), self._continues, self._tag_labels)
        else:
            marginals = SpanMarginals(paths.chain(), self._continues, self._tag_labels)
            runs = marginals.pieces() if selection.unites else marginals.spans()
        return runs.by_sentence(len(examples))

    def assemble(self, corpus: EncodedCorpus, results: Mapping[int, Runs]) -> Sequence[Proposal]:
        if selection := self.learned.selection:
            return propose_candidates(corpus, results, are_pieces=selection.unites)
        return propose_spans(corpus, results, self.labels)

    def _annotated(self, words: Sequence[Range], document: Document) -> list[Range]:
        """Keep the words that cannot be explained by a label that nobody looked for."""
        covered = merge_overlapping((span.start, span.end) for span in document.spans)
        looked_for = document.annotated_labels
        lacks_labels = looked_for is not None and not set(self.labels) <= set(looked_for)
        return [
            word
            for word in words
            if overlaps_any(word, covered)
            or not (lacks_labels or overlaps_any(word, document.unannotated))
        ]

    def _open(self, allowed: Array, gold: Sequence[int], unknown: Unknown) -> None:
        """Widen a sentence's ``(words, tags)`` weights from its gold path to all that may be so."""
        is_free = np.isfinite(unknown.weights).any(axis=1)
        is_free &= integers(gold) == 0 if self.has_outside else ~unknown.marked
        allowed[is_free] = unknown.weights[is_free][:, self._tag_labels.argmax(axis=1)]
        if self.has_outside:
            allowed[is_free, 0] = 0
            for chunk in decode_tags([self.tags[tag] for tag in gold]):
                self._require(allowed, chunk)

    def _require(self, allowed: Array, chunk: Chunk) -> None:
        """Narrow a sentence's ``(words, tags)`` weights to the paths that have this very span."""
        start, end, label = chunk
        tags = encode_tags([Chunk(0, end - start, label)], end - start, self.written_as)
        wanted = integers(self._tag_ids.get(tag, -1) for tag in tags)
        allowed[start:end][wanted[:, None] != np.arange(len(self.tags))] = -np.inf
        # Its neighbours must not make it longer. Other tags than these say where a span ends.
        neighbours = {"IO": (start - 1, end), "BIO": (end,), "BIOES": ()}[self.written_as]
        for word in neighbours:
            if 0 <= word < len(allowed):
                allowed[word, self._tag_ids[f"I-{label}"]] = -np.inf


def _touching(chunks: Sequence[Chunk]) -> int:
    return sum(a.end == b.start and a.label == b.label for a, b in pairwise(chunks))
