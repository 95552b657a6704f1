"""The module that finds flat spans by tagging words."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, cast

import regex
from torch import Tensor

from datamodules.features import Batch, EncodedCorpus
from datamodules.tagging_features import Sentence, TaggedWords, TaggingFeaturizer, TagScheme
from lightning_modules.base import SpanModule
from lightning_modules.layers.tagging_heads import HeadName, TaggingHead
from lightning_modules.metrics import score_documents
from postprocess import Prediction
from standoff import UNTYPED, Document, Span
from standoff.alignment import Overlaps, flatten
from standoff.errors import ConfigError

_COMPOUND = regex.compile(r"\p{L}-\p{L}")


class SequenceTagger(SpanModule):
    """Tags each word from the state of its first subword.

    Args:
        head: A dense layer alone, a CRF, or a BiLSTM and a CRF.
        scheme: How spans are written as tags. With words, each word gets one label.
        typed: Whether spans keep their labels. With false, all are labelled SPAN.
        overlaps: What is trained on where gold spans overlap: the longest, or their union.
        lstm_size: The BiLSTM's hidden size in each direction.
        report_flattened: Also report flattened_f1, against gold whose nested and neighbouring
            spans are fused.
    """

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
        report_flattened: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        if lstm_size < 1:
            raise ConfigError(f"--model.lstm_size is {lstm_size}; it must be at least 1.")

    def learn(self, documents: Sequence[Document]) -> tuple[list[str], dict[str, Any]]:
        labels = {span.label for document in documents for span in document.spans}
        if not self.hparams["typed"] and labels != {UNTYPED}:
            if self.hparams["metric"] not in ("boundaries", "overlap"):
                raise ConfigError(
                    f"An untyped model always scores 0 on {self.hparams['metric']}, which compares "
                    "labels. Add --model.metric boundaries (or overlap)."
                )
            labels = {UNTYPED}
        # Raw text is later cut as the training words were, since only first subwords get tags.
        words = [d.text[start:end] for d in documents for start, end in d.words or ()]
        compounds = sum(bool(_COMPOUND.search(word)) for word in words)
        return sorted(labels), {"treebank": compounds > words.count("-")}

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
        (states, _), index = self.encoder(batch), batch["word_index"]
        # Unlike plain indexing, index_select has a repeatable backward pass on the CPU.
        words = states.index_select(0, index.flatten()).unflatten(0, index.shape)
        emissions: Tensor = self.head(words, batch["word_mask"])
        return emissions

    def loss(self, scores: Tensor, batch: Batch) -> Tensor:
        return self.head.loss(scores, batch["tags"], batch["word_mask"])

    def decode(self, scores: Tensor, batch: Batch) -> list[TaggedWords]:
        return self.head.decode(scores, batch["word_mask"])

    def assemble(
        self, corpus: EncodedCorpus, outputs: Mapping[int, TaggedWords]
    ) -> list[Prediction]:
        spans: list[list[Span]] = [[] for _ in corpus.documents]
        for index in sorted(outputs):
            sentence = cast(Sentence, corpus.examples[index])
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
