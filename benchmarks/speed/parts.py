"""What the CRF adds to training, and how much of each benchmark's batches is padding."""

import argparse
from collections.abc import Iterable
from itertools import islice
from pathlib import Path

import numpy as np
import torch

from benchmarks.speed.measuring import MINILM, print_table, spread
from benchmarks.speed.workload import clock
from datamodules.base import SpanDataModule
from datamodules.batching import BatchDataset, TrainingBatches
from datamodules.encoding.batches import prediction_batches
from datamodules.reading import Split
from spanwright.locations import find_data
from spanwright.training.config_files import read_config
from spanwright.training.options import Options
from spanwright.training.resolving import Setup

CONFIGS = ["chunking", "propaganda_si", "propaganda_tc", "scienceie_ki", "scienceie_kc"]
STEPS = 90
GROUPS = 3


def prepared(name: str, *arguments: str) -> Setup:
    options = Options([name, "cpu"], arguments)
    setup = Setup("fit", options.stacked(), options)
    setup.model.prepare(setup.datamodule)
    return setup


def crf_cost(device: str, *options: str) -> list[float]:
    """The percentage that the CRF adds to a step, for each group of steps.

    Whole steps vary by more than that. So each step times both heads' loss and gradient.
    """
    setup = prepared("chunking", *options)
    module, examples = setup.model.to(device), setup.datamodule.corpus("train").examples
    dataset = BatchDataset(examples, module.featurizer.collate)
    optimizer = torch.optim.AdamW(module.parameters(), lr=1e-4, fused=True)
    crf, rows = module.head.crf, []
    batches = TrainingBatches(examples, setup.datamodule.batch_size, seed=0)
    for step, indices in enumerate(islice(batches, 1 + STEPS)):
        started = clock()
        batch = {name: tensor.to(device) for name, tensor in dataset[indices].tensors.items()}
        emissions, seconds = module(batch), {}
        # Neither head always has the warm cache.
        for with_crf in (True, False) if step % 2 else (False, True):
            module.head.crf, before = crf if with_crf else None, clock()
            own = emissions.detach().requires_grad_()
            module.loss(own, batch).sum().backward()
            seconds[with_crf] = clock() - before
        emissions.backward(own.grad)
        torch.nn.utils.clip_grad_norm_(module.parameters(), 1.0)
        optimizer.step()
        optimizer.zero_grad()
        rows.append([seconds[True] - seconds[False], clock() - started - seconds[True]])
    extra, dense = torch.tensor(rows[1:]).view(GROUPS, -1, 2).sum(dim=1).T
    return (100 * extra / dense).tolist()


def padding(data: SpanDataModule, split: Split, batches: Iterable[list[int]]) -> str:
    examples = data.corpus(split).examples
    padded = (data.featurizer.collate([examples[index] for index in batch]) for batch in batches)
    return f"{1 - np.concatenate([each['attention_mask'].ravel() for each in padded]).mean():.1%}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--encoder", default=MINILM)
    parser.add_argument("--device", default="cpu")
    given = parser.parse_args()
    options = [f"--model.encoder={given.encoder}", f"--trainer.accelerator={given.device}"]
    rows = []
    for name in CONFIGS:
        if Path(find_data(read_config(name)["data"]["train"])).exists():
            data = prepared(name, *options).datamodule
            training = TrainingBatches(data.corpus("train").examples, data.batch_size, seed=0)
            validation = prediction_batches(data.corpus("val").lengths, 32)
            rows.append([name, padding(data, "train", training), padding(data, "val", validation)])
    print_table(["Padding", "Training", "Validation"], rows)
    print(f"The CRF adds {spread(crf_cost(given.device, *options), 1)}% to the dense head's steps.")


if __name__ == "__main__":
    main()
