"""Checkpoints that are enough on their own, and that a kill cannot leave half written."""

import pickle
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from pytorch_lightning.plugins.io import TorchCheckpointIO

from lightning_modules.blueprint import Blueprint, check_version
from standoff.errors import ModelError
from standoff.files import replacing

MODEL_KEY = "spanwright_model"
RUN_KEY = "spanwright_run"


@dataclass(frozen=True)
class SavedCheckpoint:
    """A checkpoint's contents.

    Attributes:
        run: The run's ``config``, and the ``epoch`` and validation ``score`` of these weights.
        step: Optimizer steps taken.
    """

    blueprint: Blueprint
    weights: dict[str, torch.Tensor]
    run: dict[str, Any]
    step: int


def pack(blueprint: Blueprint) -> dict[str, Any]:
    """Express a blueprint in what `torch.load(weights_only=True)` accepts."""
    tokenizer = {
        name: torch.frombuffer(bytearray(content), dtype=torch.uint8)
        for name, content in blueprint.encoder.tokenizer.items()
    }
    return {**blueprint.describe(), "tokenizer": tokenizer}


def unpack(packed: dict[str, Any]) -> Blueprint:
    files = {name: data.cpu().numpy().tobytes() for name, data in packed["tokenizer"].items()}
    return Blueprint.from_description(packed, files)


def read_checkpoint(path: Path) -> SavedCheckpoint:
    if not path.is_file():
        raise ModelError(
            f"{path}: no such checkpoint. A run keeps its best in checkpoints/best.ckpt."
        )
    try:
        content = torch.load(path, map_location="cpu", weights_only=True, mmap=True)
        check_version(content[MODEL_KEY], path)
        return SavedCheckpoint(
            unpack(content[MODEL_KEY]),
            content["state_dict"],
            content.get(RUN_KEY, {}),
            content["global_step"],
        )
    except (OSError, RuntimeError, pickle.UnpicklingError, LookupError, TypeError) as error:
        raise ModelError(
            f"{path} is damaged, or is not a Spanwright checkpoint. Copy it again, or use "
            "another from the run's checkpoints/ folder."
        ) from error


class RunCheckpointIO(TorchCheckpointIO):
    """Adds facts about the run to a checkpoint, writes it beside its target and renames it.

    Lightning writes to the temporary folder, and a move from there is a plain copy when the
    run is on another filesystem.
    """

    def __init__(self, run: dict[str, Any]) -> None:
        super().__init__()
        self.run = run

    def save_checkpoint(
        self, checkpoint: dict[str, Any], path: str | Path, storage_options: Any = None
    ) -> None:
        # Through a Python file, a full disk is an OSError that names its cause.
        with replacing(Path(path)) as temporary, temporary.open("wb") as file:
            torch.save({**checkpoint, RUN_KEY: self.run}, file)
