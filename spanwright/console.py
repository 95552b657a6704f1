"""How a command speaks: notes and expected failures go to standard error, with no traceback."""

import logging
import os
import sys
from collections.abc import Callable

from standoff import SpanwrightError

_PACKAGES = ("spanwright", "lightning_modules", "datamodules", "postprocess", "standoff")


class _Notes(logging.Handler):
    """Prints each note once, above any progress bar."""

    def __init__(self) -> None:
        super().__init__()
        self._said: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        from tqdm import tqdm

        if (note := record.getMessage()) not in self._said:
            self._said.add(note)
            tqdm.write(note, file=sys.stderr)


def run(command: Callable[[], None]) -> int:
    """Run a command and return its exit status."""
    # Loading an encoder without its pretraining head is routine, but transformers reports it.
    os.environ.setdefault("TRANSFORMERS_VERBOSITY", "error")
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")
    # DDP would advise against an option that the 3x1080 overlay sets on purpose.
    os.environ.setdefault("TORCH_CPP_LOG_LEVEL", "ERROR")
    if not sys.stderr.isatty():
        os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    notes = _Notes()
    for logger in map(logging.getLogger, _PACKAGES):
        logger.setLevel(logging.INFO)
        logger.addHandler(notes)
    try:
        command()
        sys.stdout.flush()
    except BrokenPipeError:
        # The reader, such as `head`, has had enough. Python would complain again on exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (SpanwrightError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    finally:
        for logger in map(logging.getLogger, _PACKAGES):
            logger.removeHandler(notes)
    return 0


def silence_notes() -> None:
    """For every process of a distributed run but the first, which says it all."""
    for logger in map(logging.getLogger, _PACKAGES):
        logger.setLevel(logging.ERROR)
