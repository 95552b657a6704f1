"""Writing that leaves the old file or the new one, whenever the process dies."""

import os
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def replacing(path: str | Path) -> Iterator[Path]:
    """Yield a temporary path to write to, and move it over ``path`` if the block succeeds.

    The temporary name is always ``.NAME.partial``, so what a killed process leaves behind is
    replaced by the next attempt instead of piling up.
    """
    target = Path(path).resolve()  # Write through a link instead of replacing it.
    target.parent.mkdir(parents=True, exist_ok=True)
    temporary = _partial(target)
    temporary.unlink(missing_ok=True)
    try:
        yield temporary
        _flush(temporary)
        if target.is_file():
            shutil.copymode(target, temporary)
        temporary.replace(target)
    finally:
        temporary.unlink(missing_ok=True)


def write_text(path: str | Path, text: str) -> None:
    """Replace a file with UTF-8 text, leaving line ends as they are."""
    path = Path(path)
    if path.is_char_device() or path.is_fifo():  # /dev/null or a pipe must not be renamed over.
        path.write_bytes(text.encode())
        return
    with replacing(path) as temporary:
        temporary.write_bytes(text.encode())


def write_folder(path: str | Path, texts: Mapping[str, str]) -> None:
    """Put files, given by name, into a folder and leave its other files alone.

    Nothing is moved into place until everything is written. A new folder appears in one step.
    """
    target = Path(path).resolve()
    exists = target.is_dir()
    # Inside an existing folder, because its parent may be read-only or on another device.
    staging = target / ".spanwright.partial" if exists else _partial(target)
    shutil.rmtree(staging, ignore_errors=True)
    staging.mkdir(parents=True)
    try:
        for name, text in texts.items():
            (staging / name).write_bytes(text.encode())
        if exists:
            for name in texts:
                (staging / name).replace(target / name)
        else:
            staging.replace(target)
    finally:
        shutil.rmtree(staging, ignore_errors=True)


def _partial(target: Path) -> Path:
    return target.with_name(f".{target.name}.partial")


def _flush(path: Path) -> None:
    with path.open("rb+") as file:
        os.fsync(file.fileno())
