"""The table of formats. A new format is a module, a name in `Format`, and a row here."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Literal, NamedTuple

from standoff.document import Document
from standoff.formats import (
    brat,
    conll,
    conllu,
    docbin,
    doccano,
    huggingface,
    jsonl,
    label_studio,
    prodigy,
    ptc,
    pubtator,
    table,
    text,
    webanno,
)
from standoff.formats.shared.columns import resembles_words
from standoff.formats.shared.entries import Entry
from standoff.formats.shared.losses import Losses
from standoff.formats.shared.options import Format, Reading
from standoff.formats.shared.source import Source

Detail = Literal["textless", "partial", "unannotated", "gaps", "judgements"]
"""What only some formats hold: spans with no text, a field that says that spans may be missing,
documents that nobody has annotated, parts of documents that nobody has, and a document's annotated
labels and rejected spans.

Writing refuses to lose the first, and warns where it loses the others.
"""


class Handler(NamedTuple):
    """How a format is recognised, read and written.

    Attributes:
        read: Yields the documents as they are asked for.
        suffixes: Those that stand for the format, in and out.
        recognises: Tells the format from the start of a file.
        render: Yields the text of a file.
        save: Writes what is not one text file. Its last argument allows overwriting.
        folders: Whether the format can be read from a folder. If it has ``save``, that writes one.
        keeps: What it can hold besides texts and spans.
    """

    read: Callable[[Source, Reading], Iterator[Entry]]
    suffixes: tuple[str, ...] = ()
    recognises: Callable[[str], bool] | None = None
    render: Callable[[Iterable[Document], Losses], Iterator[str]] | None = None
    save: Callable[[Iterable[Document], Path, Losses, bool], None] | None = None
    folders: bool = False
    keeps: tuple[Detail, ...] = ()

    @property
    def writes_folder(self) -> bool:
        return self.folders and self.save is not None


_EVERY_MARK: tuple[Detail, ...] = ("partial", "unannotated", "gaps", "judgements")

# Content is tried in this order, from the surest sign to the least.
FORMATS: dict[Format, Handler] = {
    "webanno": Handler(webanno.read, (), webanno.recognises, folders=True),
    "pubtator": Handler(pubtator.read, (".pubtator",), pubtator.recognises),
    "jsonl": Handler(
        jsonl.read,
        (".jsonl", ".ndjson", ".jsonlines"),
        jsonl.recognises,
        jsonl.render,
        keeps=("textless", *_EVERY_MARK),
    ),
    "conllu": Handler(conllu.read, (".conllu",), conllu.recognises),
    "ptc": Handler(
        ptc.read, (".labels",), ptc.recognises, ptc.render, folders=True, keeps=("textless",)
    ),
    "conll": Handler(
        conll.read,
        (".conll", ".bio", ".iob", ".iob2", ".bmes"),
        resembles_words,
        conll.render,
        keeps=("unannotated", "gaps"),
    ),
    "csv": Handler(
        table.read, (".csv", ".tsv"), render=table.render, keeps=("unannotated", "gaps")
    ),
    "label-studio": Handler(
        jsonl.read, render=label_studio.render, keeps=("partial", "unannotated")
    ),
    "doccano": Handler(jsonl.read, render=doccano.render, keeps=("partial",)),
    "prodigy": Handler(jsonl.read, render=prodigy.render, keeps=_EVERY_MARK),
    "huggingface": Handler(huggingface.read, huggingface.SUFFIXES, folders=True),
    "spacy": Handler(docbin.read, (".spacy",), save=docbin.save, keeps=("unannotated", "gaps")),
    "brat": Handler(brat.read, (".ann",), save=brat.save, folders=True),
    "text": Handler(text.read, save=text.save, folders=True, keeps=_EVERY_MARK),
    "lines": Handler(text.read_lines),
}


def format_of_suffix(path: Path) -> Format | None:
    suffix = path.suffix.lower()
    return next((name for name, handler in FORMATS.items() if suffix in handler.suffixes), None)
