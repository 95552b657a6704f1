"""A run's folder: where things lie in it, and how a new one avoids the old."""

import re
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from lightning_modules.callbacks.checkpoints import BEST, LAST
from standoff.errors import ConfigError

_RUNS = Path("runs")


@dataclass(frozen=True)
class RunFolder:
    path: Path

    @property
    def config(self) -> Path:
        return self.path / "config.yaml"

    @property
    def provenance(self) -> Path:
        return self.path / "provenance.json"

    @property
    def metrics(self) -> Path:
        return self.path / "metrics.csv"

    @property
    def checkpoints(self) -> Path:
        return self.path / "checkpoints"

    @property
    def best(self) -> Path:
        return self.checkpoints / BEST

    @property
    def last(self) -> Path:
        return self.checkpoints / LAST

    @property
    def model(self) -> Path:
        return self.path / "model"

    def held_out(self, split: str) -> Path:
        return self.path / "splits" / f"{split}.jsonl"

    @classmethod
    def of_checkpoint(cls, checkpoint: Path) -> "RunFolder":
        """The run that a checkpoint lies in; for one that was copied out, the folder it is in."""
        folder = checkpoint.absolute().parent
        return cls(folder.parent if folder.name == "checkpoints" else folder)

    @classmethod
    def new(cls, name: str) -> "RunFolder":
        """Make runs/NAME, or runs/NAME-2 and so on. Jobs that start together get one each."""
        for number in count(max(_numbered(name), default=0) + 1):
            path = _RUNS / (name if number == 1 else f"{name}-{number}")
            try:
                path.mkdir(parents=True)
                break
            except FileExistsError:
                continue
        return cls(path)

    @classmethod
    def latest(cls, name: str) -> "RunFolder | None":
        runs = _numbered(name)
        return cls(runs[max(runs)]) if runs else None

    def refuse_if_used(self) -> None:
        parts = (self.config, self.metrics, self.checkpoints, self.model, self.path / "splits")
        if used := [part.name for part in parts if part.exists()]:
            resume = "Add --resume to continue it, or give" if self.config.exists() else "Give"
            raise ConfigError(
                f"{self.path} already holds a run ({', '.join(used)}). {resume} another --run_dir."
            )

    def set_aside(self, name: str) -> Path:
        """Move an earlier folder of results to NAME-1, NAME-2 and so on, and return its place."""
        folder = self.path / name
        if folder.exists():
            places = (self.path / f"{name}-{number}" for number in count(1))
            folder.rename(next(place for place in places if not place.exists()))
        return folder


def _numbered(name: str) -> dict[int, Path]:
    pattern = re.compile(rf"{re.escape(name)}(?:-([1-9]\d*))?")
    matches = ((pattern.fullmatch(path.name), path) for path in _RUNS.glob("*"))
    return {int(match[1] or 1): path for match, path in matches if match}
