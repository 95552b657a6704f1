"""Converting a corpus from one format to another."""

from pathlib import Path
from typing import Unpack

from standoff.formats.names import OutputFormat
from standoff.formats.options import ReadOptions
from standoff.formats.reading import stream
from standoff.formats.writing import write


def convert(
    source: str | Path,
    target: str | Path | None,
    *,
    to: OutputFormat | None = None,
    **options: Unpack[ReadOptions],
) -> None:
    """Rewrite a corpus, less its unannotated and rejected documents, and report what is lost.

    Args:
        source: A file, a folder or ``-`` for standard input.
        target: A file, a folder for brat and text, or None or ``-`` for standard output.
        to: By default what the target's suffix names, and JSONL on standard output.
        options: How to read the source; see `ReadOptions`.
    """
    inputs = [source, *filter(None, [options.get("articles")])]
    write(stream(source, **options), target, format=to, inputs=inputs, keep_verdicts=True)
