"""The description of a model that checkpoints and model folders share."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from lightning_modules.pretrained import EncoderFiles
from standoff.errors import ModelError

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Blueprint:
    """All that rebuilds a model, bar its weights. It holds only what JSON can.

    Attributes:
        model_class: The name of its LightningModule.
        settings: That class's arguments.
        labels: The labels that it can give.
        learned: Whatever else it took from the training documents.
        training_texts: Fingerprints of the texts that it was trained on.
        encoder: The transformer's config and the tokenizer.
    """

    model_class: str
    settings: dict[str, Any]
    labels: list[str]
    learned: dict[str, Any]
    training_texts: list[str]
    encoder: EncoderFiles

    def describe(self) -> dict[str, Any]:
        """Everything but the tokenizer's files."""
        return {
            "format_version": FORMAT_VERSION,
            "model_class": self.model_class,
            "labels": self.labels,
            "settings": self.settings,
            "learned": self.learned,
            "encoder_config": self.encoder.config,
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
            training_texts=description["training_texts"],
            encoder=EncoderFiles(description["encoder_config"], tokenizer),
        )


def check_version(description: Mapping[str, Any], path: Path) -> None:
    version = description["format_version"]
    if version > FORMAT_VERSION:
        raise ModelError(
            f"{path} has format version {version}, but this Spanwright reads up to "
            f"{FORMAT_VERSION}. Upgrade Spanwright to open it."
        )
