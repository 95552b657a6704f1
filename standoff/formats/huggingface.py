"""Records of tokens and their tags, as in the token classification datasets of Hugging Face."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from standoff.document import UNTYPED, Document, Range, Span
from standoff.errors import DataError
from standoff.formats import jsonl
from standoff.formats.entries import Entry
from standoff.formats.options import Reading, flag
from standoff.formats.records import Record, are_strings, show, take_id
from standoff.tags import OUTSIDE, Chunk, decode_tags

_TOKEN_FIELDS = ("tokens", "words")
_TAG_FIELDS = ("ner_tags", "tags", "labels", "ner", "label")
_NO_CLASS = -1  # What the test split of a dataset has in place of its secret tags.


def has_tokens(fields: Mapping[str, Any], reading: Reading) -> bool:
    """Recognise tokens with tags, and tokens with no text beside them."""
    field = _token_field(fields, reading)
    if field is None or not fields[field]:
        return False
    alone = field != "words" and "text" not in fields
    return alone or any(
        len(fields[name]) == len(fields[field]) for name in _tag_fields(fields, reading)
    )


def read(record: Record, reading: Reading, classes: Mapping[str, Sequence[str]]) -> Entry:
    """Read a record. ``classes`` names the numbers of each column, as far as a dataset does."""
    place, extra = record.place, dict(record.fields)
    id, token_field = take_id(extra, place), _token_field(extra, reading)
    if token_field is None:
        raise DataError(
            f'{place}: the record has no list of strings as "tokens", only {list(extra)}. '
            f"Name that column with {flag('text_column')}."
        )
    tokens = extra.pop(token_field)
    field = _choose_tag_field(extra, place, reading)
    values = extra.pop(field) if field else []
    if field and len(values) != len(tokens):
        raise DataError(
            f'{place}: {len(tokens)} tokens but {len(values)} tags in "{field}". '
            "Give each token one tag."
        )
    hidden = bool(values) and all(value == _NO_CLASS for value in values)
    tags = _tags(values, field, classes, place, reading) if field and not hidden else []

    text = extra.pop("text") if isinstance(extra.get("text"), str) else None
    ranges = None if text is None else _find(tokens, text)
    if text is None or ranges is None:
        reading.losses.add("texts replaced with their tokens, which differ", text is not None)
        joined = Document.from_words(id, [tokens])
        text, ranges = joined.text, joined.words or ()
    words = tuple((start, end) for start, end in ranges if start < end)
    reading.losses.add("empty tokens left out", len(ranges) - len(words))
    spans = [Span(ranges[a][0], ranges[b - 1][1], label) for a, b, label in _chunks(tags, field)]
    document = Document(id, text, tuple(s for s in spans if s.start < s.end), words, extra=extra)
    if words:
        document = replace(document, sentences=((words[0][0], words[-1][1]),))
    if not field:
        jsonl.refuse_foreign_spans(extra, place)
    return Entry(place, document, "records whose tags are hidden" if hidden else None)


def _token_field(fields: Mapping[str, Any], reading: Reading) -> str | None:
    names = reading.text_fields(*_TOKEN_FIELDS)
    return next((name for name in names if are_strings(fields.get(name))), None)


def _tag_fields(fields: Mapping[str, Any], reading: Reading) -> list[str]:
    lists = [
        name
        for name, value in fields.items()
        if isinstance(value, list) and all(isinstance(item, str | int) for item in value)
    ]
    if reading.tag_column in lists:
        return [str(reading.tag_column)]
    usual = [name for name in _TAG_FIELDS if name in lists]
    return usual[:1] or [name for name in lists if name.endswith(("tags", "labels", "pos"))]


def _choose_tag_field(fields: Mapping[str, Any], place: str, reading: Reading) -> str | None:
    found = _tag_fields(fields, reading)
    wanted = reading.tag_column if reading.wants_gold else None
    if len(found) > 1 and reading.purpose == "input":
        return None
    if len(found) > 1 or (wanted and found != [wanted]):
        raise DataError(
            f"{place}: cannot tell which of {list(fields)} holds the tags. "
            f"Name that column with {flag('tag_column')}."
        )
    return found[0] if found else None


def _tags(
    values: list[Any],
    field: str,
    classes: Mapping[str, Sequence[str]],
    place: str,
    reading: Reading,
) -> list[str]:
    if all(isinstance(value, str) and not value.isdecimal() for value in values):
        if not all(value.strip() for value in values):
            raise DataError(f'{place}: "{field}" holds an empty tag. Write O for no span.')
        return [value.strip() for value in values]
    names = reading.tag_names or classes.get(field)
    if not names and reading.purpose == "input":
        reading.losses.add("records whose tags are numbers with no names, read as having no spans")
        return []
    if not names:
        raise DataError(
            f'{place}: "{field}" holds numbers, and nothing says what they stand for. List the '
            f"names in order, such as [O,B-PER,I-PER], with {flag('tag_names')}, or save the "
            "dataset with save_to_disk or to_parquet, which keep them."
        )
    for value in values:
        if not str(value).isdecimal() or int(value) >= len(names):
            raise DataError(
                f'{place}: tag {show(value)} in "{field}" is not a number from 0 to '
                f"{len(names) - 1}. List all the tags' names with {flag('tag_names')}."
            )
    return [names[int(value)] for value in values]


def _chunks(tags: Sequence[str], field: str | None) -> list[Chunk]:
    if field and field.removesuffix("_tags") in ("pos", "upos", "xpos"):
        # Two nouns in a row are two words' tags, not one span.
        return [Chunk(index, index + 1, tag) for index, tag in enumerate(tags) if tag != "_"]
    if set(tags) <= {"B", "I", OUTSIDE}:
        tags = [tag if tag == OUTSIDE else f"{tag}-{UNTYPED}" for tag in tags]
    return decode_tags(tags)


def _find(tokens: Sequence[str], text: str) -> Sequence[Range] | None:
    """Locate tokens in their text, if only whitespace lies between them."""
    ranges = []
    end = 0
    for token in tokens:
        start = text.find(token, end)
        if start < 0 or text[end:start].strip():
            return None
        end = start + len(token)
        ranges.append((start, end))
    return None if text[end:].strip() else ranges
