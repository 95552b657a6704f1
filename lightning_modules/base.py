"""What every task's module does alike: it holds a network, and hooks it into Lightning."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import asdict, replace
from typing import Any, ClassVar, Generic, Self

import torch
from pytorch_lightning import Callback, LightningModule
from pytorch_lightning.utilities.types import OptimizerLRScheduler
from torch import Tensor
from torch.optim import Optimizer

from datamodules.base import SpanDataModule
from datamodules.batching import IndexedBatch
from datamodules.encoding.featurizer import Featurizer
from datamodules.reading import Split
from datamodules.spec import LearnedT, ModelSpec, SettingsT
from lightning_modules.evaluation import Evaluation, Evaluator
from lightning_modules.layers.encoder import Encoder, Tensors
from lightning_modules.predictor import Predictor
from lightning_modules.pretrained import untrained_transformer
from lightning_modules.saving import checkpoint
from lightning_modules.saving.description import Description
from lightning_modules.tasks import name_of
from lightning_modules.torch_backend import TorchBackend, to_arrays
from lightning_modules.training import gradients, optimization, preparation, word_table
from lightning_modules.training.history import History
from lightning_modules.training.limits import check_trainer
from lightning_modules.training.resuming import ExactResume
from lightning_modules.training.threads import TwoStreams
from postprocess import Finisher, RuleSpec
from standoff import Document
from standoff.errors import ModelError


class _Predictions(list[Document]):
    def to(self, device: torch.device) -> Self:
        """Keep Lightning from looking for tensors in documents, which it cannot copy."""
        return self


class SpanModule(LightningModule, ABC, Generic[SettingsT, LearnedT]):
    """An encoder and a head.

    The layers depend on the labels, so they are made later than the module: from the data module
    when training starts, or from the spec of a saved model.

    Attributes:
        finisher: What makes final spans in validation, testing and `predict_step`.
        evaluation: The latest pass over the validation or test data.
    """

    #: How the task's documents become batches, and its outputs spans.
    featurizer_class: ClassVar[type[Featurizer[Any, Any]]]

    spec: ModelSpec[SettingsT, LearnedT]
    featurizer: Featurizer[Any, Any]
    finisher: Finisher
    encoder: Encoder
    evaluation: Evaluation

    def __init__(self, settings: SettingsT) -> None:
        super().__init__()
        self.save_hyperparameters(ignore="settings", logger=False)
        self.settings = settings
        self.evaluator = Evaluator(settings.metric)
        self._is_prepared = False
        self._trained_rows: Tensor | None = None

    @abstractmethod
    def build_head(self) -> None:
        """Make all layers but the encoder, to suit `encoder` and `featurizer`."""

    @abstractmethod
    def loss(self, scores: Tensor, batch: Tensors) -> Tensor:
        """Return each example's loss, ``(examples,)``, from the scores that `forward` returned."""

    @abstractmethod
    def outputs(self, scores: Tensor, batch: Tensors) -> Tensors:
        """Return what the featurizer decodes. An export traces `forward` and then this."""

    def initialise_head(self) -> None:
        """Give a new head its first weights, where they depend on the encoder's."""

    def label_axes(self, featurizer: Any) -> preparation.LabelAxes:
        """Say which weights depend on a featurizer's labels, so that they can be continued."""
        return {}

    def extra_figures(
        self, gold: Sequence[Document], predicted: Sequence[Document]
    ) -> dict[str, float]:
        """Return figures to report beside the metric's."""
        return {}

    @property
    def is_built(self) -> bool:
        return hasattr(self, "spec")

    @property
    def data(self) -> SpanDataModule[SettingsT, LearnedT]:
        data: SpanDataModule[SettingsT, LearnedT] = self.trainer.datamodule  # type: ignore[attr-defined]
        return data

    @property
    def predictor(self) -> Predictor:
        return Predictor(self.spec, self.featurizer, self.finisher, TorchBackend(self))

    @property
    def description(self) -> Description:
        """All that is saved with the weights."""
        settings = asdict(self.settings)
        own_options = {name: value for name, value in self.hparams.items() if name not in settings}
        spec = replace(self.spec, settings=self.settings).finished_by(self.finisher)
        return Description(name_of(type(self)), self.featurizer_class, own_options, spec)

    def build(self, spec: ModelSpec[SettingsT, LearnedT], transformer: Any = None) -> None:
        """Make the layers. Without a transformer, their weights are yet to be loaded."""
        self.spec = spec
        self.featurizer = self.featurizer_class(spec)
        self.finisher = self.featurizer_class.finisher(spec)
        self.encoder = Encoder(
            transformer or untrained_transformer(spec.encoder),
            self.featurizer.subwords,
            use_decoder=spec.settings.use_decoder,
        )
        self.build_head()

    def prepare(
        self,
        data: SpanDataModule[SettingsT, LearnedT],
        rules: Sequence[RuleSpec] = (),
        threshold: float | None = None,
    ) -> None:
        """Get ready to train on the data. `Trainer.fit` calls this, unless the caller has.

        Args:
            rules: The post-processing to save with the model.
            threshold: To save with the model, in place of one tuned on validation data.
        """
        missing: frozenset[str] = frozenset()
        if self.is_built:
            word_table.restore(self.encoder)  # An interrupted `fit` has no teardown.
            preparation.check_labels(replace(self.spec, settings=self.settings), data)
        else:
            start = preparation.starting_point(self.settings, self.hparams, data, rules, threshold)
            self.settings, missing = start.spec.settings, start.missing
            self.hparams.update(asdict(self.settings))
            self.build(start.spec, start.transformer)
            start.copy_weights(self, self.label_axes)
            if not start.continues:
                self.initialise_head()
            preparation.report_unknown_words(self.featurizer.subwords, self.settings, data)
        self.evaluator.tunes_threshold = threshold is None
        preparation.ready_encoder(self.encoder, self.settings, missing)
        # transformers hands models over with dropout off, and Lightning leaves them so.
        self.train()
        data.use(self.featurizer)
        data.corpus("train")
        self._is_prepared = True

    def setup(self, stage: str) -> None:
        check_trainer(self.trainer, needs_data_module=stage != "predict")
        if stage == "fit":
            if not self._is_prepared:
                self.prepare(self.data)
            if not self.data.splits().val:
                self.trainer.limit_val_batches = 0
            self._trained_rows = word_table.train_used_rows(self, self.encoder, self.data)
            if self.trainer.world_size > 1:
                gradients.allocate_gradients(self)
                # DDP would broadcast them before each batch. What is not saved is a constant.
                constants = dict(self.named_buffers()).keys() - self.state_dict().keys()
                self._ddp_params_and_buffers_to_ignore = sorted(constants)
        if self.is_built and stage != "predict":
            self.data.use(self.featurizer)

    def teardown(self, stage: str) -> None:
        # The next `fit` may have other data.
        self._is_prepared = False
        if stage == "fit":
            word_table.restore(self.encoder)

    def configure_callbacks(self) -> list[Callback]:
        return [ExactResume(), History(), TwoStreams()]

    def on_save_checkpoint(self, saved: dict[str, Any]) -> None:
        checkpoint.add_description(saved, self.description)
        if "optimizer_states" in saved:
            saved[optimization.TRAINED_ROWS_KEY] = self._trained_rows

    def on_load_checkpoint(self, saved: dict[str, Any]) -> None:
        spec = checkpoint.description_in(saved).spec
        if not self.is_built:
            self.build(spec)
            if self._trainer and self.data:
                self.data.use(self.featurizer)
        elif spec.learned.labels != self.spec.learned.labels:
            raise ModelError("The checkpoint's labels are not those of this model and its data.")
        else:
            # It has the threshold that was tuned for these weights.
            self.finisher = self.featurizer_class.finisher(spec)
        if self._is_prepared:
            optimization.adapt_saved_state(saved, self, self.encoder, self.settings)

    def configure_optimizers(self) -> OptimizerLRScheduler:
        return optimization.configure(self, self.encoder, self.settings)

    def configure_gradient_clipping(
        self,
        optimizer: Optimizer,
        gradient_clip_val: float | None = None,
        gradient_clip_algorithm: str | None = None,
    ) -> None:
        if self.trainer.precision == "bf16-mixed" and gradient_clip_val:
            # Lightning refuses to clip for a fused optimizer even where nothing is scaled.
            by_value = gradient_clip_algorithm == "value"
            gradients.clip_gradients(self, gradient_clip_val, by_value=by_value)
        else:
            self.clip_gradients(optimizer, gradient_clip_val, gradient_clip_algorithm)

    def optimizer_zero_grad(self, epoch: int, batch_idx: int, optimizer: Optimizer) -> None:
        # Under DDP gradients can be views of its buckets. Dropping them would allocate a second
        # set in the next backward pass.
        optimizer.zero_grad(set_to_none=self.trainer.world_size == 1)

    def training_step(self, batch: IndexedBatch, batch_index: int) -> dict[str, Tensor]:
        losses = self.loss(self(batch.tensors), batch.tensors)[: len(batch.indices)]
        if weights := self.data.loss_weights(batch.indices):
            losses = losses * losses.new_tensor(weights)
        total = losses.sum()
        # Lightning and DDP average over a step's parts. With a constant divisor the step is the
        # same however it is divided, and a word weighs the same in a batch of short sentences.
        parts = self.trainer.world_size * self.trainer.accumulate_grad_batches
        return {"loss": total * parts / self.data.decisions_per_step, "total": total.detach()}

    def validation_step(self, batch: IndexedBatch, batch_index: int) -> None:
        self._evaluation_step(batch, "val")

    def test_step(self, batch: IndexedBatch, batch_index: int) -> None:
        self._evaluation_step(batch, "test")

    def predict_step(self, batch: Iterable[str | Document], batch_index: int) -> list[Document]:
        """Return a document with the final spans for each text or document of the batch.

        Load documents with ``collate_fn=iter``. Lightning would search a list of them for tensors,
        and refuses to look into frozen dataclasses.
        """
        if not self.is_built:
            raise ModelError("The model is untrained. Give ckpt_path, or use load_from_checkpoint.")
        documents = [Document("", each) if isinstance(each, str) else each for each in batch]
        return _Predictions(self.finisher.finish(self.predictor.propose(documents)))

    def on_validation_epoch_end(self) -> None:
        self._evaluate("val")

    def on_test_epoch_end(self) -> None:
        self._evaluate("test")

    def _evaluation_step(self, batch: IndexedBatch, split: Split) -> None:
        # In fp32, as prediction is, so that a score does not depend on the card or the batch.
        with torch.autocast(self.device.type, enabled=False):
            scores = self(batch.tensors)
            outputs, losses = self.outputs(scores, batch.tensors), self.loss(scores, batch.tensors)
        examples = [self.data.corpus(split).examples[index] for index in batch.indices]
        results = self.featurizer.decode(to_arrays(outputs), examples)
        self.evaluator.add(batch.indices, results, losses.tolist())

    def _evaluate(self, split: Split) -> None:
        corpus = self.data.corpus(split)
        self.finisher, found = self.evaluator.finish(
            self.trainer, corpus, self.featurizer, self.finisher
        )
        extras = found.extras | self.extra_figures(corpus.documents, found.predicted)
        self.evaluation = replace(found, extras=extras)
        self.evaluator.log(self, split, self.evaluation)
