"""Getting the benchmarks into the folder where their configs look."""

import logging
from pathlib import Path

from spanwright.download.catalogue import BENCHMARKS, CONFIGS, Benchmark
from spanwright.download.fetching import fetch, is_present
from spanwright.locations import find_data
from standoff.errors import ConfigError, DataError

__all__ = ["NAMES", "download", "download_hint"]

logger = logging.getLogger(__name__)

NAMES = tuple(dict.fromkeys([*BENCHMARKS, *CONFIGS]))


def download(name: str) -> None:
    """Fetch what is missing of a benchmark, given its name or that of one of its configs."""
    if name not in NAMES:
        raise ConfigError(f"Unknown benchmark {name!r}. Choose from {', '.join(NAMES)}.")
    name = CONFIGS.get(name, name)
    benchmark, folder = BENCHMARKS[name], _folder(name)
    archives = [
        archive
        for archive in benchmark.archives
        if not all(is_present(folder / part.name) for part in archive.parts if part.required)
    ]
    if archives:
        fetch(archives, folder)
        logger.info("Credit: %s. Terms: %s.", benchmark.credit, benchmark.terms)
    if not all(is_present(folder / file) for file in benchmark.manual_files):
        if not benchmark.archives:
            raise DataError(_manual_steps(benchmark, folder))
        logger.warning("%s", _manual_steps(benchmark, folder))
    print(f"{name} is {'now' if archives else 'already'} in {folder}")


def download_hint(path: Path) -> str | None:
    """Say how to get a missing path, if it is part of a benchmark."""
    for name, benchmark in BENCHMARKS.items():
        folder = _folder(name)
        if path.parent.resolve() != folder.resolve():
            continue
        if path.name in benchmark.manual_files:
            return _manual_steps(benchmark, folder)
        parts = [part for archive in benchmark.archives for part in archive.parts]
        if any(part.name == path.name and part.required for part in parts):
            return (
                f"Run `spanwright download {name}`, or set SPANWRIGHT_DATA to the folder that "
                f"holds {name}/."
            )
    return None


def _folder(name: str) -> Path:
    return Path(find_data(f"$SPANWRIGHT_DATA/{name}"))


def _manual_steps(benchmark: Benchmark, folder: Path) -> str:
    missing = [file for file in benchmark.manual_files if not is_present(folder / file)]
    return benchmark.manual_steps.format(files=", ".join(missing), folder=folder)
