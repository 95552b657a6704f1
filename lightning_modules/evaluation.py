"""Scoring one pass over a split under the rules, and the names that the figures go by."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from lightning_modules.metrics import score_documents
from postprocess import Rule
from standoff import Document
from standoff.scoring import Counts, MetricName, Score


@dataclass(frozen=True)
class Evaluation:
    """One pass over the validation or test data.

    Attributes:
        by_rule: F1 with no rule, with each alone and with all; empty if there are no rules.
        extras: Other figures, such as the loss.
    """

    predicted: list[Document]
    score: Score
    by_rule: dict[str, float]
    extras: dict[str, float]

    def figures(self, split: str) -> dict[str, float]:
        """Name the figures as every task does, so that runs compare on one dashboard."""
        parts: dict[str, Score | Counts] = {split: self.score}
        parts |= {f"{split}/labels/{label}": row for label, row in self.score.labels.items()}
        return {
            **{
                f"{prefix}/{name}": getattr(part, name)
                for prefix, part in parts.items()
                for name in ("precision", "recall", "f1")
            },
            **{f"{split}/rules/{name}/f1": f1 for name, f1 in self.by_rule.items()},
            **{f"{split}/{name}": value for name, value in self.extras.items()},
        }

    def rule_table(self) -> str:
        lines = [f"{'Rules':<12}{'F1':>7}{'Change':>8}"]
        for name, f1 in self.by_rule.items():
            change = "" if name == "none" else f"{100 * (f1 - self.by_rule['none']):+.2f}"
            lines.append(f"{name:<12}{100 * f1:>7.2f}{change:>8}".rstrip())
        return "\n".join(lines)


def f1_by_rule(
    metric: MetricName,
    gold: Sequence[Document],
    rules: Sequence[Rule],
    finish: Callable[[Sequence[Rule]], list[Document]],
) -> dict[str, float]:
    """Score what `finish` makes of the same predictions with no rule, each alone and all."""
    if not rules:
        return {}
    trials = {"none": [], **{rule.name: [rule] for rule in rules}, "all": rules}
    return {name: score_documents(metric, gold, finish(trial)).f1 for name, trial in trials.items()}
