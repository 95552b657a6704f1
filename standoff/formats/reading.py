"""Reading any supported input as Documents."""

import logging
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from standoff.document import Document
from standoff.errors import ConfigError, DataError
from standoff.formats import brat, conll, jsonl, ptc, text
from standoff.formats.detection import Format, check_format, detect_file, detect_folder
from standoff.formats.losses import Losses
from standoff.formats.source import STANDARD_STREAM, files_in, name_of, read_text

logger = logging.getLogger(__name__)


class Corpus(NamedTuple):
    format: Format
    documents: list[Document]


def read(
    path: str | Path,
    *,
    format: Format | None = None,
    encoding: str = "utf-8",
    articles: str | Path | None = None,
    require_text: bool = True,
) -> list[Document]:
    """Read a file, a folder or ``-`` for standard input.

    Args:
        path: What to read.
        format: By default, what the path and content show.
        encoding: Of every file read.
        articles: The texts of PTC rows; by default ``<split>-articles`` beside the rows.
        require_text: If False, spans may come without their text, which is enough to score them.
    """
    return read_corpus(
        path, format=format, encoding=encoding, articles=articles, require_text=require_text
    ).documents


def read_many(
    paths: Iterable[str | Path],
    *,
    format: Format | None = None,
    encoding: str = "utf-8",
    articles: str | Path | None = None,
    require_text: bool = True,
) -> list[Document]:
    """Read several inputs as one corpus. Where inputs share ids, theirs become ``PATH:ID``."""
    corpora: dict[Path, list[Document]] = {}
    for path in map(Path, paths):
        if path in corpora:
            raise ConfigError(f"{name_of(path)} is given twice. Name each input once.")
        corpora[path] = read(
            path, format=format, encoding=encoding, articles=articles, require_text=require_text
        )
    uses = Counter(document.id for documents in corpora.values() for document in documents)
    clashing = [path for path in corpora if any(uses[d.id] > 1 for d in corpora[path])]
    for path in clashing:
        corpora[path] = [replace(d, id=f"{path}:{d.id}") for d in corpora[path]]
    if clashing:
        logger.warning(
            "%d inputs share document ids, so theirs now start with their path, as in %r.",
            len(clashing),
            corpora[clashing[0]][0].id,
        )
    documents = [document for documents in corpora.values() for document in documents]
    _check_unique_ids(documents, "The inputs")
    return documents


def read_corpus(
    path: str | Path,
    *,
    format: Format | None,
    encoding: str,
    articles: str | Path | None,
    require_text: bool,
) -> Corpus:
    """Do the work of `read`, and also say which format it was."""
    check_format(format)
    path = Path(path).expanduser()
    name = name_of(path)
    is_folder = path != STANDARD_STREAM and path.is_dir()
    # Read once, before detection, because a pipe cannot be read again.
    content = "" if is_folder else read_text(path, encoding)
    format = format or (detect_folder(path, encoding) if is_folder else detect_file(path, content))
    if is_folder and format in ("conll", "jsonl"):
        raise DataError(f"{path} is a folder, but a {format} corpus is one file. Name the file.")
    if format == "brat" and path == STANDARD_STREAM:
        raise ConfigError("brat cannot be read from standard input. Name its folder.")

    losses = Losses()
    if format == "conll":
        documents = conll.parse(content, name)
    elif format == "jsonl":
        documents = jsonl.parse(content, name, require_text=require_text, losses=losses)
    elif format == "brat":
        documents = brat.read(path, encoding=encoding, require_text=require_text, losses=losses)
    elif format == "ptc":
        files = ptc.label_files(path) if is_folder else []
        documents = ptc.parse(
            {file: read_text(file, encoding) for file in files} if is_folder else {path: content},
            path,
            articles=None if articles is None else Path(articles).expanduser(),
            encoding=encoding,
            require_text=require_text,
            losses=losses,
        )
    elif is_folder:
        documents = text.read_files(files_in(path, ".txt"), encoding)
    else:
        documents = text.parse(content, path)
    _check_unique_ids(documents, name)
    losses.report(name)
    return Corpus(format, documents)


def _check_unique_ids(documents: Iterable[Document], place: str) -> None:
    for id, count in Counter(document.id for document in documents).items():
        if count > 1:
            raise DataError(f"{place}: {count} documents have the id {id!r}. Rename all but one.")
