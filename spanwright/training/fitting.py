"""`fit`: start or resume a run, and leave its best weights as a model folder."""

import logging
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import asdict
from pathlib import Path

from pytorch_lightning import Trainer

from datamodules.reading import Split
from lightning_modules.saving.run_folder import RunFolder
from lightning_modules.saving.saved_model import open_model
from postprocess.kinds import CLASSIFIER, FINDER
from spanwright.selftraining.planning import Lesson, check_options, plan_lesson
from spanwright.selftraining.teachers import teacher_setups, train_teachers
from spanwright.training import resuming, run_files
from spanwright.training.adapting import adapt, keep_choices
from spanwright.training.cluster import ending_together, is_child_process
from spanwright.training.config_files import Config, read_config
from spanwright.training.options import Options
from spanwright.training.resolving import Setup
from spanwright.training.stage import Stage, Whole
from spanwright.training.tracking import run_id, wandb_logger
from spanwright.training.trainer import (
    make_trainer,
    max_seconds,
    quiet_libraries,
    uses_wandb,
)
from standoff import Document
from standoff.errors import ConfigError

logger = logging.getLogger(__name__)


@quiet_libraries()
def fit(
    options: Options,
    run_dir: Path | None = None,
    *,
    resume: bool = False,
    documents: Mapping[Split, list[Document]] | None = None,
    pool: list[Document] | None = None,
) -> RunFolder:
    """Train, and return the run's folder.

    Args:
        run_dir: By default runs/NAME, or with `resume` the latest run of that name.
        resume: Continue the run, or start it if there is none.
        documents: Splits to use in place of files. They are kept in the run's folder.
        pool: Unlabelled documents, likewise.
    """
    setup, run, resumes = plan(options, run_dir, resume=resume, documents=documents, pool=pool)
    check_options(setup)
    resumed = run if resumes else None
    # Before the trainer takes the objects that the user has given, which they copy.
    teachers = teacher_setups(setup, resumed)
    trainer = make_trainer(setup.trainer_options, resuming.precision(resumed))
    if (trainer.max_epochs or 0) < 1 and trainer.max_steps < 1:
        raise ConfigError(
            "Give --trainer.max_epochs 1 or more: the learning rate decays over them."
        )
    with ending_together(trainer), ExitStack() as cleanup:
        is_locked = bool(resumed and trainer.is_global_zero)
        if run and is_locked:
            cleanup.enter_context(run.locked())
        elif run and trainer.is_global_zero:
            run.refuse_if_used()
        if resumed:
            resuming.check_data(resumed, setup.datamodule)
            if resuming.is_closed(resumed):
                _restore_model(resumed, setup, trainer)
                return resumed
        stage = Stage(setup, trainer, resumed)
        lesson = None
        if setup.datamodule.unlabelled is not None and not stage.silver:
            # Its parent has read the pool, which may have been a pipe or have taken hours.
            is_child = is_child_process(trainer)
            lesson = Lesson([], setup.settings["teacher"]) if is_child else plan_lesson(setup)

        # Only now that the input has proved good is anything written, and only by one process.
        if trainer.is_global_zero:
            run = run or RunFolder.new(setup.settings["name"])
            if not is_locked:
                cleanup.enter_context(run.locked())
                run.refuse_if_used()
            taught = lesson.seen_texts if lesson else set()
            run_files.record_start(run, setup, trainer, documents or {}, taught)
        run, tracker = run or RunFolder(Path()), None
        if uses_wandb(setup.trainer_options) and trainer.is_global_zero:
            name, id = run.path.absolute().name, run_id(run.path)
            tracking = wandb_logger(
                run.path, setup.settings, name=name, id=id, job_type="fit", log_config=True
            )
            tracker = cleanup.enter_context(tracking)
        whole = Whole(run, tracker, max_seconds(setup.trainer_options))
        if lesson:
            lesson = train_teachers(teachers, lesson, whole, resumed, documents or {}, cleanup)
        # Before W&B is finished, which can take long.
        return stage.train(run, whole, lesson)


@quiet_libraries()
def plan(
    options: Options,
    run_dir: Path | None,
    *,
    resume: bool,
    documents: Mapping[Split, list[Document]] | None = None,
    pool: list[Document] | None = None,
) -> tuple[Setup, RunFolder | None, bool]:
    """Return the setup, its folder unless one is yet to be chosen, and whether it resumes a run."""
    run = RunFolder(run_dir.expanduser()) if run_dir else None
    if resume and run is None:
        run = RunFolder.latest(_new_setup(options).settings["name"])
    saved = resuming.saved_config(run, options) if resume and run and run.config.exists() else None
    setup = Setup("fit", options.stacked(saved), options) if saved else _new_setup(options)
    for split, given in (documents or {}).items():
        setup.datamodule.provide(split, setup.datamodule.relabelled(given))
    if pool is not None:
        setup.datamodule.unlabelled = pool
    if setup.model.settings.init_from:
        _inherit(setup, options, saved)
    if run and saved:
        keep_choices(setup, options.given(), saved)
        resuming.check_settings(run, saved, setup)
    else:
        adapt(setup, options.given())
    return setup, run, saved is not None


def _new_setup(options: Options) -> Setup:
    """Where no task is named, it is tagging, or the task of the model that is continued."""
    setup = Setup("fit", options.stacked(), options)
    if (source := setup.model.settings.init_from) and not options.names_task():
        kind = open_model(source).description.featurizer_class.kind
        if task := {FINDER: "nested", CLASSIFIER: "classifier"}.get(kind):
            return Setup("fit", options.stacked(read_config(task)), options)
    return setup


def _inherit(setup: Setup, options: Options, saved: Config | None) -> None:
    """Take over the settings that `init_from` decides, so that the run's config tells them."""
    own, given = setup.model.settings, options.model_options()
    if saved:
        # The source may be gone by now, but the run's config has what was taken from it.
        source = asdict(own) | saved["model"]
        taken = {
            name: source[name] for name in own.inherited(source, is_same_task=True, given=given)
        }
    else:
        theirs = open_model(own.init_from).description
        is_same_task = theirs.featurizer_class is setup.model.featurizer_class
        taken = own.inherited(asdict(theirs.spec.settings), is_same_task=is_same_task, given=given)
    if changed := {name: value for name, value in taken.items() if getattr(own, name) != value}:
        listed = " ".join(f"--model.{name}={value}" for name, value in changed.items())
        logger.info("To suit %s: %s", own.init_from, listed)
        setup.change({f"model.{name}": value for name, value in changed.items()})


def _restore_model(run: RunFolder, setup: Setup, trainer: Trainer) -> None:
    logger.warning(
        "%s has no %s, so it is not trained any further. To go on from its best weights, start "
        "a new run with --model.init_from %s.",
        *(run.path, run.last.name, run.path),
    )
    if trainer.is_global_zero and run.best.exists():
        run_files.write_model(run, setup)
