"""Raw text: one document a file."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from standoff.document import Document
from standoff.formats.source import STANDARD_STREAM, read_text

_PTC_ARTICLE = re.compile(r"article\d+")


def document_ids(paths: Sequence[Path]) -> list[str]:
    """Name documents after their files; PTC articles by number, as their label files do."""
    if all(_PTC_ARTICLE.fullmatch(path.stem) for path in paths):
        return [path.stem.removeprefix("article") for path in paths]
    return [path.stem for path in paths]


def parse(content: str, path: Path) -> list[Document]:
    if path == STANDARD_STREAM:
        return [Document("1", content)]
    is_brat_text = path.with_suffix(".ann").exists()
    return [Document(path.stem if is_brat_text else document_ids([path])[0], content)]


def read_files(paths: Sequence[Path], encoding: str) -> Iterator[Document]:
    for id, path in zip(document_ids(paths), paths, strict=True):
        yield Document(id, read_text(path, encoding))
