"""Running two half batches at a time on a CPU, each on half of the threads.

Threads that share one batch wait for each other after every operation, and all of them wait
while Python pads and decodes. Apart, they never do.
"""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier
from typing import TypeVar

import torch

Item = TypeVar("Item")
Result = TypeVar("Result")

LANES = 2
# With fewer batches, one lane would stand idle for much of the time.
_FEWEST_BATCHES = 3


def is_worth_lanes(batches: int, batch_size: int) -> bool:
    return min(torch.get_num_threads(), batch_size) >= LANES and batches >= _FEWEST_BATCHES


def side_by_side(work: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
    """Do as `map` does. `work` must be safe to call from two threads."""
    threads = torch.get_num_threads()
    both = Barrier(LANES)

    def take_share(_: int) -> None:
        # A thread's first call into torch would otherwise reset its number.
        torch.get_num_threads()
        torch.set_num_threads(-(-threads // LANES))
        both.wait()

    with ThreadPoolExecutor(LANES) as pool:
        list(pool.map(take_share, range(LANES)))
        # Setting a thread's number also sets that of all later threads.
        torch.set_num_threads(threads)
        yield from pool.map(work, items)
