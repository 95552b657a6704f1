"""Overlapping windows over a sequence that is too long for the encoder."""

from collections.abc import Sequence


def plan_windows(
    length: int, positions: Sequence[int], capacity: int
) -> tuple[list[int], list[int]]:
    """Cover `positions` with half-overlapping windows, reading each where it is most central.

    Args:
        length: Subwords in the sequence.
        positions: The subwords whose states are needed, ascending.
        capacity: Subwords in one window.

    Returns:
        Where each window starts, and for each position the index of its window. Windows that
        no position is read from are left out.
    """
    if length <= capacity:
        return [0], [0] * len(positions)
    candidates = [*range(0, length - capacity, max(1, capacity // 2)), length - capacity]
    starts: list[int] = []
    owners = []
    at = 0
    for position in positions:
        # Move on once the position is past the midpoint between two windows' centres.
        while at + 1 < len(candidates) and (
            2 * position >= candidates[at] + candidates[at + 1] + capacity - 1
        ):
            at += 1
        if not starts or starts[-1] != candidates[at]:
            starts.append(candidates[at])
        owners.append(len(starts) - 1)
    return starts, owners
