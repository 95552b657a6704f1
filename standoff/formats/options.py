"""What a caller can say about how an input is read."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, TypedDict, get_args

from standoff.formats.losses import Losses
from standoff.formats.names import FORMATS, Format, check_choice

Offsets = Literal["code-points", "utf-16", "graphemes"]

Purpose = Literal["gold", "training", "input", "predictions"]
"""Why an input is read, which decides what becomes of documents with no accepted annotation.

``gold`` leaves them out. So does ``training``, which also refuses partly annotated documents and
never takes pre-annotations. ``input`` keeps every text, to predict on. ``predictions`` keeps them
too, and needs their spans to be readable.
"""


class ReadOptions(TypedDict, total=False):
    """The options of every command that reads a corpus.

    Attributes:
        format: By default, what the path and content show.
        encoding: Of every file read; UTF-8 by default.
        articles: The texts of PTC rows; by default ``<split>-articles`` beside the rows.
        text_column: The column or field that holds the text; by default ``text``.
        tag_column: The column of tags in a Hugging Face dataset; by default ``ner_tags``.
        tag_names: What the numbers in that column stand for, in order from 0.
        offsets: What a doccano export's offsets count; by default UTF-16 units.
    """

    format: Format | None
    encoding: str
    articles: str | Path | None
    text_column: str | None
    tag_column: str | None
    tag_names: list[str] | None
    offsets: Offsets | None


@dataclass(frozen=True, slots=True)
class Reading:
    """One input's options, with their defaults, and the count of what its reader left out."""

    purpose: Purpose = "gold"
    require_text: bool = True
    format: Format | None = None
    encoding: str = "utf-8"
    articles: str | Path | None = None
    text_column: str | None = None
    tag_column: str | None = None
    tag_names: list[str] | None = None
    offsets: Offsets | None = None
    losses: Losses = field(default_factory=Losses, init=False)

    def __post_init__(self) -> None:
        check_choice("format", self.format, FORMATS)
        check_choice("purpose", self.purpose, get_args(Purpose))
        check_choice("unit of offsets", self.offsets, get_args(Offsets))

    @property
    def wants_gold(self) -> bool:
        return self.purpose in ("gold", "training")

    def text_fields(self, *usual: str) -> tuple[str, ...]:
        """List the names under which to look for the text, best first."""
        if self.text_column is None:
            return usual
        # The option describes the gold, and our own predictions use the usual name.
        return (self.text_column, *usual) if self.purpose == "predictions" else (self.text_column,)


def flag(option: str) -> str:
    """Name an option for a message."""
    return f"--{option} (--data.{option} in training)"
