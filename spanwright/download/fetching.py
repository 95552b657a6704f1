"""From a publisher's archives to files that appear whole or not at all."""

import logging
import sys
import zlib
from collections import Counter
from collections.abc import Sequence
from gzip import BadGzipFile
from pathlib import Path
from tarfile import TarError
from tempfile import TemporaryDirectory
from zipfile import BadZipFile

from spanwright.download.catalogue import Archive, Part
from standoff.errors import DataError

logger = logging.getLogger(__name__)


def is_present(path: Path) -> bool:
    return any(path.iterdir()) if path.is_dir() else path.exists()


def fetch(archives: Sequence[Archive], folder: Path) -> None:
    """Add the parts that a folder lacks, once every archive has arrived and passed its checks."""
    # Parts are staged on the device that they end up on, so that moving one is a single step.
    beside = folder if folder.is_dir() else folder.parent
    beside.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".download-", dir=beside) as temporary:
        staging = Path(temporary, "parts")
        staging.mkdir()
        for number, archive in enumerate(archives):
            unpacked = _unpack(archive, Path(temporary, str(number)))
            for part in archive.parts:
                _stage(part, unpacked, staging / part.name, archive.url)
        if not folder.is_dir():
            staging.rename(folder)
            return
        for staged in sorted(staging.iterdir()):
            if not is_present(folder / staged.name):
                staged.rename(folder / staged.name)


def _unpack(archive: Archive, folder: Path) -> Path:
    import pooch  # type: ignore[import-untyped]

    name = archive.url.rpartition("/")[2]
    unpackers = {
        ".gz": pooch.Decompress(name=Path(name).stem),
        ".tgz": pooch.Untar(),
        ".zip": pooch.Unzip(),
    }
    pooch.get_logger().setLevel(logging.WARNING)  # It would name our temporary files.
    logger.info("Downloading %s", archive.url)
    try:
        pooch.retrieve(
            archive.url,
            archive.sha256,
            fname=name,
            path=folder,
            processor=unpackers[Path(name).suffix],
            progressbar=sys.stderr.isatty(),
        )
    except (BadGzipFile, BadZipFile, EOFError, TarError, zlib.error) as error:
        raise _unexpected(archive.url, f"cannot be unpacked ({error})") from error
    except OSError as error:
        raise DataError(
            f"Could not download {archive.url}: {error}. Nothing was saved. Try again, or get "
            "the files by hand as docs/benchmarks.md describes."
        ) from error
    except ValueError as error:
        raise _unexpected(archive.url, f"does not have the SHA-256 {archive.sha256}") from error
    return folder


def _stage(part: Part, unpacked: Path, target: Path, url: str) -> None:
    import pooch

    # Archives made on a Mac hold a hidden twin of each file.
    files = [
        file
        for pattern in part.patterns
        for file in sorted(unpacked.rglob(pattern))
        if not file.name.startswith(".")
    ]
    folders = Counter(file.parent for file in files if file.match(part.patterns[0]))
    if not folders:
        if part.required:
            raise _unexpected(url, f"holds no {part.patterns[0]}")
        return
    # Samples and notes may lie beside the corpus, which is the fullest folder.
    [(fullest, _)] = folders.most_common(1)
    files = [file for file in files if file.parent == fullest]
    if part.sha256 and pooch.file_hash(files[0]) != part.sha256:
        raise _unexpected(url, f"does not unpack to a file with the SHA-256 {part.sha256}")
    if part.is_folder:
        target.mkdir()
        for file in files:
            file.rename(target / file.name)
    else:
        files[0].rename(target)


def _unexpected(url: str, problem: str) -> DataError:
    return DataError(
        f"{url} {problem}. It was damaged on the way, or its publisher has changed it. Nothing "
        "was saved. Try again, or get the files by hand as docs/benchmarks.md describes."
    )
