"""What a run was made with: packages, hardware, commits and hashes of its data."""

import hashlib
import json
import platform
import shutil
import subprocess
from collections.abc import Iterable
from datetime import UTC, datetime
from importlib import metadata
from pathlib import Path
from typing import Any

import torch
from pytorch_lightning import Trainer

from datamodules.splits import Splits
from spanwright.locations import INSTALLED_IN
from standoff import Document
from standoff.files import write_text


def record_start(path: Path, splits: Splits, trainer: Trainer) -> None:
    """Add an entry to a JSON list, which gets one more each time that the run is resumed."""
    device = trainer.strategy.root_device
    entry = {
        "started": datetime.now(UTC).isoformat(timespec="seconds"),
        # An installed copy may lie inside somebody else's repository.
        "commit": _commit(INSTALLED_IN) if (INSTALLED_IN / ".git").exists() else None,
        "working_folder_commit": _commit(Path.cwd()),
        "data": data_hashes(splits),
        "python": platform.python_version(),
        "device": torch.cuda.get_device_name(device) if device.type == "cuda" else device.type,
        "precision": trainer.precision,
        "threads": torch.get_num_threads(),
        "packages": dict(sorted((str(d.name), d.version) for d in metadata.distributions())),
    }
    earlier: list[Any] = json.loads(path.read_bytes()) if path.exists() else []
    write_text(path, json.dumps([*earlier, entry], indent=1) + "\n")


def data_hashes(splits: Splits) -> dict[str, str]:
    """SHA-256 of each part as it was read, so neither its path nor its format matters."""
    return {name: _hash(getattr(splits, name)) for name in ("train", "val", "test")}


def _hash(documents: Iterable[Document]) -> str:
    digest = hashlib.sha256()
    for document in documents:
        spans = [(span.start, span.end, span.label) for span in document.spans]
        fields = [document.id, document.text, spans, document.words, document.sentences]
        digest.update(json.dumps(fields).encode())
    return digest.hexdigest()


def _commit(folder: Path) -> str | None:
    """The commit that a folder is at, ending in -dirty if tracked files have changed."""
    if not shutil.which("git"):
        return None
    command = ["git", "describe", "--always", "--dirty", "--abbrev=40", "--exclude=*"]
    return (
        subprocess.run(command, cwd=folder, capture_output=True, text=True).stdout.strip() or None
    )
