"""What a caller can say about how an input is read."""

import csv
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, TypedDict, get_args

from standoff.errors import ConfigError
from standoff.formats.shared.losses import Losses

OutputFormat = Literal[
    "conll", "ptc", "brat", "jsonl", "text", "label-studio", "doccano", "prodigy", "csv", "spacy"
]
Format = Literal[OutputFormat, "huggingface", "conllu", "pubtator", "webanno", "lines"]
Offsets = Literal["code-points", "utf-16", "graphemes", "words"]
Ends = Literal["exclusive", "inclusive"]

Purpose = Literal["gold", "training", "input", "predictions"]
"""Why an input is read, which decides what becomes of documents with no accepted annotation.

``gold`` leaves out those that were rejected or are waiting in an annotation tool. ``training``
leaves out all that are unannotated, and never takes pre-annotations. Both merge the judged
suggestions for a text into one document. ``input`` keeps every text, to predict on.
``predictions`` keeps them too, and needs their spans to be readable.
"""


class ReadOptions(TypedDict, total=False):
    """The options of every command that reads a corpus.

    Attributes:
        format: By default, what the path and content show.
        encoding: Of every file read; UTF-8 by default.
        articles: The texts of PTC rows; by default ``<split>-articles`` beside the rows.
        text_column: The column or field of the text or the words, by name or number from 1.
        tag_column: The column, field or layer of the tags or spans, by name or number from 1.
            Nested levels of tags are listed with commas.
        tag_names: What tags that are numbers stand for, in order from 0.
        offsets: What the offsets in JSON or a table count.
        ends: Whether an end offset in JSON or a table is part of its span.
        labels: ``NAME`` keeps a label and drops those that are not listed, ``OLD=NEW`` renames
            or merges, and ``NAME=`` drops. In a name, ``*`` stands for any characters.
    """

    format: Format | None
    encoding: str
    articles: str | Path | None
    text_column: str | int | None
    tag_column: str | int | None
    tag_names: list[str] | None
    offsets: Offsets | None
    ends: Ends | None
    labels: str | list[str] | None


@dataclass(frozen=True, slots=True)
class Reading:
    """One input's options, which of them its reader has used, and what it left out."""

    purpose: Purpose = "gold"
    require_text: bool = True
    format: Format | None = None
    encoding: str = "utf-8"
    articles: str | Path | None = None
    text_column: str | int | None = None
    tag_column: str | int | None = None
    tag_names: list[str] | None = None
    offsets: Offsets | None = None
    ends: Ends | None = None
    labels: str | list[str] | None = None
    used: set[str] = field(default_factory=set)
    losses: Losses = field(default_factory=Losses)

    def __post_init__(self) -> None:
        check_choice("purpose", self.purpose, get_args(Purpose))
        check_choice("unit of offsets", self.offsets, get_args(Offsets))
        check_choice("kind of ends", self.ends, get_args(Ends))

    @property
    def wants_gold(self) -> bool:
        return self.purpose in ("gold", "training")

    @property
    def tag_columns(self) -> list[str]:
        listed = [] if self.tag_column is None else str(self.tag_column).split(",")
        return [name.strip() for name in listed]

    def text_fields(self, *usual: str) -> tuple[str, ...]:
        """List the names under which to look for the text, best first."""
        # The option may describe only some of a command's inputs.
        return usual if self.text_column is None else (str(self.text_column), *usual)


def flag(option: str) -> str:
    """Name an option for a message."""
    return f"--{option} (--data.{option} in training)"


def split_names(listed: str) -> list[str]:
    """Split a list from a command line at its commas, except those between quotation marks."""
    inner = listed.strip().removeprefix("[").removesuffix("]")
    return [name.strip(" '") for name in next(csv.reader([inner], skipinitialspace=True))]


def check_choice(what: str, value: str | None, choices: tuple[str, ...]) -> None:
    if value is not None and value not in choices:
        raise ConfigError(f"Unknown {what} {value!r}. Choose from {', '.join(choices)}.")
