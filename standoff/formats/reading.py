"""Reading any supported input as Documents."""

import logging
import unicodedata
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import Unpack

from standoff.document import Document
from standoff.errors import ConfigError, DataError
from standoff.formats.catalog import FORMATS
from standoff.formats.detection import detect
from standoff.formats.shared import judgements, verdicts
from standoff.formats.shared.entries import Entry, Ids, identified
from standoff.formats.shared.labels import LabelMap
from standoff.formats.shared.losses import Losses
from standoff.formats.shared.options import (
    Format,
    Purpose,
    Reading,
    ReadOptions,
    check_choice,
    flag,
)
from standoff.formats.shared.source import Source, check_exists, name_of
from standoff.startup import collection_paused

logger = logging.getLogger(__name__)

# What each option needs, for those that suit only some inputs.
_APPLIES_TO = {
    "articles": "PTC rows",
    "text_column": "a table or JSON with such a column or field",
    "tag_column": "a file with such a column, field or layer",
    "tag_names": "tags that are numbers",
    "offsets": "spans in JSON or a table",
    "ends": "spans in JSON or a table",
}


class Input:
    """A file, a folder or standard input, which is opened when it is first needed.

    Attributes:
        left_out: The ids of the documents that were read, but are not gold.
        opened: The format and the entries, once a reader has started.
    """

    def __init__(self, path: str | Path, reading: Reading, labels: LabelMap) -> None:
        self.path, self.reading, self._labels = Path(path).expanduser(), reading, labels
        self.left_out: set[str] = set()
        self.opened: tuple[Format, Iterator[Entry]] | None = None
        check_choice("format", reading.format, tuple(sorted(FORMATS)))
        check_exists(self.path)

    def open(self) -> tuple[Format, Iterator[Entry]]:
        """Start the reader, which settles the layout and so which options it uses."""
        if self.opened is None:
            source = Source(self.path, self.reading.encoding)
            format = self.reading.format or detect(source, self.reading.encoding)
            if source.is_folder and not FORMATS[format].folders:
                raise DataError(
                    f"{self.path} is a folder, but a {format} corpus is one file. Name the file."
                )
            entries = FORMATS[format].read(source, self.reading)
            self.opened = format, chain(list(islice(entries, 1)), entries)
        return self.opened

    def uses(self, option: str) -> bool:
        self.open()
        return option in self.reading.used

    @collection_paused()
    def documents(self) -> list[Document]:
        documents = []
        for _, document, not_gold in self.entries():
            if not_gold:
                self.left_out.add(document.id)
            else:
                documents.append(document)
        return documents

    def entries(self) -> Iterator[Entry]:
        """Give entries their ids, and leave ``not_gold`` set on those that cannot be used."""
        losses = self.reading.losses
        entries = identified(self.open()[1])
        for entry in judgements.merged(entries, losses) if self.reading.wants_gold else entries:
            place, document, not_gold = _judged(entry, self.reading)
            if not_gold:
                losses.add(f"left out {not_gold}")
            elif not document.text.isascii():
                following = "".join(document.text[s.end : s.end + 1] for s in document.spans)
                losses.add(
                    "spans that end between a letter and its accent (has the text been "
                    "normalised since?)",
                    sum(unicodedata.combining(character) > 0 for character in following),
                )
            yield Entry(place, self._labels.apply(document, losses), not_gold)
        losses.report(name_of(self.path))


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
        options: See `ReadOptions`. One that does not apply is refused.
    """
    return read_each([path], purpose=purpose, require_text=require_text, **options)[0]


def read_each(
    paths: Iterable[str | Path],
    *,
    purpose: Purpose = "gold",
    require_text: bool = True,
    optional: Collection[str] = (),
    **options: Unpack[ReadOptions],
) -> list[list[Document]]:
    """Read several corpora, such as training and test data, with the same options.

    An option that applies to none of them is refused, unless ``optional`` names it. That suits
    options that were given for other files too, as those saved with a run were.
    """
    labels = LabelMap(options.get("labels") or ())
    inputs = [Input(path, Reading(purpose, require_text, **options), labels) for path in paths]
    check_options_apply(inputs, optional)
    corpora = [input.documents() for input in inputs]
    if inputs and "labels" not in optional:
        labels.check_used()
    return corpora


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
    labels = LabelMap(options.get("labels") or ())
    inputs: dict[Path, Input] = {}
    for path in [paths] if isinstance(paths, str | Path) else paths:
        input = Input(path, Reading(purpose, require_text, **options), labels)
        if input.path in inputs:
            raise ConfigError(f"{name_of(input.path)} is given twice. Name each input once.")
        inputs[input.path] = input
    check_options_apply(list(inputs.values()))
    return _joined(list(inputs.values()), labels)


def check_options_apply(inputs: Sequence[Input], optional: Collection[str] = ()) -> None:
    """Refuse an option that none of a command's inputs has any use for."""
    for option, needs in _APPLIES_TO.items():
        value = getattr(inputs[0].reading, option) if inputs and option not in optional else None
        if value is not None and not any(input.uses(option) for input in inputs):
            found = ", ".join(f"{name_of(i.path)} was read as {i.open()[0]}" for i in inputs[:3])
            raise ConfigError(
                f"{flag(option)} is {value}, but applies only to {needs}, and {found}. "
                "Correct the option or remove it."
            )


def _joined(inputs: Sequence[Input], labels: LabelMap) -> Iterator[Document]:
    renamed = []
    with closing(Ids()) as ids:
        for input in inputs:
            clashes = False
            for place, document, not_gold in input.entries():
                if not clashes and len(inputs) > 1 and ids.claim(document.id, place) is not None:
                    clashes = True
                    renamed.append(f"{input.path}:{document.id}")
                if clashes:
                    document = replace(document, id=f"{input.path}:{document.id}")
                    ids.insist(document.id, place)
                if not not_gold:
                    yield document
    labels.check_used()
    if renamed:
        logger.warning(
            "Inputs that repeat an earlier one's ids, whose own now start with their path: "
            "%d (as in %r).",
            len(renamed),
            renamed[0],
        )


def _judged(entry: Entry, reading: Reading) -> Entry:
    """Decide whether a document can serve the purpose for which it is read."""
    place, document, not_gold = entry
    losses, training = reading.losses, reading.purpose == "training"
    if not reading.wants_gold:
        if document.extra or document.is_partial or document.rejected:
            extra = verdicts.without_mark(verdicts.without_verdict(document.extra))
            document = replace(document.with_spans(document.spans), extra=extra)
        return Entry(place, document)
    if not_gold:
        return entry
    if document.extra and verdicts.is_marked_partial(document.extra):
        unmarked = verdicts.without_mark(verdicts.without_verdict(document.extra))
        document = replace(document, extra=unmarked, annotated_labels=())
    if document.rejected:
        document = _without_contradictions(document, losses)
    if document.is_unannotated and training:
        return Entry(place, document, "documents that nobody has annotated")
    if document.is_unannotated:
        losses.add("documents that nobody has annotated, which are not trained on or scored")
    elif document.annotated_labels == ():
        losses.add("partly annotated documents, in which only some spans were judged")
    elif document.unannotated:
        losses.add("documents in which some words are not annotated")
    is_predicted = training and any(span.score is not None for span in document.spans)
    if is_predicted and not verdicts.has_verdict(document.extra):
        losses.note(
            "Spans in this file have scores, so they are probably a model's predictions. "
            "They are taken as gold, with any mistakes that the model made."
        )
    return Entry(place, document)


def _without_contradictions(document: Document, losses: Losses) -> Document:
    right = {(span.start, span.end, span.label) for span in document.spans}
    rejected = tuple(s for s in document.rejected if (s.start, s.end, s.label) not in right)
    losses.add(
        "spans that are also listed as rejected, and are taken as right",
        len(document.rejected) - len(rejected),
    )
    return replace(document, rejected=rejected)
