"""Give different labels to a span that is listed several times."""

from dataclasses import dataclass
from typing import Self

from postprocess.candidates import Ballot
from postprocess.knowledge import Knowledge
from postprocess.parameters import Parameters
from postprocess.rule import ClassifierRule


@dataclass(frozen=True)
class Duplicates(ClassifierRule):
    """Spans with the same offsets take the best label, the second best and so on.

    Attributes:
        drop: Keep only the first copy instead, for corpora in which copies are accidents.
    """

    name = "duplicates"
    drop: bool

    @classmethod
    def parse(cls, given: Parameters) -> Self:
        return cls(given.flag("drop"))

    def apply(self, ballot: Ballot, knowledge: Knowledge) -> None:
        for candidate in ballot.candidates:
            if self.drop:
                del candidate.copies[1:]
            candidate.places = min(len(candidate.copies), len(ballot.labels))
