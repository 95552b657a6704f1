"""The module that finds flat spans by tagging words."""

from collections.abc import Sequence
from typing import Any

from torch import Tensor

from datamodules.encoding.sentences import SentenceLearned
from datamodules.encoding.tagging import TaggerSettings, TaggingFeaturizer
from lightning_modules.base import SpanModule
from lightning_modules.label_names import tag_vectors
from lightning_modules.layers.encoder import Tensors
from lightning_modules.layers.tagging_heads import TaggingHead
from lightning_modules.layers.word_states import WordStates
from lightning_modules.training.preparation import LabelAxes
from postprocess.decoding.chain import Moves
from postprocess.tuning import f1
from standoff import Document
from standoff.alignment import flatten


class SequenceTagger(SpanModule[TaggerSettings, SentenceLearned]):
    """Tags each word from the state of its first subword."""

    featurizer_class = TaggingFeaturizer
    featurizer: TaggingFeaturizer
    head: TaggingHead

    def __init__(self, **options: Any) -> None:
        super().__init__(TaggerSettings(**options))

    def build_head(self) -> None:
        self.word_states = WordStates(self.encoder)
        self.head = TaggingHead(
            self.settings.head,
            self.encoder.hidden_size,
            self.featurizer.tags,
            self.featurizer.written_as,
            dropout=self.settings.dropout,
            lstm_size=self.settings.lstm_size,
        )

    def initialise_head(self) -> None:
        if self.settings.read_label_names and self.head.lstm is None:
            rows = tag_vectors(self.encoder, self.featurizer.tags)
            self.head.projection.weight.detach().copy_(rows)

    def on_fit_start(self) -> None:
        if self.head.crf:
            self.head.crf.on_device = self.settings.crf_on_device

    def forward(self, batch: Tensors) -> Tensor:
        """Return emissions, ``(sentences, words, tags)``, with a sentence's windows rejoined."""
        words = self.word_states(self.encoder(batch)[0], batch)
        emissions: Tensor = self.head(words, batch["word_mask"])
        return emissions

    def loss(self, scores: Tensor, batch: Tensors) -> Tensor:
        if "allowed" in batch:
            return self.head.partial_loss(scores, batch)
        return self.head.loss(scores, batch["tags"], batch["word_mask"])

    def outputs(self, scores: Tensor, batch: Tensors) -> Tensors:
        """Return the ``emissions``, and a CRF's ``start``, ``transitions`` and ``end``."""
        moves = zip(Moves._fields, self.head.crf.moves(), strict=True) if self.head.crf else ()
        return {"emissions": scores, **dict(moves)}

    def label_axes(self, featurizer: TaggingFeaturizer) -> LabelAxes:
        names = ("projection.weight", "projection.bias", "crf.start_transitions")
        by_tag = {f"head.{name}": {0: featurizer.tags} for name in (*names, "crf.end_transitions")}
        return {**by_tag, "head.crf.transitions": {0: featurizer.tags, 1: featurizer.tags}}

    def extra_figures(
        self, gold: Sequence[Document], predicted: Sequence[Document]
    ) -> dict[str, float]:
        if not self.settings.report_flattened:
            return {}
        flattened = [flatten(self.featurizer.segment(document)) for document in gold]
        return {"flattened_f1": f1(flattened, predicted, "boundaries")}
