"""What every task's module does alike: building, optimising, evaluating and predicting."""

import logging
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, ClassVar, cast

import torch
import torch.distributed
from pytorch_lightning import LightningModule
from pytorch_lightning.utilities.types import OptimizerLRScheduler
from torch import Tensor, nn
from torch.optim import Optimizer

import postprocess
from datamodules.base import SpanDataModule, Split, run_seed
from datamodules.batching import prediction_batches
from datamodules.features import Batch, EncodedCorpus, Featurizer, IndexedBatch
from lightning_modules import checkpoint, gradients
from lightning_modules.blueprint import Blueprint, with_threshold
from lightning_modules.evaluation import Evaluation, f1_by_rule
from lightning_modules.layers.encoder import Encoder
from lightning_modules.metrics import score_documents
from lightning_modules.optimization import linear_schedule, make_optimizer
from lightning_modules.side_by_side import LANES, is_worth_lanes, side_by_side
from postprocess import ModelKind, Prediction, Rule, RuleSpec
from postprocess.selection import Selection
from standoff import Document
from standoff.errors import ConfigError
from standoff.progress import progress_bar
from standoff.scoring import MetricName

logger = logging.getLogger(__name__)


class SpanModule(LightningModule, ABC):
    """An encoder and a head.

    The constructor only takes settings. The layers depend on the labels, so `build` makes
    them later, from the training documents or from a saved model.

    Args:
        encoder: A transformer's name on huggingface.co, or its folder.
        init_from: A trained model to start from, in place of the encoder. One of the same kind
            is continued, with its own architecture; a tagger or span finder gives any other its
            encoder.
        use_decoder: For BART, take the decoder's last states; with false, the encoder's.
        max_length: The most subwords in one encoder input. Longer text is never cut off.
        context: The most subwords of the neighbouring sentences that the encoder reads on each
            side of a sentence, where max_length leaves room. It reads none if most training
            sentences are alone in their document.
        lowercase: Lower-case the encoder's input. Offsets stay those of the original.
        line_breaks_end_sentences: Whether each line of raw text is one sentence.
        dropout: The dropout rate between the encoder and the head.
        frozen_layers: How many of the encoder's lowest layers are not trained, nor then are its
            embeddings.
        learning_rate: The encoder's peak learning rate.
        layer_decay: Each encoder layer's rate, as a share of the rate of the layer above.
        head_learning_rate: The head's peak learning rate; with null, the encoder's.
        warmup: Steps over which the rates rise, or below 1 their share of all steps.
        weight_decay: AdamW's decoupled weight decay.
        gradient_checkpointing: Save memory by recomputing each layer in the backward pass.
        shard_optimizer: Under DDP, divide Adam's state among the devices.
        metric: What validation and test report, and what picks the best checkpoint.
    """

    #: Decides what its predictions hold, and so which rules and ensembles suit it.
    KIND: ClassVar[ModelKind]
    #: Settings that `validate` and `test` may change, since the weights do not depend on them.
    EVALUATION_SETTINGS: ClassVar[frozenset[str]] = frozenset({"metric"})
    #: Settings that a continued model keeps, since its weights suit no others.
    ARCHITECTURE: ClassVar[tuple[str, ...]] = (
        "encoder",
        "use_decoder",
        "lowercase",
        "line_breaks_end_sentences",
    )

    blueprint: Blueprint
    encoder: Encoder
    head: nn.Module
    featurizer: Featurizer
    rules: list[Rule]
    evaluation: Evaluation

    def __init__(
        self,
        encoder: str = "FacebookAI/roberta-base",
        init_from: str | None = None,
        use_decoder: bool = True,
        max_length: int = 128,
        context: int = 0,
        lowercase: bool = False,
        line_breaks_end_sentences: bool = False,
        dropout: float = 0.1,
        frozen_layers: int = 0,
        learning_rate: float = 5e-5,
        layer_decay: float = 1.0,
        head_learning_rate: float | None = None,
        warmup: float = 0.1,
        weight_decay: float = 0.0,
        gradient_checkpointing: bool = False,
        shard_optimizer: bool = False,
        metric: MetricName = "exact",
    ) -> None:
        super().__init__()
        self.save_hyperparameters(logger=False)
        if not 0 <= dropout < 1:
            raise ConfigError(f"--model.dropout is {dropout}; give at least 0 and less than 1.")
        if not 0 < layer_decay <= 1:
            raise ConfigError(f"--model.layer_decay is {layer_decay}; give above 0 and at most 1.")
        rates = ("learning_rate", "head_learning_rate")
        for name in ("context", "frozen_layers", *rates, "warmup", "weight_decay"):
            if (self.hparams[name] or 0) < 0:
                raise ConfigError(f"--model.{name} is {self.hparams[name]}; it cannot be negative.")
        self.min_score = 0.0
        self.tunes_threshold = True
        self._outputs: dict[int, tuple[Any, float]] = {}

    @abstractmethod
    def learn(self, documents: Sequence[Document]) -> tuple[list[str], dict[str, Any]]:
        """Return the labels, and whatever else the model takes from its training documents."""

    @abstractmethod
    def build_head(self) -> None:
        """Make `featurizer` and `head` to suit `blueprint` and `encoder`."""

    @abstractmethod
    def loss(self, scores: Tensor, batch: Batch) -> Tensor:
        """Return each example's loss, summed over its decisions, ``(examples,)``."""

    @abstractmethod
    def decode(self, scores: Tensor, batch: Batch) -> Sequence[Any]:
        """Return each example's output, holding no tensors."""

    @abstractmethod
    def choices(self, scores: Tensor, batch: Batch) -> list[Tensor]:
        """Return each example's ``(decisions, choices)`` scores, by which exports are checked."""

    @abstractmethod
    def assemble(self, corpus: EncodedCorpus, outputs: Mapping[int, Any]) -> list[Prediction]:
        """Turn the examples' outputs, by index, into what is proposed for each document."""

    @abstractmethod
    def label_axes(self) -> dict[str, list[Sequence[object]]]:
        """For each of the head's weights that depends on the labels, name every axis's entries."""

    @property
    def needs_gazetteer(self) -> bool:
        """Whether the model itself, apart from any rule, looks phrases up."""
        return False

    @property
    def layer(self) -> int:
        """The encoder's layer that the head reads besides the last."""
        return -1

    @property
    def selection(self) -> Selection | None:
        """How its output is chosen, if it proposes candidates."""
        saved = self.blueprint.learned.get("selection")
        return Selection(**saved) if saved else None

    def extra_figures(
        self, gold: Sequence[Document], predicted: Sequence[Document]
    ) -> dict[str, float]:
        """Figures to report beside the metric's."""
        return {}

    @property
    def is_built(self) -> bool:
        return hasattr(self, "encoder")

    @property
    def data(self) -> SpanDataModule:
        return cast(SpanDataModule, self.trainer.datamodule)  # type: ignore[attr-defined]

    def build(self, blueprint: Blueprint, transformer: Any = None) -> None:
        """Make the layers. Without a transformer, their weights are yet to be loaded."""
        self.blueprint = blueprint
        self.encoder = Encoder(
            transformer or blueprint.encoder.untrained_transformer(),
            blueprint.encoder.load_tokenizer(),
            max_length=self.hparams["max_length"],
            lowercase=self.hparams["lowercase"],
            use_decoder=self.hparams["use_decoder"],
        )
        self.build_head()
        self.rules = self.parse_rules(blueprint.rules, blueprint.labels)

    def use_rules(self, specs: Sequence[RuleSpec], *, will_tune: bool = False) -> None:
        """Replace the saved rules. With `will_tune`, validation comes before any other use."""
        rules, knowledge = self.parse_rules(specs, self.blueprint.labels), self.blueprint.knowledge
        postprocess.check_rules(rules, replace(knowledge, tuned_t=0.0) if will_tune else knowledge)
        self.rules = rules

    def use_threshold(self, threshold: float) -> None:
        learned = with_threshold(self.blueprint.learned, threshold)
        self.blueprint = replace(self.blueprint, learned=learned)

    def parse_rules(self, specs: Sequence[RuleSpec], labels: Sequence[str]) -> list[Rule]:
        return postprocess.parse_rules(specs, labels=labels, model=self.KIND)

    def setup(self, stage: str) -> None:
        """Prepare whatever the caller has not, so that a plain `Trainer` works too."""
        if stage == "fit":
            if "train" not in self.data.corpora:
                # It loads saved models, which needs this class.
                from lightning_modules.preparation import prepare_training

                prepare_training(self, self.data)
            if not self.data.corpora["val"].documents:
                self.trainer.limit_val_batches = 0
            on_cpu = self.trainer.strategy.root_device.type == "cpu"
            gradients.prepare_gradients(self, self.encoder.words, self.trainer.world_size, on_cpu)
            return
        if not self.is_built:
            raise ConfigError("The model is untrained. Load it with load_from_checkpoint first.")
        split: Split = "test" if stage == "test" else "val"
        if split not in self.data.corpora:
            documents = self.data.read(split) or getattr(self.data.splits(), split)
            self.data.encode(split, documents, self.featurizer)

    def on_save_checkpoint(self, saved: dict[str, Any]) -> None:
        saved[checkpoint.MODEL_KEY] = checkpoint.pack(self.blueprint)

    def on_load_checkpoint(self, saved: dict[str, Any]) -> None:
        if not self.is_built:
            self.build(checkpoint.unpack(saved[checkpoint.MODEL_KEY]))

    def configure_optimizers(self) -> OptimizerLRScheduler:
        rate, head_rate = self.hparams["learning_rate"], self.hparams["head_learning_rate"]
        decay = self.hparams["layer_decay"]
        trained = [p for p in self.encoder.parameters() if p.requires_grad]
        top, *lower = self.encoder.by_layer(trained)[::-1] if decay < 1 else [trained]
        head = list(self.head.parameters())
        optimizer = make_optimizer(
            [
                # `History` logs the rates of these two.
                {"params": top, "lr": rate},
                {"params": head, "lr": rate if head_rate is None else head_rate},
                *({"params": own, "lr": rate * decay**at} for at, own in enumerate(lower, start=1)),
            ],
            weight_decay=self.hparams["weight_decay"],
            # Fused is faster and needs no temporary copy of the weights, but fp16 gradients
            # would reach it still scaled, and so could not be clipped.
            fused=self.trainer.precision in ("32-true", "bf16-mixed"),
            sharded=self.hparams["shard_optimizer"] and self.trainer.world_size > 1,
        )
        steps = int(self.trainer.estimated_stepping_batches)
        schedule = linear_schedule(optimizer, self.hparams["warmup"], steps)
        return {"optimizer": optimizer, "lr_scheduler": {"scheduler": schedule, "interval": "step"}}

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
        gradients.clear_gradients(optimizer, self.encoder.words, self.trainer.world_size)

    def on_train_epoch_start(self) -> None:
        # Checkpoints hold no random state, so derive it: a resumed run draws the same dropout.
        torch.manual_seed(hash((run_seed(), self.current_epoch, self.global_rank)))

    def training_step(self, batch: IndexedBatch, batch_index: int) -> dict[str, Tensor]:
        total = self.loss(self(batch.tensors), batch.tensors)[: len(batch.indices)].sum()
        # Lightning and DDP average over a step's parts. With a constant divisor the step is the
        # same however it is divided, and a word weighs the same in a batch of short sentences.
        parts = self.trainer.world_size * self.trainer.accumulate_grad_batches
        return {"loss": total * parts / self.data.decisions_per_step, "total": total.detach()}

    def validation_step(self, batch: IndexedBatch, batch_index: int) -> None:
        # In fp32, as `predict` is, so that a score does not depend on the card or the batch.
        with torch.autocast(self.device.type, enabled=False):
            scores = self(batch.tensors)
            outputs, losses = self.decode(scores, batch.tensors), self.loss(scores, batch.tensors)
        self._outputs.update(
            zip(batch.indices, zip(outputs, losses.tolist(), strict=True), strict=True)
        )

    def test_step(self, batch: IndexedBatch, batch_index: int) -> None:
        self.validation_step(batch, batch_index)

    def on_validation_epoch_end(self) -> None:
        self._evaluate("val")

    def on_test_epoch_end(self) -> None:
        self._evaluate("test")

    def _evaluate(self, split: Split) -> None:
        """Score the whole split in every process, so that all of them take the same decisions."""
        shares = [self._outputs] * self.trainer.world_size
        if self.trainer.world_size > 1:
            torch.distributed.all_gather_object(shares, self._outputs)
        # Keyed by example, so one that two processes were dealt counts once.
        results = dict(sorted(item for share in shares for item in share.items()))
        self._outputs = {}

        corpus = self.data.corpora[split]
        if len(results) < len(corpus.examples) and not self.trainer.sanity_checking:
            logger.warning(
                "Only %d of %d examples were run; spans in the others count as misses.",
                len(results),
                len(corpus.examples),
            )
        proposed = self.assemble(corpus, {at: output for at, (output, _) in results.items()})
        gold, metric = corpus.documents, self.hparams["metric"]
        decisions = sum(corpus.examples[at].decisions for at in results)
        extras = {"loss": sum(loss for _, loss in results.values()) / max(1, decisions)}
        if split == "val":
            proposed = self._tune(gold, proposed, is_whole=len(results) == len(corpus.examples))
        if selection := self.selection:
            extras["threshold"] = selection.threshold
        if postprocess.needs_tuning(self.rules):
            extras["nesting_t"] = self.blueprint.knowledge.tuned_t or 0.0
        # The best checkpoint is chosen before post-processing.
        predicted = self.finish(proposed, [] if self.trainer.state.fn == "fit" else None)
        self.evaluation = Evaluation(
            predicted,
            score_documents(metric, gold, predicted),
            f1_by_rule(metric, gold, self.rules, partial(self.finish, proposed)),
            extras | self.extra_figures(gold, predicted),
        )
        # For callbacks that monitor a figure. `History` sends them to the loggers.
        self.log_dict(self.evaluation.figures(split), logger=False, sync_dist=True, reduce_fx="max")

    def _tune(
        self, gold: Sequence[Document], proposed: list[Prediction], *, is_whole: bool
    ) -> list[Prediction]:
        """The next checkpoint saves the results, so each has those that suit its weights."""
        labels, metric = self.blueprint.labels, self.hparams["metric"]
        # `validate` scores the model as saved. Examples that were not run would pass for misses.
        is_training = self.trainer.state.fn == "fit" and not self.trainer.sanity_checking
        if self.selection and self.tunes_threshold and is_training and is_whole:
            self.use_threshold(postprocess.tune_threshold(gold, proposed, labels, metric))
            proposed = [replace(each, selection=self.selection) for each in proposed]
        known = self.blueprint.knowledge
        tuned = postprocess.tune_t(gold, proposed, self.rules, known, labels, metric)
        self.blueprint = replace(self.blueprint, knowledge=tuned)
        return proposed

    def run(
        self,
        corpus: EncodedCorpus,
        read: Callable[[Tensor, Batch], Sequence[Any]],
        batch_size: int = 32,
        *,
        progress: bool = False,
    ) -> dict[int, Any]:
        """Run without a trainer, and `read` each example's output off its batch's scores."""

        @torch.inference_mode()
        def run_batch(indices: list[int]) -> dict[int, Any]:
            batch = corpus[indices].to(self.device).tensors
            return dict(zip(indices, read(self(batch), batch), strict=True))

        outputs: dict[int, Any] = {}
        batches = prediction_batches(corpus.lengths, batch_size)
        may_share = self.device.type == "cpu" and self.encoder.is_thread_safe
        if in_lanes := may_share and is_worth_lanes(len(batches), batch_size):
            batches = prediction_batches(corpus.lengths, batch_size // LANES)
        with progress_bar("Predicting", len(corpus.examples), "example", shown=progress) as bar:
            for done in side_by_side(run_batch, batches) if in_lanes else map(run_batch, batches):
                outputs |= done
                bar.update(len(done))
        return outputs

    def propose(
        self, documents: Sequence[Document], batch_size: int, *, progress: bool = False
    ) -> list[Prediction]:
        """Predict by the steps that validation takes."""
        corpus = EncodedCorpus.of(documents, self.featurizer, "prediction")
        return self.assemble(corpus, self.run(corpus, self.decode, batch_size, progress=progress))

    def finish(
        self, proposed: Sequence[Prediction], rules: Sequence[Rule] | None = None
    ) -> list[Document]:
        """Drop proposals below `min_score`, then apply the model's rules or those given."""
        rules, known = self.rules if rules is None else rules, self.blueprint
        return [
            postprocess.apply_rules(
                each.at_least(self.min_score), rules, known.knowledge, known.labels
            )
            for each in proposed
        ]
