"""Sending training and validation figures to the loggers."""

import logging
import math
import time
from collections.abc import Mapping
from typing import Any, cast

import torch
from pytorch_lightning import Callback, LightningModule, Trainer
from torch import Tensor

from datamodules.features import IndexedBatch
from lightning_modules.base import SpanModule
from standoff.errors import ConfigError

logger = logging.getLogger(__name__)


class History(Callback):
    """Logs loss, learning rates and speed every few steps, and scores after each validation.

    Args:
        best_f1: The best validation F1 before this process took the run up.
    """

    # A tensor from the first batch on, so that adding to it does not wait for the GPU.
    _loss: Tensor | float
    _decisions: int
    _words: int

    def __init__(self, best_f1: float) -> None:
        self.best_f1 = best_f1
        self._reset()

    def on_train_epoch_start(self, trainer: Trainer, module: LightningModule) -> None:
        self._reset()

    def on_before_optimizer_step(
        self, trainer: Trainer, module: LightningModule, optimizer: torch.optim.Optimizer
    ) -> None:
        self._rates = [group["lr"] for group in optimizer.param_groups]

    def on_train_batch_end(
        self,
        trainer: Trainer,
        module: LightningModule,
        outputs: Any,
        batch: IndexedBatch,
        batch_index: int,
    ) -> None:
        examples = cast(SpanModule, module).data.corpora["train"].examples
        self._loss = self._loss + outputs["total"]
        self._decisions += sum(examples[index].decisions for index in batch.indices)
        self._words += sum(examples[index].words for index in batch.indices)
        stepped = (batch_index + 1) % trainer.accumulate_grad_batches == 0
        every = trainer.log_every_n_steps  # type: ignore[attr-defined]
        due = stepped and every and trainer.global_step % every == 0
        last = batch_index + 1 == trainer.num_training_batches
        if due or last or trainer.global_step == trainer.max_steps:
            self._log_training(trainer, module)

    def on_validation_end(self, trainer: Trainer, module: LightningModule) -> None:
        if trainer.sanity_checking:
            return
        evaluation = cast(SpanModule, module).evaluation
        score = evaluation.score
        self.best_f1 = max(self.best_f1, score.f1)
        _log(trainer, {**evaluation.figures("val"), "val/best_f1": self.best_f1})
        logger.info(
            "Epoch %d: validation precision %.2f, recall %.2f, F1 %.2f (best %.2f)",
            trainer.current_epoch + 1,
            *(100 * value for value in (score.precision, score.recall, score.f1, self.best_f1)),
        )
        self._reset()

    def _log_training(self, trainer: Trainer, module: LightningModule) -> None:
        own = torch.tensor([float(self._loss), self._decisions, self._words], device=module.device)
        loss, decisions, words = trainer.strategy.reduce(own, reduce_op="sum").tolist()
        if not math.isfinite(loss):
            raise ConfigError(
                f"The loss became {loss} by step {trainer.global_step}. Start a new run with a "
                "lower --model.learning_rate, or with --trainer.precision 32."
            )
        _log(
            trainer,
            {
                "train/loss": loss / decisions,
                "train/learning_rate": self._rates[0],
                "train/head_learning_rate": self._rates[1],
                "train/words_per_second": words / (time.perf_counter() - self._since),
            },
        )
        self._reset()

    def _reset(self) -> None:
        self._loss = 0.0
        self._decisions = self._words = 0
        self._since = time.perf_counter()


def _log(trainer: Trainer, figures: Mapping[str, float]) -> None:
    for destination in trainer.loggers:
        destination.log_metrics(
            {"epoch": trainer.current_epoch + 1, **figures}, trainer.global_step
        )
