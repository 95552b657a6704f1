"""Give a phrase the same label wherever one document mentions it."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from postprocess.candidates import Ballot, Candidate
from postprocess.keys import gazetteer_key
from postprocess.knowledge import Knowledge
from postprocess.parameters import Parameters
from postprocess.rule import ClassifierRule


@dataclass(frozen=True)
class Consistency(ClassifierRule):
    """Pools the scores of a phrase's mentions, so that a clear one decides for a vague one."""

    name = "consistency"

    @classmethod
    def parse(cls, given: Parameters) -> Self:
        return cls()

    def apply(self, ballot: Ballot, knowledge: Knowledge) -> None:
        by_phrase: defaultdict[str, list[Candidate]] = defaultdict(list)
        for candidate in ballot.candidates:
            by_phrase[gazetteer_key(ballot.phrase(candidate))].append(candidate)
        for mentions in by_phrase.values():
            by_label = zip(*(mention.scores for mention in mentions), strict=True)
            pooled = [_geometric_mean(scores) for scores in by_label]
            # Mentions that rule out each other's labels have nothing to agree on.
            if any(pooled):
                for mention in mentions:
                    mention.scores = list(pooled)


def _geometric_mean(scores: Sequence[float]) -> float:
    # Roots come first, or the product of many mentions would underflow.
    return math.prod(math.pow(score, 1 / len(scores)) for score in scores)
