"""Writing that leaves the old file or the new one, whenever the process dies."""

import hashlib
import os
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, nullcontext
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
    write_pieces(path, [text])


def write_pieces(path: str | Path, pieces: Iterable[str]) -> None:
    """Do as `write_text` does, for a text that need not fit in memory."""
    path = Path(path)
    is_stream = path.is_char_device() or path.is_fifo()  # These must not be renamed over.
    with nullcontext(path) if is_stream else replacing(path) as place, place.open("wb") as file:
        file.writelines(piece.encode() for piece in pieces)


def write_folder(path: str | Path, texts: Mapping[str, str] | Iterable[tuple[str, str]]) -> None:
    """Put files, given by name, into a folder and leave its other files alone.

    Nothing is moved into place until everything is written. A new folder appears in one step.
    Several processes may write different files into one folder at once.
    """
    target = Path(path).resolve()
    # Inside an existing folder, because its parent may be read-only or on another device.
    parent = target if target.is_dir() else target.parent
    staging = parent / f".spanwright-{os.urandom(8).hex()}.partial"
    staging.mkdir(parents=True)
    try:
        for name, text in texts.items() if isinstance(texts, Mapping) else texts:
            (staging / name).write_bytes(text.encode())
        try:
            if parent != target:
                staging.rename(target)
                return
        except OSError:
            if not target.is_dir():  # Otherwise another process has just made it.
                raise
        # Texts last: annotations with no text are an error, but a text alone looks whole.
        for file in sorted(staging.iterdir(), key=lambda file: file.suffix == ".txt"):
            file.replace(target / file.name)
    finally:
        shutil.rmtree(staging, ignore_errors=True)


def is_taken(path: Path) -> bool:
    """Whether something other than an empty folder is there."""
    return any(path.iterdir()) if path.is_dir() else path.exists()


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _partial(target: Path) -> Path:
    return target.with_name(f".{target.name}.partial")


def _flush(path: Path) -> None:
    with path.open("rb+") as file:
        os.fsync(file.fileno())
