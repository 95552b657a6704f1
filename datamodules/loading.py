"""The loader that turns batches of indices into tensors."""

import signal

import torch
from torch.utils.data import DataLoader

from datamodules.batching import BatchDataset, EvaluationBatches, IndexedBatch, TrainingBatches


def make_loader(
    dataset: BatchDataset, batches: TrainingBatches | EvaluationBatches, device: torch.device
) -> DataLoader[IndexedBatch]:
    on_gpu = device.type == "cuda"
    return DataLoader(
        dataset,
        sampler=batches,
        batch_size=None,
        # A worker pads the next batches while the GPU runs. On a CPU it would take a core.
        num_workers=int(on_gpu),
        worker_init_fn=_outlive_sigterm,
        pin_memory=on_gpu,
        # With its own generator, a loader does not shift the numbers that dropout draws.
        generator=torch.Generator(),
    )


def _outlive_sigterm(worker: int) -> None:
    """Let a worker serve until its parent has saved the run.

    A scheduler sends SIGTERM to every process of a job, and a worker's death is an error in its
    parent. So the worker ends two minutes later, if its parent has not ended it by then.
    """
    signal.signal(signal.SIGTERM, lambda *_: signal.alarm(120))
