"""A corpus's score, as JSON and as a table."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any

from standoff.document import UNTYPED
from standoff.scoring.counts import Counts


@dataclass(frozen=True, slots=True)
class Score:
    """Micro-averaged precision, recall and F1 as fractions, with the counts behind them."""

    metric: str
    precision: float
    recall: float
    f1: float
    total: Counts
    labels: Mapping[str, Counts]

    def to_json(self) -> dict[str, Any]:
        return {
            "metric": self.metric,
            **_fields(self.total, self.f1),
            "labels": {label: _fields(counts, counts.f1) for label, counts in self.labels.items()},
        }

    def to_table(self) -> str:
        """Lay the score out in percent, as plain text with no final line break."""
        from rich.cells import cell_len

        labels = {} if set(self.labels) == {UNTYPED} else self.labels
        rows = [
            (f"Metric: {self.metric}", "Precision", "Recall", "F1", "Predicted", "Gold"),
            *(_row(_printable(label), counts) for label, counts in labels.items()),
            _row("Overall", self.total, self.f1),
        ]
        if self.metric in ("boundaries", "overlap"):
            # Without both sides, a label-blind F1 of 0 would misreport spans that were found.
            for index, counts in enumerate(labels.values(), start=1):
                if not (counts.predicted and counts.gold):
                    rows[index] = (*rows[index][:3], "-", *rows[index][4:])
        widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
        lines = [
            name
            + " " * (widths[0] - cell_len(name))
            + "".join(cell.rjust(width + 2) for cell, width in zip(cells, widths[1:], strict=True))
            for name, *cells in rows
        ]
        if labels:
            lines.insert(-1, "-" * len(lines[0]))
        return "\n".join(lines)


def _fields(counts: Counts, f1: float) -> dict[str, float]:
    return {"precision": counts.precision, "recall": counts.recall, "f1": f1, **asdict(counts)}


def _row(name: str, counts: Counts, f1: float | None = None) -> tuple[str, ...]:
    return (
        name,
        f"{100 * counts.precision:.2f}" if counts.predicted else "-",
        f"{100 * counts.recall:.2f}" if counts.gold else "-",
        f"{100 * (counts.f1 if f1 is None else f1):.2f}",
        f"{counts.predicted:.0f}",
        f"{counts.gold:.0f}",
    )


def _printable(label: str) -> str:
    """Spell out characters that a terminal would obey or hide."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in label)
