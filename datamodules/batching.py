"""Which examples go together, and to which process."""

import math
import random
from collections.abc import Iterator, Sequence

from torch.utils.data import Sampler

from datamodules.features import Example

# Batches' worth of examples that are sorted together: enough to leave little padding, few
# enough that an example meets other neighbours in each epoch.
_SORTED_BATCHES = 64
# A prediction batch holds fewer examples when they are longer than this many subwords.
_ORDINARY_LENGTH = 256
# It also ends before its padding passes this share, unless that is less than another pass costs.
_PADDING_SHARE = 0.04
_FREE_PADDING = 24


class TrainingBatches(Sampler[list[int]]):
    """This process's share of each shuffled global batch, in `accumulation` parts.

    The global batches depend only on the seed and the epoch. So a run takes the same steps on
    any number of devices, and a resumed run takes the steps that it would have taken. The parts
    of an epoch's one short batch can be empty.

    Examples that share their encoder input stay together, unless a batch or part ends among them.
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
    ) -> None:
        self.examples = examples
        self.batch_size = batch_size
        self.seed = seed
        self.rank = rank
        self.world_size = world_size
        self.accumulation = accumulation
        self.epoch = 0

    def set_epoch(self, epoch: int) -> None:
        self.epoch = epoch

    def __len__(self) -> int:
        return math.ceil(len(self.examples) / self.batch_size) * self.accumulation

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
        parts = self.world_size * self.accumulation
        for batch in batches:
            for part in range(self.rank, parts, self.world_size):
                yield batch[len(batch) * part // parts : len(batch) * (part + 1) // parts]

    def _length(self, index: int) -> int:
        return self.examples[index].subwords

    def _groups(self) -> list[list[int]]:
        groups: list[list[int]] = []
        for index, example in enumerate(self.examples):
            if example.shares_input:
                groups[-1].append(index)
            else:
                groups.append([index])
        return groups


def prediction_batches(lengths: Sequence[int], batch_size: int) -> list[list[int]]:
    """Group examples of like length, longest first so that a lack of memory shows at once."""
    order = sorted(range(len(lengths)), key=lambda index: -lengths[index])
    batches: list[list[int]] = []
    longest = padding = 0
    for index in order:
        padding += longest - lengths[index]
        size = len(batches[-1]) + 1 if batches else math.inf
        fits = size <= batch_size and size * longest <= batch_size * _ORDINARY_LENGTH
        if fits and padding <= max(_FREE_PADDING, _PADDING_SHARE * size * longest):
            batches[-1].append(index)
        else:
            batches.append([index])
            longest, padding = lengths[index], 0
    return batches


def deal(batches: list[list[int]], rank: int, world_size: int) -> list[list[int]]:
    """Give each process equally many whole batches, repeating the last where they fall short.

    The batches are those of a single process, so the predictions are too.
    """
    return (batches + batches[-1:] * (-len(batches) % world_size))[rank::world_size]


def _cut(items: list[int], size: int) -> list[list[int]]:
    return [items[start : start + size] for start in range(0, len(items), size)]
