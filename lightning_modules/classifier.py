"""The module that labels given spans."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, cast

from torch import Tensor

from datamodules.classification_features import ClassificationFeaturizer, LengthUnit, SpanExample
from datamodules.features import Batch, EncodedCorpus
from datamodules.recurrence import highest_recurrence
from datamodules.span_inputs import InputForm
from lightning_modules.base import SpanModule
from lightning_modules.layers.fusion import FusionHead, LengthFeature, SpanPooling
from postprocess import Prediction
from standoff import Document
from standoff.document import Range
from standoff.errors import ConfigError, DataError


class SpanClassifier(SpanModule):
    """Labels each span from the sentence vector, fused with features of the span.

    Args:
        input_form: The pair (span, sentence), the sentence with markers around the span, or the
            sentence alone, read once for all its spans.
        length: The span's length as a feature: a log-scaled number, or an embedded bin.
        length_unit: What the length counts.
        punctuation: Use the span's counts of ? and ! as features.
        recurrence: Use how often the phrase occurs earlier, and later, in the document's text.
        span_pooling: Use the mean or maximum of the span's subword states as a feature.
        span_layer: The layer of those states: 0 is the embeddings, -1 the last.
        gazetteer: Use the labels that the phrase had in training as a feature. The model
            folder then holds phrases from the training data.
    """

    KIND = "classifier"
    ARCHITECTURE = (
        *SpanModule.ARCHITECTURE,
        *("input_form", "length", "length_unit", "punctuation", "recurrence"),
        *("span_pooling", "span_layer", "gazetteer"),
    )

    featurizer: ClassificationFeaturizer
    head: FusionHead

    def __init__(
        self,
        input_form: InputForm = "pair",
        length: LengthFeature = "none",
        length_unit: LengthUnit = "words",
        punctuation: bool = False,
        recurrence: bool = False,
        span_pooling: SpanPooling = "none",
        span_layer: int = -1,
        gazetteer: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        if input_form == "sentence" and span_pooling == "none":
            raise ConfigError(
                "With --model.input_form sentence, only pooling shows the model which span is "
                "meant. Add --model.span_pooling mean."
            )
        if input_form == "markers" and self.hparams["frozen_layers"]:
            raise ConfigError(
                "Markers are new embeddings, which --model.frozen_layers would leave untrained. "
                "Set it to 0, or use another --model.input_form."
            )

    @property
    def needs_gazetteer(self) -> bool:
        return bool(self.hparams["gazetteer"])

    @property
    def layer(self) -> int:
        return int(self.hparams["span_layer"])

    def learn(self, documents: Sequence[Document]) -> tuple[list[str], dict[str, Any]]:
        labels = sorted({span.label for document in documents for span in document.spans})
        if len(labels) < 2:
            raise DataError(
                f"Every training span has the label {labels[0]!r}, so there is nothing to choose "
                "between. Give --data.train labelled spans, or train a tagger to find them."
            )
        counts = self.hparams["recurrence"]
        return labels, {"most_recurrences": highest_recurrence(documents) if counts else None}

    def label_axes(self) -> dict[str, list[Sequence[object]]]:
        labels, hidden = self.blueprint.labels, range(self.encoder.hidden_size)
        by_label = labels if self.hparams["gazetteer"] else []
        features = [*range(self.head.size - len(by_label)), *by_label]
        return {
            "layers.1.weight": [hidden, features],
            "layers.4.weight": [labels, hidden],
            "layers.4.bias": [labels],
        }

    def build_head(self) -> None:
        markers: tuple[int, ...] | None = None
        if (form := self.hparams["input_form"]) != "pair":
            markers = self.encoder.add_markers() if form == "markers" else ()
        self.featurizer = ClassificationFeaturizer(
            self.encoder.subwords,
            self.blueprint.labels,
            markers=markers,
            length_unit=self.hparams["length_unit"],
            knowledge=self.blueprint.knowledge if self.hparams["gazetteer"] else None,
            line_breaks_end_sentences=self.hparams["line_breaks_end_sentences"],
            summary_is_last=self.encoder.summary_is_last,
            reads_span=self.hparams["span_pooling"] != "none",
            most_recurrences=self.blueprint.learned["most_recurrences"],
            context=self.blueprint.learned["context"],
        )
        self.head = FusionHead(
            self.encoder.hidden_size,
            len(self.blueprint.labels),
            dropout=self.hparams["dropout"],
            length=self.hparams["length"],
            punctuation=self.hparams["punctuation"],
            recurrence=self.hparams["recurrence"],
            span_pooling=self.hparams["span_pooling"],
            gazetteer=self.hparams["gazetteer"],
        )

    def forward(self, batch: Batch) -> Tensor:
        """Return logits, ``(spans, labels)``."""
        last, chosen = self.encoder(batch, self.layer)
        windows = len(batch["summary_owner"])
        logits: Tensor = self.head(last[:windows], chosen[windows:], batch)
        return logits

    def loss(self, scores: Tensor, batch: Batch) -> Tensor:
        # One cross-entropy for each of a span's labels, from one pass of the encoder.
        return -(scores.log_softmax(dim=1) * batch["targets"]).sum(dim=1)

    def decode(self, scores: Tensor, batch: Batch) -> list[list[float]]:
        return scores.softmax(dim=1).tolist()

    def choices(self, scores: Tensor, batch: Batch) -> list[Tensor]:
        return list(scores.unsqueeze(1))

    def assemble(
        self, corpus: EncodedCorpus, outputs: Mapping[int, list[float]]
    ) -> list[Prediction]:
        rows: list[dict[Range, list[float]]] = [{} for _ in corpus.documents]
        for index, probabilities in outputs.items():
            example = cast(SpanExample, corpus.examples[index])
            rows[example.document][example.offsets] = probabilities
        predictions = []
        for document, known in zip(corpus.documents, rows, strict=True):
            # All of them, unless the trainer limits the batches.
            spans = tuple(span for span in document.spans if (span.start, span.end) in known)
            table = [known[span.start, span.end] for span in spans]
            predictions.append(Prediction(replace(document, spans=spans), table))
        return predictions
