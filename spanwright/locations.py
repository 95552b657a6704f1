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
    return sorted(path.stem for path in _SHIPPED.glob("*.yaml"))


def find_config(name: str) -> Path:
    """Return the shipped config of that name, or else the file."""
    if name in shipped_configs():
        return _SHIPPED / f"{name}.yaml"
    if Path(name).expanduser().is_file():
        return Path(name).expanduser()
    raise ConfigError(
        f"--config {name}: no such file. The shipped configs are {', '.join(shipped_configs())}."
    )


def shipped_experiments() -> list[str]:
    return sorted(path.stem for path in _SHIPPED.glob("experiments/*.yaml"))


def find_experiment(name: str) -> Path:
    """Return the shipped experiment of that name, or else the file."""
    if name in shipped_experiments():
        return _SHIPPED / "experiments" / f"{name}.yaml"
    if Path(name).expanduser().is_file():
        return Path(name).expanduser()
    raise ConfigError(
        f"{name}: no such file. The shipped experiments are {', '.join(shipped_experiments())}."
    )


def find_data(name: str) -> str:
    """Expand `sample:NAME`, `$SPANWRIGHT_DATA` and `~` in a data path."""
    if name.startswith(_SAMPLE_PREFIX):
        samples = {path.stem: path for path in _SHIPPED.glob("samples/*.jsonl")}
        if (sample := name.removeprefix(_SAMPLE_PREFIX)) not in samples:
            raise DataError(f"{name}: no such sample. There is: {', '.join(samples)}.")
        return str(samples[sample])
    root = os.environ.get("SPANWRIGHT_DATA") or "data"
    return str(Path(name.replace(_DATA_VARIABLE, root)).expanduser())
