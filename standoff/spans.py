"""Arithmetic on ranges of text."""

from collections.abc import Iterable

from standoff.document import Range


def merge_overlapping(ranges: Iterable[Range], *, touching: bool = False) -> list[Range]:
    """Unite ranges that share a character, or with ``touching`` a border. Returns them sorted."""
    merged: list[Range] = []
    for start, end in sorted(ranges):
        if merged and (start < merged[-1][1] or (touching and start == merged[-1][1])):
            merged[-1] = (merged[-1][0], max(merged[-1][1], end))
        else:
            merged.append((start, end))
    return merged
