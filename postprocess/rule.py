"""What all rules have in common, and the two kinds of rule."""

from abc import ABC, abstractmethod
from dataclasses import asdict, dataclass
from typing import Any, ClassVar, Literal, Self

from postprocess.candidates import Ballot
from postprocess.knowledge import Knowledge
from postprocess.parameters import Parameters
from standoff.document import Document

ModelKind = Literal["tagger", "classifier", "finder"]
"""A model finds flat spans, labels given ones, or finds and labels spans that may overlap."""

RuleSpec = str | dict[str, Any]
"""A rule as a config lists it: ``"duplicates"`` or ``{"gazetteer": {"bonus": 0.4}}``."""


@dataclass(frozen=True)
class Rule(ABC):
    """A rule, whose fields are its parameters."""

    name: ClassVar[str]

    @classmethod
    @abstractmethod
    def parse(cls, given: Parameters) -> Self:
        """Check the parameters that were given, and fill in the rest."""

    def spec(self) -> RuleSpec:
        """Spell out every parameter that applies, in a form that `parse_rules` reads back."""
        return {
            self.name: {
                parameter: list(value) if isinstance(value, tuple) else value
                for parameter, value in asdict(self).items()
                if value is not None
            }
        }


class TaggerRule(Rule):
    """Moves or drops spans that a model found, and that do not overlap."""

    @abstractmethod
    def apply(self, document: Document) -> Document: ...


class ClassifierRule(Rule):
    """Influences which labels the given spans get."""

    @abstractmethod
    def apply(self, ballot: Ballot, knowledge: Knowledge) -> None:
        """Change the ballot's candidates in place."""
