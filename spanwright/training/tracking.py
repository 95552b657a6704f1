"""Weights & Biases, which gets what docs/wandb.md lists and nothing else."""

import hashlib
import logging
import os
import re
import secrets
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal
from unittest.mock import patch

from pytorch_lightning.loggers import WandbLogger

from postprocess.rules.terms import without_files
from spanwright.training.config_files import Config
from standoff.errors import ConfigError
from standoff.files import write_text

logger = logging.getLogger(__name__)

# These outrank the environment and the account's settings.
_PRIVATE: dict[str, Any] = {
    # Console output, logs, notebooks and git diffs can quote the data.
    "console": "off",
    "capture_loggers": {},
    "sync_tensorboard": False,
    "save_code": False,
    "disable_git": True,
    "label_disable": True,
    # The metadata holds the user, the command line, paths and SLURM's variables.
    "x_disable_meta": True,
    "sagemaker_disable": True,
    "host": "",
    "program": "spanwright",
    "git_remote_url": "",
    "x_stats_keep": ("accelerators", "process.rss_bytes", "process.memory_ratio"),
    # The typed copy of each sample names the host.
    "x_stats_typed": False,
}
# W&B has no settings for these.
_ENVIRONMENT = {"WANDB_ERROR_REPORTING": "false", "WANDB_DISABLE_WEAVE": "true"}
# A scheduler's SIGTERM ends that process at once, while the run has yet to save its progress.
_PROCESS_ENDED = "W&B's background process has ended, so it records no further figures."
_SECONDS_TO_FINISH = 60
_SECONDS_BETWEEN_RUNS = 600
# The folders of an absolute path or an address, which may be part of a name: "train=/a/b.jsonl".
_FOLDERS = re.compile(r"""(?<![^\s=,'"(\[])(?:~[^/\s]*|\w+:/|(?=/[^/\s]+/))/(?:[^/,'"]*/(?=.))*""")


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
    import wandb

    path = folder / "wandb" / "id"
    if not path.exists():
        # A sweep's agent chooses the id, unless the caller's own run has taken it.
        chosen = None if wandb.run else os.environ.get("WANDB_RUN_ID")
        write_text(path, chosen or secrets.token_hex(4))
    return path.read_text(encoding="utf-8")


@contextmanager
def wandb_logger(
    folder: Path, settings: Config, *, name: str, id: str | None, job_type: str, log_config: bool
) -> Iterator[WandbLogger]:
    """Start a W&B run in `folder`, offline if need be, and finish it afterwards.

    A run that the caller has open stays open, and stays `wandb.run`.
    """
    import wandb

    options = WandbOptions(**settings["wandb"])
    config = {**settings, "variant": options.variant, "seed": settings["seed_everything"]}
    if "rules" in config:
        config["rules"] = without_files(config["rules"])
    arguments = {
        "dir": folder,
        "name": _without_folders(name),
        "id": id or secrets.token_hex(4),
        "project": project_name(options.project),
        "entity": options.entity,
        "group": options.group,
        "tags": options.tags,
        "job_type": job_type,
        "config": _without_folders(config) if log_config else None,
    }
    with ExitStack() as cleanup:
        try:
            run, reason = _start(cleanup, options, arguments)
        except (wandb.Error, ValueError) as error:
            raise ConfigError(
                f"W&B cannot start a run: {' '.join(str(error).split())}\n"
                "Check the --wandb options and the WANDB_ variables."
            ) from error
        if run.offline:
            logger.info(
                "W&B records offline%s. To upload: wandb sync %s/wandb/offline-run-*",
                reason,
                folder,
            )
        elif not run.disabled:
            logger.info("W&B: %s", run.url)
        run.define_metric("trainer/global_step")
        run.define_metric("*", step_metric="trainer/global_step", step_sync=True)
        exit_code = 1
        try:
            yield _Logger(experiment=run, save_dir=folder, project=run.project)
            exit_code = 0
        finally:
            try:
                run.finish(exit_code)
            except TimeoutError:
                logger.warning(
                    "W&B did not take all of the run in time. To upload the rest: wandb sync %s",
                    run.settings.sync_dir,
                )
            except ConnectionError:
                logger.warning(_PROCESS_ENDED)


class _Logger(WandbLogger):
    """Lightning's logger, with folders taken out of hyper-parameters and tables too."""

    def log_metrics(self, metrics: Mapping[str, float], step: int | None = None) -> None:
        try:
            super().log_metrics(metrics, step)
        except ConnectionError:
            logger.warning(_PROCESS_ENDED)

    def log_hyperparams(self, params: Any) -> None:
        super().log_hyperparams(_without_folders(params))

    def log_table(self, *arguments: Any, **options: Any) -> None:
        super().log_table(*_without_folders(arguments), **_without_folders(options))


class StageLogger(_Logger):
    """Logs an earlier stage of a run, such as its teacher, into that run and under its own name."""

    LOGGER_JOIN_CHAR = "/"

    def __init__(self, whole: WandbLogger, stage: str) -> None:
        super().__init__(experiment=whole.experiment, save_dir=whole.save_dir or ".", prefix=stage)


def _without_folders(value: Any) -> Any:
    """Cut each absolute path down to its last part, at any depth."""
    if isinstance(value, Mapping):
        return {_without_folders(key): _without_folders(inner) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return [_without_folders(inner) for inner in value]
    # A value that is a path as a whole may hold commas and quotes, at which the pattern stops.
    if isinstance(value, str | Path) and Path(value).is_absolute():
        return Path(value).name or str(value)
    if isinstance(value, str | Path):
        return cut_folders(str(value))
    return value


def cut_folders(name: str) -> str:
    """Cut the absolute paths within a name, such as a grid's row, down to their last parts."""
    kept, position = [], 0
    while found := _FOLDERS.search(name, position):
        # Only the file system can tell a comma or a quote in a folder's name from the path's end.
        slashes = (at for at in range(found.end(), len(name) - 1) if name[at] == "/")
        ends = (at + 1 for at in slashes if _is_folder(name[found.start() : at]))
        kept.append(name[position : found.start()])
        position = max(ends, default=found.end())
    return "".join([*kept, name[position:]])


def _is_folder(text: str) -> bool:
    try:
        return Path(text).expanduser().is_dir()
    except (OSError, RuntimeError):  # It is too long for a path, or names no user's home.
        return False


def _start(cleanup: ExitStack, options: WandbOptions, arguments: Config) -> tuple[Any, str]:
    """Start a run. If it falls back to offline, also return the reason as a clause."""
    import wandb
    from wandb.sdk.lib.wbauth import authenticate_session

    session = cleanup.enter_context(wandb_session())
    mode = options.mode or session.mode
    if mode != "online":
        return _init(session, mode, arguments), ""

    # An experiment's runs are separate processes. This file tells the next one not to wait again.
    group = hashlib.sha256(f"{Path.home()} {session.base_url} {options.group}".encode())
    outage = Path(tempfile.gettempdir(), f"spanwright-wandb-{group.hexdigest()[:16]}")
    started = time.time()
    recent = outage.exists() and started - outage.stat().st_mtime < _SECONDS_BETWEEN_RUNS
    if recent and not options.mode:
        reason = (
            "the service did not answer this group's last run (--wandb.mode online tries again)"
        )
        cleanup.callback(outage.touch)
    else:
        outage.unlink(missing_ok=True)
        try:
            # wandb.login() refuses to look while a run is open, and wandb.init() would prompt.
            if authenticate_session(host=session.base_url, source="spanwright", prompt=False):
                return _init(session, mode, arguments), ""
            reason = "there is no login"
        except (wandb.Error, TimeoutError) as error:
            reason = f"the service cannot be used ({' '.join(str(error).split())})"
            if options.group and time.time() - started >= session.init_timeout:
                cleanup.callback(outage.touch)
    return _init(session, "offline", arguments), f", as {reason}"


def _init(session: Any, mode: Any, arguments: Config) -> Any:
    import wandb
    from wandb.sdk.lib.gitlib import GitRepo

    settings = wandb.Settings(
        **_PRIVATE,
        git_commit=GitRepo().last_commit,
        finish_timeout=session.finish_timeout or _SECONDS_TO_FINISH,
        finish_timeout_raises=True,
        silent=True,
    )
    with ExitStack() as stack:
        if wandb.run:
            # In a sweep, W&B would give this run the id of the caller's.
            stack.enter_context(patch.multiple(session, sweep_id=None, run_id=None))
        try:
            return wandb.init(
                **arguments, mode=mode, resume="allow", reinit="create_new", settings=settings
            )
        except (wandb.errors.CommError, wandb.errors.UsageError, TimeoutError):
            # A failed start keeps its id in use, and the offline run needs it.
            id = session.run_id if session.sweep_id and session.run_id else arguments["id"]
            wandb.setup().ensure_service().inform_finish(id)
            raise


@contextmanager
def wandb_session() -> Iterator[Any]:
    """Start W&B with no error reporting, yield its settings, and then restore the process."""
    import wandb

    with ExitStack() as undo:
        for name, value in _ENVIRONMENT.items():
            # Only these are put back, because Lightning sets variables that it needs later.
            if name in os.environ:
                undo.callback(os.environ.__setitem__, name, os.environ[name])
            else:
                undo.callback(os.environ.pop, name, None)
            os.environ[name] = value
        # W&B sets this variable while its background process runs. The caller's is left running.
        if "WANDB_SERVICE" not in os.environ:
            undo.enter_context(patch.multiple(sys, exit=sys.exit, excepthook=sys.excepthook))
            undo.callback(_teardown)
            wandb.setup(wandb.Settings(silent=True))
        yield wandb.setup().settings


def _teardown() -> None:
    import wandb

    with suppress(ConnectionError):
        wandb.teardown()
