"""Spans, words and sentences as the fields of a JSON record give them."""

import math
from typing import Any

from standoff.document import UNTYPED, Range, Span
from standoff.errors import DataError
from standoff.formats.losses import Losses
from standoff.formats.offsets import Claim, locate
from standoff.formats.records import EXAMPLE, are_strings, as_name, show
from standoff.formats.verdicts import is_refused

_SPAN_FIELDS = {"start", "end", "label", "score", "text", "token_start", "token_end", "answer"}


def read_spans(items: object, text: str | None, place: str, losses: Losses) -> tuple[Span, ...]:
    if not isinstance(items, list):
        raise DataError(f'{place}: "spans" is {show(items)}, but must be a list: {EXAMPLE}.')
    claims, labels, scores, rules = [], [], [], []
    for item in items:
        if isinstance(item, list) and len(item) in (2, 3):
            item = dict(zip(("start", "end", "label"), item, strict=False))
        if not isinstance(item, dict) or not are_offsets(item.get("start"), item.get("end")):
            raise DataError(
                f'{place}: span {show(item)} needs whole numbers as "start" and "end", '
                f"as in {EXAMPLE}."
            )
        if is_refused(item):
            losses.add("spans left out because their answer is reject or ignore")
            continue
        # A field of the same name that is no list of names is the user's own.
        has_rules = are_strings(item.get("rules"))
        rules.append(tuple(item["rules"]) if has_rules else ())
        for field in item:
            is_known = field in _SPAN_FIELDS or (field == "rules" and has_rules)
            losses.add(f"span field {field!r} left out", not is_known)
        label, score, stored = item.get("label"), item.get("score"), item.get("text")
        if isinstance(score, bool) or not isinstance(score, int | float | None):
            raise DataError(f'{place}: "score" is {show(score)}, but must be a number.')
        labels.append(UNTYPED if label is None else as_name(label, "label", place))
        scores.append(finite(score))
        offsets = (int(item["start"]), int(item["end"]))
        claims.append(Claim(place, [offsets], None if stored is None else str(stored)))
    return tuple(
        Span(*fragments[0], label, score, names)
        for fragments, label, score, names in zip(
            locate(claims, text, losses), labels, scores, rules, strict=True
        )
    )


def read_ranges(items: list[Any], field: str, text: str, place: str) -> tuple[Range, ...]:
    """Read words or sentences, given by their offsets or as strings to find in the text."""
    ranges = []
    previous_end = 0
    for item in items:
        if isinstance(item, str):
            start = text.find(item, previous_end)
            end = start + len(item)
        elif isinstance(item, list) and len(item) == 2 and are_offsets(*item):
            start, end = map(int, item)
        elif isinstance(item, dict) and are_offsets(item.get("start"), item.get("end")):
            start, end = int(item["start"]), int(item["end"])
        else:
            raise DataError(
                f'{place}: "{field}" holds {show(item)}. Expected [start, end] or a string.'
            )
        if not previous_end <= start < end <= len(text):
            raise DataError(
                f'{place}: {show(item)} in "{field}" is empty, out of order or not in the text of '
                f"{len(text)} characters. List {field} in text order, without overlap."
            )
        ranges.append((start, end))
        previous_end = end
    return tuple(ranges)


def are_offsets(*values: object) -> bool:
    # pandas writes 6.0 for 6 in a column with gaps.
    return all(type(v) is int or (isinstance(v, float) and v.is_integer()) for v in values)


def finite(score: float | None) -> float | None:
    """Take NaN, which JSON does not allow and pandas writes for a gap, as no score."""
    return float(score) if score is not None and math.isfinite(score) else None
