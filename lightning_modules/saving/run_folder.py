"""A run's folder: where things lie in it, and how a new one avoids the old."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import count
from pathlib import Path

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
        return self.checkpoints / "best.ckpt"

    @property
    def last(self) -> Path:
        return self.checkpoints / "last.ckpt"

    @property
    def model(self) -> Path:
        return self.path / "model"

    @property
    def seen_texts(self) -> Path:
        """Fingerprints of the training texts. They stay here, since they can confirm a guess."""
        return self.path / "training-texts.txt"

    @property
    def silver(self) -> Path:
        """The unlabelled text that was trained on, with the teacher's spans."""
        return self.path / "silver.jsonl"

    def teacher(self, number: int) -> "RunFolder":
        """The run of the model that labels text in that round, counted from 1."""
        return RunFolder(self.path / ("teacher" if number == 1 else f"teacher-{number}"))

    def periodic(self, epoch: int) -> Path:
        return self.checkpoints / f"epoch-{epoch:03d}.ckpt"

    def split(self, name: str) -> Path:
        """The documents that were held out of the training data."""
        return self.path / "splits" / f"{name}.jsonl"

    def given(self, name: str) -> Path:
        """The documents that were given from Python, and so have no file of their own."""
        return self.path / "data" / f"{name}.jsonl"

    @classmethod
    def containing(cls, saved: Path) -> "RunFolder | None":
        """The run that a checkpoint or a model folder lies in, unless it was copied out."""
        saved = saved.resolve()
        for run in map(cls, saved.parents[:3]):
            if run.config.is_file() and (saved == run.model or run.checkpoints in saved.parents):
                return run
        return None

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
        parts = [self.config, self.metrics, self.checkpoints, self.model]
        parts += [self.silver, self.teacher(1).path, self.given("unlabelled")]
        parts += [
            place(name) for place in (self.split, self.given) for name in ("train", "val", "test")
        ]
        if used := [part.name for part in parts if part.exists()]:
            resume = "Add --resume to continue it, or give" if self.config.exists() else "Give"
            raise ConfigError(
                f"{self.path} already holds a run ({', '.join(used)}). {resume} another --run_dir."
            )

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keep every other `fit` out. The lock goes with its process, however that ends."""
        from filelock import FileLock, Timeout

        lock = FileLock(self.path / ".fit.lock", timeout=0)
        try:
            lock.acquire()
        except Timeout:
            raise ConfigError(
                f"Another `fit` is training in {self.path}. Wait for it to end, or give another "
                "--run_dir."
            ) from None
        try:
            yield
        finally:
            lock.release()

    @contextmanager
    def new_results(self, name: str) -> Iterator[Path]:
        """Yield the folder for new results, having moved an earlier one to NAME-1, NAME-2 or so.

        Another writer waits, so that each set of results stays together.
        """
        from filelock import FileLock

        folder = self.path / name
        with FileLock(self.path / ".results.lock"):
            if folder.exists():
                places = (self.path / f"{name}-{number}" for number in count(1))
                folder.rename(next(place for place in places if not place.exists()))
            yield folder


def _numbered(name: str) -> dict[int, Path]:
    pattern = re.compile(rf"{re.escape(name)}(?:-([1-9]\d*))?")
    matches = ((pattern.fullmatch(path.name), path) for path in _RUNS.glob("*"))
    return {int(match[1] or 1): path for match, path in matches if match}
