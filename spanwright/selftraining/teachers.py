"""Training the teachers of a run, each as a run of its own within that run's folder."""

import logging
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace

import torch

from datamodules.base import run_seed
from datamodules.reading import Split
from lightning_modules.saving.run_folder import RunFolder
from spanwright.selftraining.planning import Lesson
from spanwright.training import resuming, run_files
from spanwright.training.cluster import ending_together
from spanwright.training.resolving import Setup
from spanwright.training.stage import Stage, Whole
from spanwright.training.trainer import make_trainer
from standoff import Document, SpanwrightError

logger = logging.getLogger(__name__)


def teacher_setups(setup: Setup, resumed: RunFolder | None) -> list[Setup]:
    """Return a setup for each teacher that the run has to train, in order."""
    if setup.datamodule.unlabelled is None or (resumed and resumed.silver.exists()):
        return []
    is_given = bool(setup.settings["teacher"])
    setups = [setup.copy() for _ in range(setup.settings["rounds"] - is_given)]
    for number, own in enumerate(setups, start=1):
        own.settings |= {"rounds": number, "checkpoint_every": 0}
    if setups and not is_given:
        # The first has nobody to learn from.
        setups[0].settings["data"]["unlabelled"] = None
    return setups


def train_teachers(
    setups: Sequence[Setup],
    lesson: Lesson,
    whole: Whole,
    resumed: RunFolder | None,
    documents: Mapping[Split, list[Document]],
    cleanup: ExitStack,
) -> Lesson:
    """Train each on what the one before it labels, and return the lesson with the last one.

    Args:
        documents: The splits that were given from Python.
        cleanup: Ends the processes that a teacher starts, which the later stages go on using.
    """
    for number, setup in enumerate(setups, start=1):
        run = whole.run.teacher(number)
        if not (resumed and run.model.exists() and not run.last.exists()):
            logger.info("Training a teacher in %s.", run.path)
            trainer = make_trainer(setup.trainer_options, resuming.precision(resumed))
            cleanup.enter_context(ending_together(trainer))
            # It starts from the weights that a run without unlabelled text would.
            torch.manual_seed(run_seed())
            stage = Stage(setup, trainer, run if resumed else None)
            if trainer.is_global_zero:
                run_files.record_start(run, setup, trainer, documents, lesson.seen_texts)
            run = stage.train(run, whole, lesson if lesson.teachers else None)
            if stage.is_cut_short:
                raise SpanwrightError(
                    "Time ran out while the teacher was training, so there is no model yet. "
                    f"Continue with: {resuming.resume_command(whole.run)}"
                )
            if trainer.is_global_zero:
                # Without it the teacher counts as finished.
                run.last.unlink()
            # Its state is twice the model's size, and the trainer is kept until the run ends.
            trainer.optimizers = []
        lesson = replace(lesson, teachers=[str(run.model)])
    return lesson
