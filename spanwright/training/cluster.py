"""Who starts a run's processes, and ending all of them when one fails."""

import atexit
import logging
import os
import shutil
import signal
import subprocess
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from lightning_fabric.plugins.environments.cluster_environment import ClusterEnvironment
from lightning_fabric.plugins.environments.lightning import LightningEnvironment
from lightning_fabric.plugins.environments.slurm import SLURMEnvironment
from lightning_fabric.plugins.environments.torchelastic import TorchElasticEnvironment
from pytorch_lightning import Trainer
from pytorch_lightning.utilities import rank_zero_only

from lightning_modules.training.stopping import Terminated
from standoff.errors import ConfigError

logger = logging.getLogger(__name__)


def slurm_environment(devices: object, num_nodes: int) -> ClusterEnvironment | None:
    """Under SLURM, say whether srun's tasks are this run's processes. Elsewhere, return None.

    Lightning would take a job's allocation for them, whether or not srun has started any.
    """
    if "SLURM_JOB_ID" not in os.environ or TorchElasticEnvironment.detect():
        return None
    if _tasks() > 1 and (devices, num_nodes) != (1, 1):
        return SLURMEnvironment(auto_requeue=False)
    if _tasks() > 1:
        logger.warning("srun started %d tasks, and each works alone on one device.", _tasks())
        rank_zero_only.rank = 0  # type: ignore[attr-defined]
    return LightningEnvironment()


def check_processes(trainer: Trainer) -> None:
    """Refuse a trainer that would wait for processes that nobody starts."""
    environment, wanted = _environment(trainer), trainer.num_devices * trainer.num_nodes
    if isinstance(environment, SLURMEnvironment) and _tasks() != wanted:
        raise ConfigError(
            f"srun started {_tasks()} tasks, but --trainer.devices and --trainer.num_nodes ask for "
            f"{wanted} processes. Start one task for each device, or one task in all."
        )
    by_hand = "NODE_RANK" in os.environ or "GROUP_RANK" in os.environ
    if trainer.num_nodes > 1 and isinstance(environment, LightningEnvironment) and not by_hand:
        raise ConfigError(
            f"--trainer.num_nodes is {trainer.num_nodes}, but nothing has started the other nodes. "
            "Start the command with srun or torchrun, or give --trainer.num_nodes 1."
        )


@contextmanager
def ending_together(trainer: Trainer) -> Iterator[None]:
    """See that no process is left waiting in a collective, with its card, when another fails."""
    if is_child_process(trainer):
        threading.Thread(target=_end_with_parent, args=[os.getppid()], daemon=True).start()
    environment, launcher = _environment(trainer), trainer.strategy.launcher
    is_first = trainer.is_global_zero
    del trainer  # A teacher's processes outlast it, but its model and optimizer should not.
    try:
        yield
    except Terminated:
        # A failing status elsewhere would have the first process killed while it tidies up.
        raise SystemExit(128 + signal.SIGTERM if is_first else 0) from None
    except Exception:
        if isinstance(environment, SLURMEnvironment) and shutil.which("scancel"):
            # At exit, once the error has been printed.
            step = f"{os.environ['SLURM_JOB_ID']}.{os.environ['SLURM_STEP_ID']}"
            atexit.register(subprocess.run, ["scancel", "--signal=KILL", step])
        elif launcher:
            atexit.register(launcher.kill, signal.SIGKILL)
        raise


def is_child_process(trainer: Trainer) -> bool:
    """Whether Lightning has started this process from another, which is now waiting for it."""
    return isinstance(_environment(trainer), LightningEnvironment) and trainer.local_rank > 0


def is_first_process() -> bool:
    """Whether this is the process that writes and prints, also once its trainer is gone."""
    return not rank_zero_only.rank  # type: ignore[attr-defined]


def _tasks() -> int:
    """Return how many copies of this command srun has started.

    A command that is typed into the shell of `srun --pty` is alone, whatever tasks the step has.
    """
    is_task = os.environ.get("SLURM_TASK_PID") == str(os.getpid())
    if "SLURM_PTY_PORT" in os.environ and os.isatty(0) and not is_task:
        return 1
    return int(os.environ.get("SLURM_STEP_NUM_TASKS", 1))


def _environment(trainer: Trainer) -> ClusterEnvironment | None:
    return getattr(trainer.strategy, "cluster_environment", None)


def _end_with_parent(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(1)
    os._exit(1)
