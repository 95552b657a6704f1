"""One or more models of a kind, run as one."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import torch

import postprocess
from lightning_modules.base import SpanModule
from lightning_modules.model_folder import load_module
from standoff import Document
from standoff.errors import ConfigError, ModelError

logger = logging.getLogger(__name__)

Combination = Literal["union", "vote"]


class Ensemble:
    """Taggers apply their own rules and are then combined. Classifiers' probabilities are
    averaged, and then go through the first one's rules."""

    def __init__(
        self,
        paths: Sequence[Path],
        device: torch.device,
        combine: Combination | None,
        min_score: float,
    ) -> None:
        self.members = [_load(path, device) for path in paths]
        first = self.members[0]
        self.labels = first.blueprint.labels
        self.classifies = first.LABELS_GIVEN_SPANS
        for path, member in zip(paths, self.members, strict=True):
            if member.LABELS_GIVEN_SPANS != self.classifies:  # noqa: SIM300
                raise ModelError(
                    f"Of {paths[0]} and {path}, one is a tagger and one a classifier, so they "
                    "make no ensemble. To label what a tagger finds, use --classifier."
                )
            if member.blueprint.labels != self.labels:
                different = sorted(set(member.blueprint.labels) ^ set(self.labels))
                raise ModelError(
                    f"{paths[0]} and {path} have different labels: only one knows "
                    f"{', '.join(different)}. An ensemble's members must have the same labels."
                )
        if combine and (self.classifies or combine not in postprocess.COMBINATIONS):
            raise ConfigError(
                f"--combine {combine}: taggers combine by union or vote; classifiers are averaged."
            )
        self.combine = combine or postprocess.default_combination(self.labels)
        self.min_score = postprocess.check_min_score(min_score)
        if self.classifies or len(self.members) == 1:
            first.min_score = min_score

    def use_rules(self, specs: Sequence[postprocess.RuleSpec]) -> None:
        for member in self.members[:1] if self.classifies else self.members:
            member.use_rules(specs)

    def predict(
        self, documents: Sequence[Document], batch_size: int, progress: bool
    ) -> list[Document]:
        proposed = [m.propose(documents, batch_size, progress=progress) for m in self.members]
        if self.classifies:
            return self.members[0].finish(
                list(map(postprocess.average, zip(*proposed, strict=True)))
            )
        found = [m.finish(own) for m, own in zip(self.members, proposed, strict=True)]
        if len(found) == 1:
            return found[0]
        combine = postprocess.COMBINATIONS[self.combine]
        # The score to filter by is the members' mean, which exists only now.
        combined = (postprocess.Prediction(combine(each)) for each in zip(*found, strict=True))
        return [each.at_least(self.min_score).document for each in combined]


def _load(path: Path, device: torch.device) -> SpanModule:
    module = load_module(path)
    if module.encoder.is_exported and device.type != "cpu":
        logger.warning("%s is an export, which runs on the CPU.", path)
        return module
    return module.to(device)
