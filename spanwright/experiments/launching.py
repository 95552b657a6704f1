"""Doing the runs that are not done: one after another here, or as job arrays through submitit."""

import json
import logging
import os
import signal
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import submitit
import yaml
from filelock import FileLock
from submitit.core.utils import FailedJobError, UncompletedJobError

from spanwright.experiments.store import ORDER, PLANNED_DATA, Run
from spanwright.locations import INSTALLED_IN
from spanwright.training.options import Session
from standoff.errors import ConfigError
from standoff.files import write_text

logger = logging.getLogger(__name__)

# A run is one task. Seeing this variable, Lightning would expect one for each GPU.
_TASKS = "SLURM_NTASKS"
_JOB = "job.json"
_JOB_DEFAULTS = {"timeout_min": 720, "cpus_per_task": 6, "mem_gb": 48}
_LIVE_STATES = ("PENDING", "CONFIGURING", "RUNNING", "SUSPENDED", "REQUEUED")
_TERMINATED = (-signal.SIGTERM, 128 + signal.SIGTERM)
_SECONDS_OF_GRACE = 600
_SECONDS_BETWEEN_NOTES = 30


def run_here(runs: Sequence[Run]) -> None:
    os.environ.pop(_TASKS, None)
    # Devices that this machine lacks would otherwise fail each run in turn.
    for run in {json.dumps(run.settings["trainer"]): run for run in runs}.values():
        Session("fit", run.settings, [])
    for number, run in enumerate(runs, start=1):
        logger.info("Run %d of %d: %s", number, len(runs), run.title)
        execute(run)


def make_executor(
    cluster: str, folder: Path, name: str, runs: Sequence[Run], options: Mapping[str, Any]
) -> submitit.AutoExecutor:
    """`options` are those of submitit's `update_parameters`."""
    trainers = [run.settings["trainer"] for run in runs]
    cards = [t["devices"] for t in trainers if t["accelerator"] != "cpu"]
    gpus = max(map(_count, cards), default=None)
    try:
        executor = submitit.AutoExecutor(folder, cluster)
        executor.update_parameters(
            **{"name": name, "gpus_per_node": gpus, **_JOB_DEFAULTS, **options}
        )
    except (RuntimeError, NameError, AssertionError, ValueError) as error:
        raise ConfigError(f"submitit cannot use --submit and --job: {error}") from error
    return executor


def _count(devices: int | str | list[int]) -> int:
    """How many cards `--trainer.devices` names. With "auto" or -1, a run takes what it is given."""
    if isinstance(devices, int):
        return max(1, devices)
    return len(devices if isinstance(devices, list) else devices.strip(",").split(","))


def submit(runs: Sequence[Run], executor: submitit.AutoExecutor) -> None:
    """Submit one array and wait for it; then another for the runs that start from those."""
    waiting = list(runs)
    while waiting:
        paths = {run.path for run in waiting}
        ready = [run for run in waiting if not (run.parent and run.parent.path in paths)]
        for run, job in _jobs(ready, executor):
            try:
                job.result()
            except UncompletedJobError as error:
                reason = str(error).strip().splitlines()[0]
                write_text(run.failure, f"Job {job.job_id} ended early: {reason}\n")
            logger.info("%s: %s", run.title, run.status)
        waiting = [run for run in waiting if run not in ready]


def _jobs(runs: Sequence[Run], executor: submitit.AutoExecutor) -> list[tuple[Run, Any]]:
    """Find the jobs that an earlier command left in the queue, and submit the others."""
    found = [(run, job) for run in runs if (job := _live_job(run))]
    for run, job in found:
        logger.info("%s is in the queue already, as job %s.", run.title, job.job_id)
    new = [run for run in runs if all(run is not queued for queued, _ in found)]
    if not new:
        return found
    try:
        jobs = executor.map_array(_Job(), new)  # type: ignore[no-untyped-call]
    except FailedJobError as error:
        raise ConfigError(f"The jobs were refused: {error}") from error
    logger.info(
        "Submitted %d job(s) from %s on; logs: %s", len(jobs), jobs[0].job_id, executor.folder
    )
    for run, job in zip(new, jobs, strict=True):
        if executor.cluster == "slurm":
            write_text(run.path / _JOB, json.dumps([str(executor.folder), job.job_id]))
        found.append((run, job))
    return found


def _live_job(run: Run) -> Any:
    if not (run.path / _JOB).exists():
        return None
    job: Any = submitit.SlurmJob(*json.loads((run.path / _JOB).read_bytes()))
    return job if job.get_info(mode="force").get("State") in _LIVE_STATES else None


class _Job(submitit.helpers.Checkpointable):
    """Requeued when it is preempted or out of time, and then it resumes."""

    def __call__(self, run: Run) -> None:
        if execute(run) in _TERMINATED:
            # SLURM ends all of a preempted job's processes. To return now would tell submitit
            # that the job is over, before the signal comes that has it requeued.
            time.sleep(_SECONDS_OF_GRACE)


def execute(run: Run) -> int | None:
    """Do a run in a process of its own, so that no crash outlives it, and return its status."""
    run.path.mkdir(parents=True, exist_ok=True)
    # Experiments share runs. The second to come waits, and finds it done.
    with FileLock(run.path / "lock"):
        if run.status == "done":
            return None
        if run.parent and run.parent.status != "done":
            write_text(run.failure, f"It starts from {run.parent.title}, which failed.\n")
            return None
        run.failure.unlink(missing_ok=True)
        write_text(run.path / ORDER, yaml.safe_dump(run.settings, sort_keys=False))
        write_text(run.path / PLANNED_DATA, json.dumps(run.data))
        status = _timed_worker(run)
        if run.status not in ("done", "failed"):
            write_text(run.failure, f"Its process ended with status {status}.\n")
        return status


def _timed_worker(run: Run) -> int:
    environment = {name: value for name, value in os.environ.items() if name != _TASKS}
    path = [str(INSTALLED_IN), *filter(None, [os.environ.get("PYTHONPATH")])]
    # The worker is this copy of Spanwright, whatever the working folder holds.
    environment |= {"PYTHONPATH": os.pathsep.join(path), "PYTHONSAFEPATH": "1"}
    command = [sys.executable, "-m", "spanwright.experiments.worker", str(run.path)]
    started = time.monotonic() - run.seconds
    with subprocess.Popen(command, env=environment) as worker:
        try:
            while worker.returncode is None:
                with suppress(subprocess.TimeoutExpired):
                    worker.wait(_SECONDS_BETWEEN_NOTES)
                run.record_seconds(time.monotonic() - started)
        finally:
            worker.kill()
    return worker.returncode
