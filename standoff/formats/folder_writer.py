"""Writing a folder with a text file for each document and, for brat, its annotations."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import closing
from pathlib import Path

from standoff.document import Document
from standoff.errors import ConfigError
from standoff.files import write_folder
from standoff.formats import brat
from standoff.formats.entries import Ids
from standoff.formats.losses import Losses
from standoff.formats.source import files_in

_UNSAFE_IN_NAME = re.compile(r'[\x00-\x1f\x7f/\\:*?"<>|\ud800-\udfff]|^\.')
_LONGEST_NAME_BYTES = 200


def write(documents: Iterable[Document], folder: Path, *, with_spans: bool, losses: Losses) -> None:
    others = {path.stem for path in files_in(folder, ".txt")} if folder.is_dir() else set()

    def files() -> Iterator[tuple[str, str]]:
        for stem, document in _named(documents, losses):
            text = losses.make_encodable(document.text)
            # Only a text with annotations beside it is a document that this one can stand in for.
            existing = folder / f"{stem}.txt"
            replaceable = with_spans and (folder / f"{stem}.ann").exists()
            if existing.exists() and not replaceable and existing.read_bytes() != text.encode():
                raise ConfigError(
                    f"{existing} exists and holds another text than document {document.id!r}. "
                    "Move it, or write to a new folder."
                )
            others.discard(stem)
            losses.add_jsonl_only_fields(document)
            yield existing.name, text
            if with_spans:
                lines = brat.render_annotations(Document(stem, text, document.spans), losses)
                yield f"{stem}.ann", losses.make_encodable(lines)
            else:
                losses.add("spans left out", len(document.spans))

    write_folder(folder, files())
    losses.add("other texts in the folder, which will be read with these", len(others))


def _named(documents: Iterable[Document], losses: Losses) -> Iterator[tuple[str, Document]]:
    """Make ids into names that stay in the folder and differ even where case is ignored."""
    with closing(Ids()) as taken:
        for position, document in enumerate(documents, start=1):
            safe = _UNSAFE_IN_NAME.sub("_", document.id) or "_"
            stem = safe.encode()[:_LONGEST_NAME_BYTES].decode(errors="ignore")
            while taken.claim(unicodedata.normalize("NFC", stem).casefold(), "") is not None:
                stem = f"{stem}-{position}"
            losses.add("ids changed to make file names", stem != document.id)
            yield stem, document
