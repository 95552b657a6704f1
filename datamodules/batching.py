"""Which examples go together, and to which process."""

import math
import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor
from torch.utils.data import Dataset, DistributedSampler

from datamodules.encoding.featurizer import Example
from datamodules.encoding.padding import Arrays

# Batches' worth of examples that are sorted together: enough to leave little padding, few
# enough that an example meets other neighbours in each epoch.
_SORTED_BATCHES = 64


class _Shard(DistributedSampler[list[int]]):
    """Lightning leaves a sampler of this type alone, and would shard any other a second time."""

    def __init__(self, rank: int, world_size: int) -> None:
        self.rank, self.num_replicas, self.epoch, self.shuffle = rank, world_size, 0, False


class TrainingBatches(_Shard):
    """This process's share of each shuffled global batch, in `accumulation` parts.

    The global batches depend only on the seed and the epoch. So a run takes the same steps on
    any number of devices, and a resumed run takes the steps that it would have taken. The parts
    of an epoch's one short batch can be empty.

    Examples that share their encoder input stay together, unless a batch or part ends among them.

    Args:
        start: For a resumed run, the epoch to begin with and the steps of it that are done.
        silver: How many of the examples, at the end, a teacher has labelled.
        silver_ratio: How many of those an epoch takes for each gold one, if there are enough.
            They take turns, so none comes again before all have come.
    """

    def __init__(
        self,
        examples: Sequence[Example],
        batch_size: int,
        *,
        seed: int,
        rank: int = 0,
        world_size: int = 1,
        accumulation: int = 1,
        start: tuple[int, int] = (0, 0),
        silver: int = 0,
        silver_ratio: float = 0.0,
    ) -> None:
        super().__init__(rank, world_size)
        self.examples = examples
        self.batch_size = batch_size
        self.seed = seed
        self.accumulation = accumulation
        self.start = start
        self._gold = len(examples) - silver
        self._silver = random.Random(seed).sample(range(self._gold, len(examples)), silver)
        self._silver_in_epoch = min(silver, math.ceil(silver_ratio * self._gold))
        # A loader's worker draws batches before Lightning says which epoch it is.
        self.epoch = start[0]

    def __len__(self) -> int:
        steps = math.ceil((self._gold + self._silver_in_epoch) / self.batch_size)
        return steps * self.accumulation

    def __iter__(self) -> Iterator[list[int]]:
        generator = random.Random(f"{self.seed} {self.epoch}")
        groups = self._groups()
        order = [index for group in generator.sample(groups, len(groups)) for index in group]
        batches = [
            batch
            for pool in _cut(order, self.batch_size * _SORTED_BATCHES)
            for batch in _cut(sorted(pool, key=self._length), self.batch_size)
        ]
        generator.shuffle(batches)
        parts = self.num_replicas * self.accumulation
        done = self.start[1] if self.epoch == self.start[0] else 0
        for batch in batches[done:]:
            for part in range(self.rank, parts, self.num_replicas):
                yield batch[len(batch) * part // parts : len(batch) * (part + 1) // parts]

    def _length(self, index: int) -> int:
        return self.examples[index].subwords

    def _groups(self) -> list[list[int]]:
        groups: list[list[int]] = []
        for index, example in enumerate(self.examples[: self._gold]):
            if example.shares_input:
                groups[-1].append(index)
            else:
                groups.append([index])
        turns = range(self.epoch * self._silver_in_epoch, (self.epoch + 1) * self._silver_in_epoch)
        return groups + [[self._silver[turn % len(self._silver)]] for turn in turns]


class EvaluationBatches(_Shard):
    """Gives each process equally many whole batches, repeating the last where they fall short.

    The batches are those of a single process, so the predictions are too.
    """

    def __init__(self, batches: list[list[int]], rank: int, world_size: int) -> None:
        super().__init__(rank, world_size)
        self.batches = (batches + batches[-1:] * (-len(batches) % world_size))[rank::world_size]

    def __len__(self) -> int:
        return len(self.batches)

    def __iter__(self) -> Iterator[list[int]]:
        return iter(self.batches)


class IndexedBatch(NamedTuple):
    """Tensors, with the indices of the examples that they hold; none for a mere filler."""

    indices: list[int]
    tensors: dict[str, Tensor]


@dataclass(frozen=True)
class BatchDataset(Dataset[IndexedBatch]):
    """A corpus's examples, indexed by a whole batch at a time."""

    examples: Sequence[Example]
    collate: Callable[[Sequence[Example]], Arrays]

    def __getitem__(self, indices: list[int]) -> IndexedBatch:
        # A process with no examples must still run the model, or the others wait for its gradients.
        arrays = self.collate([self.examples[index] for index in indices or [0]])
        return IndexedBatch(indices, {name: torch.from_numpy(a) for name, a in arrays.items()})


def _cut(items: list[int], size: int) -> list[list[int]]:
    return [items[start : start + size] for start in range(0, len(items), size)]
