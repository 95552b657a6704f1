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
    """Members' probabilities are averaged and go through the first one's rules. In a union or a
    vote, each member applies its own rules, and then their spans are combined."""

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
        self.kind = first.KIND
        for path, member in zip(paths, self.members, strict=True):
            if self.kind != member.KIND:
                raise ModelError(
                    f"Of {paths[0]} and {path}, one is a {self.kind} and one a {member.KIND}, so "
                    "they make no ensemble. To label what a model finds, use --classifier."
                )
            if member.blueprint.labels != self.labels:
                different = sorted(set(member.blueprint.labels) ^ set(self.labels))
                raise ModelError(
                    f"{paths[0]} and {path} have different labels: only one knows "
                    f"{', '.join(different)}. An ensemble's members must have the same labels."
                )
        if combine and (self.kind == "classifier" or combine not in postprocess.COMBINATIONS):
            raise ConfigError(
                f"--combine {combine}: found spans combine by union or vote; classifiers are "
                "averaged."
            )
        if combine == "union" and self.kind == "finder":
            raise ConfigError("A union would fuse nested spans. Leave --combine out, or give vote.")
        selections = [member.selection for member in self.members]
        self.combine = combine or postprocess.default_combination(
            self.kind, self.labels, selections
        )
        self.min_score = postprocess.check_min_score(min_score)
        self._finishes_once = self.combine == "average" or len(self.members) == 1
        if self._finishes_once:
            first.min_score = min_score

    def use_threshold(self, threshold: float) -> None:
        for member in self.members:
            member.use_threshold(threshold)

    def use_rules(self, specs: Sequence[postprocess.RuleSpec]) -> None:
        for member in self.members[:1] if self._finishes_once else self.members:
            member.use_rules(specs)

    def predict(
        self, documents: Sequence[Document], batch_size: int, progress: bool
    ) -> list[Document]:
        proposed = [m.propose(documents, batch_size, progress=progress) for m in self.members]
        merged = postprocess.merge(proposed, self.combine, [m.finish for m in self.members])
        if self._finishes_once:
            return merged
        # The score to filter by is the members' mean, which exists only now.
        return [postprocess.Prediction(each).at_least(self.min_score).document for each in merged]


def _load(path: Path, device: torch.device) -> SpanModule:
    module = load_module(path)
    if module.encoder.is_exported and device.type != "cpu":
        logger.warning("%s is an export, which runs on the CPU.", path)
        return module
    return module.to(device)
