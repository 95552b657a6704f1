"""Training one model into one folder. A run that trains teachers has several such stages."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import torch
from pytorch_lightning import Callback, Trainer
from pytorch_lightning.callbacks import ModelCheckpoint
from pytorch_lightning.loggers import WandbLogger

from lightning_modules.devices import describe, without_cudnn_attention
from lightning_modules.saving.checkpoint import RunRecord
from lightning_modules.saving.run_folder import RunFolder
from lightning_modules.training.checkpoints import RunCheckpoints
from lightning_modules.training.csv_logger import MetricsFile
from lightning_modules.training.stopping import Stopping, Terminated
from spanwright.selftraining.labelling import Labelling
from spanwright.selftraining.planning import Lesson
from spanwright.training import resuming, run_files
from spanwright.training.resolving import Setup
from spanwright.training.tracking import StageLogger
from spanwright.training.trainer import refusing_options
from standoff import SpanwrightError

logger = logging.getLogger(__name__)


@dataclass
class Whole:
    """What the stages of a run share.

    Attributes:
        run: The folder that the user resumes.
        tracker: W&B's logger, in the process that has one.
        seconds_left: How long they may still train for.
    """

    run: RunFolder
    tracker: WandbLogger | None
    seconds_left: float


class Stage:
    """A model that is ready to train. Making it writes nothing, and meets all bad input.

    Args:
        resumed: The folder to go on from.

    Attributes:
        silver: The teacher's documents, if an earlier part of the run has kept them.
        is_cut_short: Whether time ran out while it trained.
    """

    def __init__(self, setup: Setup, trainer: Trainer, resumed: RunFolder | None) -> None:
        self.setup, self.trainer, self.is_cut_short = setup, trainer, False
        data, settings = setup.datamodule, setup.settings
        last = resuming.last_checkpoint(resumed) if resumed else None
        if last:
            setup.model.build(last.description.spec)
        setup.model.prepare(data, settings["rules"], settings["threshold"])
        self.silver = resuming.silver(resumed, setup) if resumed else []
        if self.silver:
            data.provide_silver(self.silver)
        self._record = replace((last and last.record) or RunRecord({}), data=data.splits().hashes())
        self._step = last.step if last else 0

    def train(self, run: RunFolder, whole: Whole, lesson: Lesson | None) -> RunFolder:
        """Train, and write the best weights as a model folder.

        Args:
            run: The stage's own folder, which only the first process need know.
            lesson: What to have labelled first.

        Returns:
            That folder, in every process.
        """
        trainer, started = self.trainer, time.monotonic()
        callbacks: list[Callback] = trainer.callbacks  # type: ignore[attr-defined]
        if lesson and not self.silver:
            callbacks.append(Labelling(lesson.teachers, lesson.texts, run.silver))
        stopping = self._equip(callbacks, run, whole.seconds_left)
        is_last, resume = run == whole.run, resuming.resume_command(whole.run)
        if whole.tracker:
            own = whole.tracker if is_last else StageLogger(whole.tracker, run.path.name)
            trainer.loggers.append(own)
        with _saying_how_to_resume(resume):
            self._fit(run.last if self._step else None)
            if not is_last:
                # A SIGTERM that came during the last step would be forgotten, and the run go on.
                stopping.stop_if_terminated(trainer)
        self.is_cut_short = stopping.has_cut_short
        whole.seconds_left -= time.monotonic() - started
        if trainer.is_global_zero:
            run_files.write_model(run, self.setup)
        return RunFolder(Path(trainer.strategy.broadcast(str(run.path))))

    def _equip(self, callbacks: list[Callback], run: RunFolder, seconds: float) -> Stopping:
        """Give the trainer the callbacks and the logger that keep the stage's folder."""
        settings, own_folder = self.setup.settings, str(run.checkpoints.resolve())
        for callback in callbacks:
            # Among the run's own checkpoints, it could replace or delete the best and the last.
            if isinstance(callback, ModelCheckpoint) and callback.dirpath in (None, own_folder):
                callback.dirpath = str(run.checkpoints.absolute() / "extra")
        record = replace(self._record, config=run_files.portable_config(settings))
        checkpoints = RunCheckpoints(
            run, record, every=settings["checkpoint_every"], patience=settings["patience"]
        )
        stopping = Stopping(checkpoints.save_last, 60 * settings["save_minutes"], seconds)
        callbacks += [stopping, checkpoints]
        self.trainer.loggers.append(MetricsFile(run.metrics, self._step))
        return stopping

    @without_cudnn_attention()
    @refusing_options()
    def _fit(self, checkpoint: Path | None) -> None:
        trainer, setup = self.trainer, self.setup
        device = describe(trainer.strategy.root_device)
        logger.info("Training on %d x %s, in %s.", trainer.world_size, device, trainer.precision)
        trainer.fit(setup.model, setup.datamodule, ckpt_path=checkpoint, weights_only=True)


@contextmanager
def _saying_how_to_resume(command: str) -> Iterator[None]:
    try:
        yield
    except torch.OutOfMemoryError as error:
        raise SpanwrightError(
            f"The GPU is out of memory. Continue with: {command} "
            "--model.gradient_checkpointing true --trainer.accumulate_grad_batches 4"
        ) from error
    except SystemExit as stop:
        logger.warning("Stopped. Continue with: %s", command)
        if isinstance(stop, Terminated):
            raise
        raise KeyboardInterrupt from None  # Lightning turns that into an exit.
