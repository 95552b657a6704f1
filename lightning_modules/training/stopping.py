"""Saving on a timer, and stopping in good order when time is up or a scheduler says so."""

import logging
import signal
import threading
import time
from collections.abc import Callable
from typing import Any

import torch
import torch.distributed
from pytorch_lightning import Callback, LightningModule, Trainer

from lightning_modules.training.history import has_stepped

logger = logging.getLogger(__name__)


class Terminated(SystemExit):
    """Raised in every process, at the same point, after any of them has received SIGTERM."""


class Stopping(Callback):
    """Lets all processes agree, before each step, on whether to save and whether to stop.

    Args:
        save: Writes the checkpoint that training resumes from, unless it is up to date.
        save_seconds: The time between saves.
        max_seconds: The time after which training is cut short.
    """

    def __init__(
        self,
        save: Callable[[Trainer], None] | None = None,
        save_seconds: float = float("inf"),
        max_seconds: float = float("inf"),
    ) -> None:
        self.save, self.save_seconds, self.max_seconds = save, save_seconds, max_seconds
        self.has_cut_short = self._is_terminated = self._is_time_up = False

    def on_train_start(self, trainer: Trainer, module: LightningModule) -> None:
        self._started = self._saved = time.monotonic()
        self._listen()
        # Lightning would ask about its own handler, which has been replaced, before every batch.
        trainer.fit_loop.epoch_loop._broadcast_sigterm_tensor = lambda: None  # type: ignore[method-assign]

    def on_train_batch_start(
        self, trainer: Trainer, module: LightningModule, batch: Any, batch_index: int
    ) -> None:
        if batch_index % trainer.accumulate_grad_batches:
            return
        now = time.monotonic()
        is_terminated, is_due, self._is_time_up = _in_any_process(
            trainer,
            self._is_terminated,
            now - self._saved >= self.save_seconds,
            now - self._started >= self.max_seconds,
        )
        if self.save and (is_terminated or is_due):
            self.save(trainer)
            self._saved = time.monotonic()
        if is_terminated:
            raise Terminated

    def on_train_batch_end(
        self, trainer: Trainer, module: LightningModule, outputs: Any, batch: Any, batch_index: int
    ) -> None:
        if not has_stepped(trainer, batch_index):
            return
        is_last_epoch = trainer.current_epoch + 1 == trainer.max_epochs
        if trainer.global_step == trainer.max_steps or (is_last_epoch and trainer.is_last_batch):
            trainer.should_stop = True
            # Short of a minimum, Lightning would end without validating these weights.
            trainer.fit_loop.min_epochs = trainer.fit_loop.epoch_loop.min_steps = None
        elif self._is_time_up and not trainer.should_stop:
            logger.warning(
                "--trainer.max_time cut training short in epoch %d. Add --resume to continue it.",
                trainer.current_epoch + 1,
            )
            trainer.should_stop = self.has_cut_short = True
        if trainer.should_stop:
            # Asked to stop, Lightning validates first, but only in an epoch that is due for it.
            trainer.check_val_every_n_epoch = 1

    def _listen(self, *_: Any) -> None:
        # This replaces Lightning's handler, whose broadcast meets the other processes in the
        # middle of some other collective. Lightning puts the original one back at the end.
        if threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGTERM, self._note_sigterm)

    def _note_sigterm(self, *_: Any) -> None:
        self._is_terminated = True

    def stop_if_terminated(self, trainer: Trainer, *_: Any, **__: Any) -> None:
        """Raise `Terminated` if any process has had SIGTERM. All of them must call this."""
        if _in_any_process(trainer, self._is_terminated)[0]:
            raise Terminated

    on_validation_start = on_test_start = _listen  # type: ignore[assignment]
    on_validation_batch_end = on_test_batch_end = stop_if_terminated


def _in_any_process(trainer: Trainer, *conditions: bool) -> list[bool]:
    if trainer.world_size == 1:
        return list(conditions)
    own = torch.tensor(conditions, dtype=torch.float32, device=trainer.strategy.root_device)
    # The strategy's own `reduce` would add a barrier to every step.
    torch.distributed.all_reduce(own)
    return [count > 0 for count in own.tolist()]
