"""One or more models of a kind, run as one."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from datamodules.encoding.sentences import SentenceFeaturizer
from lightning_modules.predictor import Predictor
from lightning_modules.saving.saved_model import SavedModel, open_model
from postprocess import Finisher, Knowledge, RuleSpec
from postprocess.ensembles import COMBINATIONS, Combination, default_combination, finish_together
from spanwright.inference.loading import load_predictor
from standoff import Document
from standoff.errors import ConfigError, ModelError


@dataclass(frozen=True)
class Ensemble:
    """Its members' proposals are finished together, each member's by its own finisher.

    Attributes:
        sources: Where the members were loaded from.
    """

    members: Sequence[Predictor]
    combination: Combination
    sources: Sequence[SavedModel] = ()

    @classmethod
    def load(
        cls,
        paths: Sequence[str | Path],
        device: str | None,
        combine: Combination | None,
        precision: str = "fp32",
    ) -> Self:
        members, sources = [], []
        for saved in map(open_model, paths):
            members.append(load_predictor(saved, device, precision))
            sources.append(replace(saved, path=saved.path.absolute(), converted=None))
        first, *others = finishers = [member.finisher for member in members]
        for path, other in zip(paths[1:], others, strict=True):
            if other.kind != first.kind:
                raise ModelError(
                    f"Of {paths[0]} and {path}, one is a {first.kind.name} and one a "
                    f"{other.kind.name}, so they make no ensemble. To label what a model finds, "
                    "use --classifier."
                )
            if different := sorted(set(other.labels) ^ set(first.labels)):
                raise ModelError(
                    f"{paths[0]} and {path} have different labels: only one knows "
                    f"{', '.join(different)}. An ensemble's members must have the same labels."
                )
        if combine and (not first.kind.finds_spans or combine not in COMBINATIONS):
            raise ConfigError(
                f"--combine {combine}: found spans combine by union or vote; classifiers are "
                "averaged."
            )
        if combine == "union" and first.kind.nests:
            raise ConfigError("A union would fuse nested spans. Leave --combine out, or give vote.")
        return cls(members, combine or default_combination(finishers), sources)

    @property
    def finisher(self) -> Finisher:
        """The first member's, which has the kind and the labels of all."""
        return self.members[0].finisher

    def with_options(
        self,
        *,
        threshold: float | None = None,
        min_score: float | None = None,
        rules: Sequence[RuleSpec] | None = None,
        knowledge: Knowledge | None = None,
    ) -> Self:
        """Return a copy with the options that are given, which shares the members' networks."""
        members = []
        for at, member in enumerate(self.members):
            finisher = member.finisher.with_options(threshold=threshold, min_score=min_score)
            # An average goes through the first member's rules alone.
            if rules is not None and (at == 0 or self.combination != "average"):
                finisher = replace(finisher, knowledge=knowledge or finisher.knowledge)
                finisher = finisher.with_options(rules=rules)
                finisher.check_rules()
            members.append(replace(member, finisher=finisher))
        return replace(self, members=members)

    def predict(
        self, documents: Sequence[Document], batch_size: int | None, progress: bool
    ) -> list[Document]:
        inputs = self._with_shared_words(documents)
        proposals = [m.propose(inputs, batch_size, progress=progress) for m in self.members]
        found = finish_together(proposals, [m.finisher for m in self.members], self.combination)
        if inputs is documents:
            return found
        return [replace(own, words=d.words) for d, own in zip(documents, found, strict=True)]

    def _with_shared_words(self, documents: Sequence[Document]) -> Sequence[Document]:
        """Give all members the first one's words, where their scores are averaged word by word."""
        first, selection = self.members[0].featurizer, self.finisher.selection
        if self.combination != "average" or not (selection and selection.unites):
            return documents
        cutters = [member.spec.learned.cutter for member in self.members]
        if not isinstance(first, SentenceFeaturizer) or all(c == cutters[0] for c in cutters):
            return documents
        return [replace(d, words=first.segment(d).words) for d in documents]
