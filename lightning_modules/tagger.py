"""The module that finds flat spans by tagging words."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from typing import Any, Literal, cast

from torch import Tensor

from datamodules.features import Batch, EncodedCorpus
from datamodules.sentence_features import gather_words, is_cut_as_treebank, labels_to_find
from datamodules.tagging_features import TaggedSentence, TaggedWords, TaggingFeaturizer, TagScheme
from lightning_modules.base import SpanModule
from lightning_modules.candidates import CandidateSpan, by_sentence, propose_candidates
from lightning_modules.layers.tagging_heads import HeadName, TaggingHead
from lightning_modules.metrics import score_documents
from postprocess import Prediction
from postprocess.selection import Selection
from standoff import Document, Span
from standoff.alignment import Overlaps, flatten
from standoff.errors import ConfigError


class SequenceTagger(SpanModule):
    """Tags each word from the state of its first subword.

    Args:
        head: A dense layer alone, a CRF, or a BiLSTM and a CRF.
        scheme: How spans are written as tags. With words, each word gets one label.
        typed: Whether spans keep their labels. With false, all are labelled SPAN.
        overlaps: What is trained on where gold spans overlap: the longest, or their union.
        lstm_size: The BiLSTM's hidden size in each direction.
        decoding: Output the spans of the best tag path, or those whose marginal probability
            reaches a threshold tuned on validation data. For the overlap metric, those are the
            runs of words that are likely to lie within a span.
        report_flattened: Also report flattened_f1, against gold whose nested and neighbouring
            spans are fused.
    """

    KIND = "tagger"
    EVALUATION_SETTINGS = SpanModule.EVALUATION_SETTINGS | {"report_flattened"}
    ARCHITECTURE = (*SpanModule.ARCHITECTURE, "head", "scheme", "typed", "lstm_size")

    featurizer: TaggingFeaturizer
    head: TaggingHead

    def __init__(
        self,
        head: HeadName = "crf",
        scheme: TagScheme = "BIO",
        typed: bool = True,
        overlaps: Overlaps = "longest",
        lstm_size: int = 256,
        decoding: Literal["path", "marginals"] = "path",
        report_flattened: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        if lstm_size < 1:
            raise ConfigError(f"--model.lstm_size is {lstm_size}; it must be at least 1.")

    def learn(self, documents: Sequence[Document]) -> tuple[list[str], dict[str, Any]]:
        typed, metric = self.hparams["typed"], self.hparams["metric"]
        labels = labels_to_find(documents, typed=typed, metric=metric)
        learned: dict[str, Any] = {"treebank": is_cut_as_treebank(documents)}
        # Where every word needs a label, a threshold could only take some away.
        if self.hparams["decoding"] == "marginals" and self.hparams["scheme"] != "words":
            unites = metric == "overlap"
            selection = Selection("crossing" if unites else "flat", False, unites=unites)
            learned["selection"] = asdict(selection)
        return labels, learned

    def label_axes(self) -> dict[str, list[Sequence[object]]]:
        tags, inputs = self.featurizer.tags, range(self.head.projection.in_features)
        return {
            "projection.weight": [tags, inputs],
            "projection.bias": [tags],
            "crf.start_transitions": [tags],
            "crf.transitions": [tags, tags],
            "crf.end_transitions": [tags],
        }

    def build_head(self) -> None:
        self.featurizer = TaggingFeaturizer(
            self.encoder.subwords,
            self.blueprint.labels,
            scheme=self.hparams["scheme"],
            typed=self.hparams["typed"],
            overlaps=self.hparams["overlaps"],
            line_breaks_end_sentences=self.hparams["line_breaks_end_sentences"],
            treebank=self.blueprint.learned["treebank"],
            context=self.blueprint.learned["context"],
        )
        self.head = TaggingHead(
            self.hparams["head"],
            self.encoder.hidden_size,
            self.featurizer.tags,
            self.featurizer.written_as,
            dropout=self.hparams["dropout"],
            lstm_size=self.hparams["lstm_size"],
        )

    def forward(self, batch: Batch) -> Tensor:
        """Return emissions, ``(sentences, words, tags)``, with a sentence's windows rejoined."""
        words = gather_words(self.encoder(batch)[0], batch)
        emissions: Tensor = self.head(words, batch["word_mask"])
        return emissions

    def loss(self, scores: Tensor, batch: Batch) -> Tensor:
        return self.head.loss(scores, batch["tags"], batch["word_mask"])

    def decode(self, scores: Tensor, batch: Batch) -> list[TaggedWords] | list[list[CandidateSpan]]:
        if (selection := self.selection) is None:
            return self.head.decode(scores, batch["word_mask"])
        marginals = self.head.marginals(scores, batch["word_mask"])
        rows: list[tuple[Any, ...]] = []
        for *places, joint in marginals.pieces() if selection.unites else marginals.spans():
            found = joint.sum(axis=1)
            columns = (*places, found.clip(0, 1), joint / found[:, None])
            rows += zip(*(column.tolist() for column in columns), strict=True)
        return by_sentence(len(scores), rows)

    def choices(self, scores: Tensor, batch: Batch) -> list[Tensor]:
        return [row[mask] for row, mask in zip(scores, batch["word_mask"], strict=True)]

    def assemble(self, corpus: EncodedCorpus, outputs: Mapping[int, Any]) -> list[Prediction]:
        if selection := self.selection:
            return propose_candidates(corpus, outputs, selection)
        spans: list[list[Span]] = [[] for _ in corpus.documents]
        for index in sorted(outputs):
            sentence = cast(TaggedSentence, corpus.examples[index])
            text = corpus.documents[sentence.document].text
            spans[sentence.document] += self.featurizer.spans(text, sentence, outputs[index])
        return [
            Prediction(replace(document, spans=tuple(found)))
            for document, found in zip(corpus.documents, spans, strict=True)
        ]

    def extra_figures(
        self, gold: Sequence[Document], predicted: Sequence[Document]
    ) -> dict[str, float]:
        if not self.hparams["report_flattened"]:
            return {}
        flattened = [flatten(self.featurizer.segment(document)) for document in gold]
        return {"flattened_f1": score_documents("boundaries", flattened, predicted).f1}
