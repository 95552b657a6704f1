"""Where shipped configs, samples and benchmark data are."""

import os
from pathlib import Path

import configs
from standoff.errors import ConfigError, DataError

_SHIPPED = Path(configs.__file__).parent
INSTALLED_IN = _SHIPPED.parent
_DATA_VARIABLE = "$SPANWRIGHT_DATA"
_SAMPLE_PREFIX = "sample:"


def shipped_configs() -> list[str]:
    return _names(_SHIPPED)


def shipped_experiments() -> list[str]:
    return _names(_SHIPPED / "experiments")


def find_config(name: str) -> Path:
    return _find(name, _SHIPPED, f"--config {name}")


def find_experiment(name: str) -> Path:
    return _find(name, _SHIPPED / "experiments", name)


def find_data(name: str) -> str:
    """Expand `sample:NAME`, `$SPANWRIGHT_DATA` and `~` in a data path."""
    if name.startswith(_SAMPLE_PREFIX):
        samples = {path.stem: path for path in _SHIPPED.glob("samples/*.jsonl")}
        if (sample := name.removeprefix(_SAMPLE_PREFIX)) not in samples:
            raise DataError(f"{name}: no such sample. There is: {', '.join(samples)}.")
        return str(samples[sample])
    root = os.environ.get("SPANWRIGHT_DATA") or "data"
    return str(Path(name.replace(_DATA_VARIABLE, root)).expanduser())


def _names(folder: Path) -> list[str]:
    return sorted(path.stem for path in folder.glob("*.yaml"))


def _find(name: str, shipped: Path, as_typed: str) -> Path:
    """Return the shipped file of that name, or else the user's."""
    if name in _names(shipped):
        return shipped / f"{name}.yaml"
    if Path(name).expanduser().is_file():
        return Path(name).expanduser()
    raise ConfigError(
        f"{as_typed}: no such file. The shipped {shipped.name} are {', '.join(_names(shipped))}."
    )
