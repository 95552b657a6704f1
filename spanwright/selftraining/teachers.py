"""Training the teachers of a run, each as a run of its own within that run's folder."""

import gc
import logging
from collections.abc import Mapping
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
        own.datamodule.unlabelled = setup.datamodule.unlabelled
        own.settings |= {"rounds": number, "checkpoint_every": 0}
    if setups and not is_given:
        # The first has nobody to learn from.
        setups[0].settings["data"]["unlabelled"] = setups[0].datamodule.unlabelled = None
    return setups


def train_teachers(
    setups: list[Setup],
    lesson: Lesson,
    whole: Whole,
    resumed: RunFolder | None,
    documents: Mapping[Split, list[Document]],
    cleanup: ExitStack,
) -> Lesson:
    """Train each on what the one before it labels, and return the lesson with the last one.

    Args:
        setups: It is emptied, so that a teacher's memory is free once it has been trained.
        documents: The splits that were given from Python.
        cleanup: Ends the processes that a teacher starts, which the later stages go on using.
    """

    def train(setup: Setup, run: RunFolder, lesson: Lesson) -> RunFolder:
        if resumed and run.model.exists() and not run.last.exists():
            return run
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
        return run

    for number in range(1, len(setups) + 1):
        run = train(setups.pop(0), whole.run.teacher(number), lesson)
        gc.collect()  # A trainer and its model refer to one another.
        lesson = replace(lesson, teachers=[str(run.model)])
    return lesson
