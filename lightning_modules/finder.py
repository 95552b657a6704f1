"""The module that finds and labels spans that may overlap."""

from typing import Any

from torch import Tensor

from datamodules.encoding.nested import FinderLearned, FinderSettings, NestedFeaturizer
from lightning_modules.base import SpanModule
from lightning_modules.layers.encoder import Tensors
from lightning_modules.layers.span_head import SpanHead
from lightning_modules.layers.word_states import WordStates
from lightning_modules.training.preparation import LabelAxes


class NestedSpanFinder(SpanModule[FinderSettings, FinderLearned]):
    """Scores every run of a sentence's words in one pass of the encoder, and labels the likely."""

    featurizer_class = NestedFeaturizer
    head: SpanHead

    def __init__(self, **options: Any) -> None:
        super().__init__(FinderSettings(**options))

    def build_head(self) -> None:
        self.word_states = WordStates(self.encoder)
        learned = self.spec.learned
        self.head = SpanHead(
            self.encoder.hidden_size,
            len(learned.labels),
            dropout=self.settings.dropout,
            multi_label=bool(learned.selection and learned.selection.multi_label),
        )

    def forward(self, batch: Tensors) -> Tensor:
        """Return what the head scores spans from, ``(sentences, words, features)``."""
        words = self.word_states(self.encoder(batch)[0], batch)
        features: Tensor = self.head(words, batch["word_mask"])
        return features

    def loss(self, scores: Tensor, batch: Tensors) -> Tensor:
        selection = self.spec.learned.selection
        return self.head.loss(scores, batch, selection.structure if selection else "crossing")

    def outputs(self, scores: Tensor, batch: Tensors) -> Tensors:
        return self.head.candidates(scores, batch, self.spec.learned.ends_per_start)

    def label_axes(self, featurizer: NestedFeaturizer) -> LabelAxes:
        return {f"head.output.{name}": {0: featurizer.labels} for name in ("weight", "bias")}
