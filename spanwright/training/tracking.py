"""Weights & Biases, which gets figures and settings and never any text."""

import logging
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from pytorch_lightning.loggers import WandbLogger

from spanwright.training.config_files import Config
from standoff.files import write_text

logger = logging.getLogger(__name__)


@dataclass
class WandbOptions:
    """Weights & Biases. `--trainer.logger false` turns it off.

    Args:
        project: By default $WANDB_PROJECT, or spanwright.
        entity: The team or user; by default the login's.
        group: A name shared by runs that belong together.
        variant: What sets the run apart in its group. It and the seed are fields to group by.
        tags: Tags for the run.
        mode: By default $WANDB_MODE, or online if there is a login and the service answers.
    """

    project: str | None = None
    entity: str | None = None
    group: str | None = None
    variant: str | None = None
    tags: list[str] | None = None
    mode: Literal["online", "offline", "disabled"] | None = None


def project_name(given: str | None) -> str:
    return given or os.environ.get("WANDB_PROJECT", "spanwright")


def run_id(folder: Path) -> str:
    """The W&B id of the run in a folder, which a resumed run and its test share."""
    path = folder / "wandb" / "id"
    if not path.exists():
        # A sweep's agent chooses the id.
        write_text(path, os.environ.get("WANDB_RUN_ID") or secrets.token_hex(4))
    return path.read_text(encoding="utf-8")


@contextmanager
def wandb_logger(
    folder: Path, settings: Config, *, name: str, id: str | None, job_type: str, log_config: bool
) -> Iterator[WandbLogger]:
    """Start a W&B run in `folder`, offline if need be, and finish it afterwards."""
    import wandb

    options = WandbOptions(**settings["wandb"])
    fields = {"variant": options.variant, "seed": settings["seed_everything"]}
    # Console output can quote the data, and a git diff can hold it.
    private = wandb.Settings(console="off", disable_code=True, silent=True)
    mode: Any = options.mode or wandb.setup(private).settings.mode
    reason = ""
    if mode == "online" and not wandb.login(prompt=False, verify=False):
        mode, reason = "offline", ", as there is no login"

    def start(mode: str) -> WandbLogger:
        started = WandbLogger(
            name=name,
            id=id,
            save_dir=folder,
            project=project_name(options.project),
            entity=options.entity,
            group=options.group,
            tags=options.tags,
            job_type=job_type,
            mode=mode,
            config={**settings, **fields} if log_config else None,
            settings=private,
        )
        started.experiment  # noqa: B018 (the property starts the run)
        return started

    try:
        tracker = start(mode)
    except wandb.errors.CommError as error:
        reason = f", as the service cannot be used ({str(error).splitlines()[0]})"
        tracker = start("offline")
    run = tracker.experiment
    if run.offline:
        logger.info(
            "W&B records offline%s. To upload: wandb sync %s/wandb/offline-run-*", reason, folder
        )
    elif not run.disabled:
        logger.info("W&B: %s", run.url)
    exit_code = 1
    try:
        yield tracker
        exit_code = 0
    finally:
        run.finish(exit_code)
