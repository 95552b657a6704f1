"""Whose processes a run's are, and their end. SLURM's variables are set here, with no SLURM."""

import os
from pathlib import Path
from types import SimpleNamespace

import pytest
from lightning_fabric.plugins.environments import LightningEnvironment, SLURMEnvironment

from spanwright.training import cluster


@pytest.fixture
def step(monkeypatch):
    """The first of three tasks."""
    variables = {"JOB_ID": 7, "STEP_ID": 2, "STEP_NUM_TASKS": 3, "PROCID": 0, "LOCALID": 0}
    for name, value in variables.items():
        monkeypatch.setenv(f"SLURM_{name}", str(value))


@pytest.mark.parametrize(
    ("has_terminal", "is_task", "expected"),
    [
        pytest.param(True, False, LightningEnvironment, id="typed into the shell"),
        pytest.param(True, True, SLURMEnvironment, id="in place of the shell"),
        pytest.param(False, False, SLURMEnvironment, id="in a job submitted from the shell"),
    ],
)
def test_a_command_in_an_interactive_shell_starts_its_own_processes(
    step, monkeypatch, has_terminal, is_task, expected
):
    monkeypatch.setenv("SLURM_PTY_PORT", "1")
    monkeypatch.setenv("SLURM_TASK_PID", str(os.getpid() if is_task else os.getppid()))
    monkeypatch.setattr(os, "isatty", lambda descriptor: has_terminal)
    assert type(cluster.slurm_environment(devices=3, num_nodes=1)) is expected


def test_a_failure_in_one_task_ends_the_others_once_it_is_printed(step, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("scancel").write_text('#!/bin/sh\necho "$@" >cancelled\n')
    Path("scancel").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    at_exit = []
    monkeypatch.setattr(cluster, "atexit", SimpleNamespace(register=lambda *c: at_exit.append(c)))
    strategy = SimpleNamespace(cluster_environment=cluster.slurm_environment(3, 1), launcher=None)
    trainer = SimpleNamespace(strategy=strategy, is_global_zero=True)
    with pytest.raises(OSError), cluster.ending_together(trainer):
        raise OSError("No space left on device")
    assert not Path("cancelled").exists()
    ((function, *arguments),) = at_exit
    function(*arguments)
    assert Path("cancelled").read_text() == "--signal=KILL 7.2\n"
