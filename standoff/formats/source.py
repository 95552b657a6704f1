"""Getting at the text of input files."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

from standoff.errors import ConfigError, DataError

STANDARD_STREAM = Path("-")
BYTE_ORDER_MARK = "\ufeff"

# Not str.splitlines, which also breaks at U+2028, form feeds and other characters of a token.
_LINE_END = re.compile(r"\r*\n|\r")


def name_of(path: Path) -> str:
    """Name an input for a message."""
    return "standard input" if path == STANDARD_STREAM else str(path)


def read_text(path: Path, encoding: str) -> str:
    """Decode a file or standard input, keeping the line ends and marks that offsets count."""
    try:
        data = sys.stdin.buffer.read() if path == STANDARD_STREAM else path.read_bytes()
    except FileNotFoundError:
        raise DataError(f"{path}: no such file or folder. Check the path.") from None
    except OSError as error:
        raise DataError(f"{path}: cannot be read: {error.strerror}.") from None
    try:
        return data.decode(encoding)
    except LookupError:
        raise ConfigError(
            f"Unknown encoding {encoding!r}. Use a name such as utf-8, cp1252 or utf-16."
        ) from None
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise DataError(
            f"{name_of(path)}:{line}: byte 0x{data[error.start]:02x} is not {encoding} text. "
            "Name the file's encoding, such as cp1252 or utf-16, with --encoding "
            "(--data.encoding in training), or unpack the file if it is compressed."
        ) from None


def numbered_lines(content: str) -> Iterator[tuple[int, str]]:
    """Yield lines from 1, without their ends or the byte order marks of joined files."""
    for number, line in enumerate(_LINE_END.split(content), start=1):
        # Before a separator, the mark is a word: tweets contain such tokens.
        is_word = line[1:2] in (" ", "\t") and number > 1
        yield number, line if is_word else line.removeprefix(BYTE_ORDER_MARK)


def files_in(folder: Path, suffix: str) -> list[Path]:
    """List a folder's own files with a suffix, by name. Hidden files are not data."""
    try:
        return sorted(
            path
            for path in folder.iterdir()
            if path.suffix.lower() == suffix and not path.name.startswith(".") and not path.is_dir()
        )
    except OSError as error:
        raise DataError(f"{folder}: cannot be read as a folder: {error.strerror}.") from None
