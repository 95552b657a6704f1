"""`export`, which checks its target before it loads a model."""

from pathlib import Path

from standoff.errors import ConfigError
from standoff.files import is_taken


def export(model: str, output: str, *, int8: bool) -> None:
    target = Path(output).resolve()
    if is_taken(target):
        raise ConfigError(f"{output} already exists. Name a new or empty folder.")
    if target == Path.cwd():
        raise ConfigError("The export replaces its folder, so name one that you are not in.")
    from spanwright import exporting

    print(exporting.export(Path(model), target, int8=int8))
    print(f"Model: {output}")
