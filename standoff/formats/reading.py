"""Reading any supported input as Documents."""

import logging
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple, Unpack

from standoff.document import Document
from standoff.errors import ConfigError, DataError
from standoff.formats import verdicts
from standoff.formats.entries import Entry, Ids, identified
from standoff.formats.names import Format
from standoff.formats.options import Purpose, Reading, ReadOptions
from standoff.formats.readers import open_input
from standoff.formats.source import check_exists, name_of

logger = logging.getLogger(__name__)


class Corpus(NamedTuple):
    """An input's format, its documents, and the ids of those left out for not being gold."""

    format: Format
    documents: list[Document]
    left_out: set[str]


def read(
    path: str | Path,
    *,
    purpose: Purpose = "gold",
    require_text: bool = True,
    **options: Unpack[ReadOptions],
) -> list[Document]:
    """Read a file, a folder or ``-`` for standard input.

    Args:
        path: What to read.
        purpose: What becomes of documents with no accepted annotation; see `Purpose`.
        require_text: If False, spans may come without their text, which is enough to score them.
        options: See `ReadOptions`.
    """
    return read_corpus(path, purpose=purpose, require_text=require_text, **options).documents


def read_many(
    paths: Iterable[str | Path],
    *,
    purpose: Purpose = "gold",
    require_text: bool = True,
    **options: Unpack[ReadOptions],
) -> list[Document]:
    """Read several inputs as one corpus, with the ids that `stream` gives."""
    return list(stream(paths, purpose=purpose, require_text=require_text, **options))


def stream(
    paths: str | Path | Iterable[str | Path],
    *,
    purpose: Purpose = "gold",
    require_text: bool = True,
    **options: Unpack[ReadOptions],
) -> Iterator[Document]:
    """Read inputs as their documents are asked for. Paths and options are checked at once.

    From the first id that an earlier input has used, an input's ids become ``PATH:ID``.
    """
    inputs: dict[Path, Reading] = {}
    for given in [paths] if isinstance(paths, str | Path) else paths:
        path = Path(given).expanduser()
        if path in inputs:
            raise ConfigError(f"{name_of(path)} is given twice. Name each input once.")
        inputs[path] = Reading(purpose, require_text, **options)
        check_exists(path)
    return _joined(inputs)


def read_corpus(
    path: str | Path,
    *,
    purpose: Purpose = "gold",
    require_text: bool = True,
    **options: Unpack[ReadOptions],
) -> Corpus:
    """Do the work of `read`, and also say which format it was and what was left out."""
    path, reading = Path(path).expanduser(), Reading(purpose, require_text, **options)
    check_exists(path)
    format, entries = open_input(path, reading)
    corpus = Corpus(format, [], set())
    for entry in _judged(entries, path, reading):
        if entry.not_gold:
            corpus.left_out.add(entry.document.id)
        else:
            corpus.documents.append(entry.document)
    return corpus


def _joined(inputs: dict[Path, Reading]) -> Iterator[Document]:
    renamed = []
    with closing(Ids()) as ids:
        for path, reading in inputs.items():
            clashes = False
            for place, document, not_gold in _judged(open_input(path, reading)[1], path, reading):
                if not clashes and len(inputs) > 1 and ids.claim(document.id, place) is not None:
                    clashes = True
                    renamed.append(f"{path}:{document.id}")
                if clashes:
                    document = replace(document, id=f"{path}:{document.id}")
                    ids.insist(document.id, place)
                if not not_gold:
                    yield document
    if renamed:
        logger.warning(
            "Inputs that repeat an earlier one's ids, whose own now start with their path: "
            "%d (as in %r).",
            len(renamed),
            renamed[0],
        )


def _judged(entries: Iterable[Entry], path: Path, reading: Reading) -> Iterator[Entry]:
    """Give entries their ids, and leave ``not_gold`` set on those that this purpose cannot use."""
    for entry in identified(entries):
        place, document, not_gold = entry
        if not reading.wants_gold:
            extra = verdicts.without_mark(verdicts.without_verdict(document.extra))
            entry = Entry(place, replace(document, extra=extra))
        elif not_gold:
            reading.losses.add(f"left out {not_gold}")
        elif verdicts.is_partial(document):
            if reading.purpose == "training":
                raise DataError(
                    f"{place}: only a suggested span was judged in this record, so training would "
                    "take every unmarked name in it for a negative example. Mark all spans, as "
                    "with Prodigy's ner.manual or ner.correct, and export again. Converted records "
                    f'say "{verdicts.PARTIAL}"; remove that field once they are complete.'
                )
            reading.losses.add("partly annotated records, in which only a suggestion was judged")
        following = "".join(document.text[span.end : span.end + 1] for span in document.spans)
        reading.losses.add(
            "spans that end between a letter and its accent (has the text been normalised since?)",
            sum(unicodedata.combining(character) > 0 for character in following),
        )
        yield entry
    reading.losses.report(name_of(path))
