"""Label hashtags as slogans."""

from dataclasses import dataclass
from typing import Self

from postprocess.candidates import Ballot
from postprocess.knowledge import Knowledge
from postprocess.parameters import Parameters
from postprocess.rule import ClassifierRule

# Above any probability with a gazetteer bonus, and below a repetition.
_SCORE = 20.0


@dataclass(frozen=True)
class Hashtag(ClassifierRule):
    """Gives ``label`` to spans that start with ``#``."""

    name = "hashtag"
    label: str

    @classmethod
    def parse(cls, given: Parameters) -> Self:
        return cls(given.label("label", "Slogans"))

    def apply(self, ballot: Ballot, knowledge: Knowledge) -> None:
        label = ballot.labels.index(self.label)
        for candidate in ballot.candidates:
            if ballot.text.startswith("#", candidate.start, candidate.end):
                candidate.scores[label] = _SCORE
