"""The description of a model that checkpoints and model folders share."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from lightning_modules.pretrained import EncoderFiles
from postprocess import Knowledge, RuleSpec
from postprocess.selection import Selection
from standoff.errors import ConfigError, ModelError

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Blueprint:
    """All that rebuilds a model, bar its weights.

    Attributes:
        model_class: The name of its LightningModule.
        settings: That class's arguments.
        labels: The labels that it can give.
        learned: Whatever else it took from the training documents.
        rules: Its post-processing, as a config lists it.
        knowledge: What the rules and the gazetteer feature consult.
        training_texts: Fingerprints of the texts that it was trained on.
        inherited_texts: The same for the model whose encoder it started from.
        encoder: The transformer's config and the tokenizer.
    """

    model_class: str
    settings: dict[str, Any]
    labels: list[str]
    learned: dict[str, Any]
    rules: list[RuleSpec]
    knowledge: Knowledge
    training_texts: list[str]
    inherited_texts: list[str]
    encoder: EncoderFiles

    @property
    def seen_texts(self) -> set[str]:
        return {*self.training_texts, *self.inherited_texts}

    def describe(self) -> dict[str, Any]:
        """Everything but the tokenizer's files, in what JSON can hold."""
        return {
            "format_version": FORMAT_VERSION,
            "model_class": self.model_class,
            "labels": self.labels,
            "settings": self.settings,
            "learned": self.learned,
            "rules": self.rules,
            "encoder_config": self.encoder.config,
            "knowledge": self.knowledge.to_json(),
            "inherited_texts": self.inherited_texts,
            "training_texts": self.training_texts,
        }

    @classmethod
    def from_description(
        cls, description: Mapping[str, Any], tokenizer: dict[str, bytes]
    ) -> "Blueprint":
        return cls(
            model_class=description["model_class"],
            settings=description["settings"],
            labels=description["labels"],
            learned=description["learned"],
            rules=description["rules"],
            knowledge=Knowledge.from_json(description["knowledge"]),
            inherited_texts=description["inherited_texts"],
            training_texts=description["training_texts"],
            encoder=EncoderFiles(description["encoder_config"], tokenizer),
        )


def with_threshold(learned: Mapping[str, Any], threshold: float) -> dict[str, Any]:
    if "selection" not in learned:
        raise ConfigError(
            "Only finders, and taggers trained with --model.decoding marginals, have a "
            "threshold. To drop unlikely spans, use --min_score."
        )
    return {**learned, "selection": asdict(Selection(**learned["selection"]).at(threshold))}


def check_version(description: Mapping[str, Any], path: Path) -> None:
    version = description["format_version"]
    if version > FORMAT_VERSION:
        raise ModelError(
            f"{path} has format version {version}, but this Spanwright reads up to "
            f"{FORMAT_VERSION}. Upgrade Spanwright to open it."
        )
