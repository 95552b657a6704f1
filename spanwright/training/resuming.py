"""What a run may and may not change when it is resumed."""

import logging
import shlex
from typing import Any

from datamodules.base import SpanDataModule
from datamodules.settings import Role
from datamodules.splits import data_hash
from lightning_modules.saving.checkpoint import SavedCheckpoint, read_checkpoint
from lightning_modules.saving.run_folder import RunFolder
from spanwright.training import provenance
from spanwright.training.config_files import Config, differences, flatten, merge
from spanwright.training.options import DATA_PATHS, Options
from spanwright.training.resolving import Setup
from spanwright.training.run_files import read_run_config
from standoff import Document, formats
from standoff.errors import ConfigError, DataError

logger = logging.getLogger(__name__)

# How it is run, and not what it learns from. Paths may change, as the data itself is compared.
_FREE = {"name", "trainer", "wandb", "adapt", "patience", "checkpoint_every", "save_minutes"}
_FREE |= {"teacher", "data.eval_batch_size", *(f"data.{name}" for name in DATA_PATHS)}
_SPLIT_NAMES = {"train": "training", "val": "validation", "test": "held-out test"}


def resume_command(run: RunFolder) -> str:
    return f"spanwright fit --run_dir {shlex.quote(str(run.path))} --resume"


def saved_config(run: RunFolder, options: Options) -> Config:
    """The run's settings, for one node: more need a launcher, which also gives their number.

    A run that was made elsewhere or by somebody else chooses neither code nor a W&B account.
    """
    saved = merge(read_run_config(run), {"trainer": {"num_nodes": 1}})
    if provenance.is_mine(run):
        return saved
    options.check_classes(saved)
    if entity := saved["wandb"]["entity"]:
        logger.info("To go on logging to the run's earlier account, add --wandb.entity %s", entity)
    return merge(saved, {"wandb": {"entity": None}})


def check_settings(run: RunFolder, saved: Config, setup: Setup) -> None:
    runtime = {f"model.{name}" for name in setup.model.settings.names(Role.RUNTIME)}
    changed = differences(saved, setup.settings, _FREE | runtime)
    # These may move, but neither come nor go.
    before = flatten(saved)
    now = {"data.unlabelled": setup.datamodule.unlabelled, "teacher": setup.settings["teacher"]}
    for option, value in now.items():
        if bool(before.get(option)) != bool(value):
            changed.append(f"--{option} was {'given' if before.get(option) else 'not given'}")
    if changed:
        raise ConfigError(
            f"{run.path} was started with other settings: {'; '.join(changed)}. Resume it "
            f"with `{resume_command(run)}`, or start a new run."
        )


def check_data(run: RunFolder, data: SpanDataModule[Any, Any]) -> None:
    """Refuse other texts or spans, under which the run's best score would mean nothing."""
    if not (starts := provenance.starts(run.provenance)):
        return
    before, now = starts[0]["data"], data.splits().hashes()
    changed = {name for name in now if now[name] != before[name]}
    if "test" not in changed and before["val"] == data_hash(data.read("val") or ()):
        changed.discard("val")  # Format 1 kept the texts that it shares with the test data.
    if data.read("test") is not None and not run.split("test").exists():
        changed.discard("test")  # Nothing was learned from it.
    if names := [name for split, name in _SPLIT_NAMES.items() if split in changed]:
        listed = ", ".join([*names[:-2], " and ".join(names[-2:])])
        raise DataError(
            f"The {listed} documents are not those that {run.path} was started on: their texts, "
            "spans, ids or order have changed. Restore them, or start a new run. To build on this "
            f"one, give that run --model.init_from {run.path}."
        )


def precision(run: RunFolder | None) -> str | None:
    """The precision that the run was last trained in, if it has begun."""
    starts = provenance.starts(run.provenance) if run else []
    return starts[-1].get("precision") if starts else None


def last_checkpoint(run: RunFolder) -> SavedCheckpoint | None:
    last = read_checkpoint(run.last) if run.last.exists() else None
    if last and last.record and last.record.validations and not run.best.exists():
        raise ConfigError(
            f"{run.best} is missing, so a worse model could replace the run's. Restore it, or "
            f"start a new run with --model.init_from {run.last}."
        )
    return last


def silver(run: RunFolder, setup: Setup) -> list[Document]:
    """Return what the run's teacher has labelled, which is nothing until it has done it all."""
    if run.silver.exists():
        return formats.read(run.silver)
    if setup.datamodule.unlabelled and run.last.exists():
        raise ConfigError(
            f"{run.silver} is missing, and the run was trained on it so far. Restore it, or start "
            "a new run."
        )
    return []


def is_closed(run: RunFolder) -> bool:
    """Whether the run has results but no checkpoint to go on from, so training would replace them.

    A run that was killed in its first epoch may have only a best checkpoint. It starts again.
    """
    if run.last.exists():
        return False
    best = read_checkpoint(run.best).record if run.best.exists() else None
    return run.model.exists() or bool(best and best.epoch > 1)
