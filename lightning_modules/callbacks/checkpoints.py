"""Keeping the best, periodic and last weights, and stopping when the best stays the best."""

import logging
import math
from pathlib import Path
from typing import Any, cast

from pytorch_lightning import LightningModule, Trainer
from pytorch_lightning.callbacks import Checkpoint

from lightning_modules.base import SpanModule
from lightning_modules.checkpoint import RunCheckpointIO, read_checkpoint
from standoff.scoring import Score

logger = logging.getLogger(__name__)

BEST = "best.ckpt"
LAST = "last.ckpt"


class RunCheckpoints(Checkpoint):
    """Saves a run's checkpoints. Only the last holds the optimizer, which triples the size.

    The best score is kept in the best checkpoint and nowhere else, so no kill can leave the
    two in disagreement.

    Args:
        folder: Where the checkpoints go.
        config: The run's settings, stored so that a checkpoint alone can be tested.
        every: Epochs between periodic checkpoints; 0 for none.
        patience: Epochs without a better validation F1 after which training stops.
        resume: Whether the folder's best checkpoint is this run's.
    """

    def __init__(
        self,
        folder: Path,
        config: dict[str, Any],
        *,
        every: int,
        patience: int | None,
        resume: bool,
    ) -> None:
        self.folder = folder
        self.config = config
        self.every = every
        self.patience = patience
        self.best_f1, self.best_epoch = -math.inf, 0
        self._score: Score | None = None
        if resume and (folder / BEST).exists():
            best = read_checkpoint(folder / BEST).run
            if best["score"]:
                self.best_f1, self.best_epoch = best["score"]["f1"], best["epoch"]

    def on_train_start(self, trainer: Trainer, module: LightningModule) -> None:
        self._stop_if_stale(trainer, epochs_done=trainer.current_epoch)

    def on_train_batch_end(self, trainer: Trainer, *_: Any) -> None:
        self._score = None
        if trainer.global_step == trainer.max_steps:
            # Asked to stop, Lightning validates first; on reaching max_steps it would not.
            trainer.should_stop = True

    def on_validation_end(self, trainer: Trainer, module: LightningModule) -> None:
        if trainer.sanity_checking:
            return
        self._score = cast(SpanModule, module).evaluation.score
        # Until a model finds its first span, later is better and patience does not run out.
        if self._score.f1 > self.best_f1 or self.best_f1 == 0:
            self.best_f1, self.best_epoch = self._score.f1, trainer.current_epoch + 1
            self._save(trainer, BEST)

    def on_train_epoch_end(self, trainer: Trainer, module: LightningModule) -> None:
        epoch = trainer.current_epoch + 1
        if not self.best_epoch:
            # Nothing has been validated yet, and a run must not end without a best.
            self._save(trainer, BEST)
        if self.every and epoch % self.every == 0:
            self._save(trainer, f"epoch-{epoch:03d}.ckpt")
        # Written last: once it is there, the epoch is done.
        self._save(trainer, LAST)
        self._stop_if_stale(trainer, epochs_done=epoch)

    def _save(self, trainer: Trainer, name: str) -> None:
        # Lightning skips callbacks' on_save_checkpoint when it saves only weights.
        run = {
            "config": self.config,
            "epoch": trainer.current_epoch + 1,
            "score": self._score and self._score.to_json(),
        }
        trainer.strategy.checkpoint_io = RunCheckpointIO(run)
        trainer.save_checkpoint(self.folder / name, weights_only=name != LAST)

    def _stop_if_stale(self, trainer: Trainer, epochs_done: int) -> None:
        stale = epochs_done - self.best_epoch
        if self.patience is not None and self.best_epoch and stale >= self.patience:
            logger.info("Stopping early: no better validation F1 for %d epoch(s).", stale)
            trainer.should_stop = True
