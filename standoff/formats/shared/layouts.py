"""Learning from a file's first records which fields hold its words, tags and spans."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from standoff.errors import DataError
from standoff.formats.shared.conventions import DOCCANO_FIELDS, Convention, learn_convention
from standoff.formats.shared.options import Reading, flag
from standoff.formats.shared.records import EXAMPLE, Record, are_strings, show
from standoff.formats.shared.span_shapes import as_span, listed_spans
from standoff.formats.shared.tagging import are_tags, is_tag, names_parts_of_speech, split_tags
from standoff.formats.shared.text_fields import WORD_FIELDS, flattened, text_of, word_field
from standoff.tags import OUTSIDE

_TAG_FIELDS = ("ner_tags", "tags", "labels", "ner", "label")
_TAG_NAME = re.compile(r"(?i).*(tag|label|entit).*|.*pos|(.*_)?ner(_.*)?")
_SPAN_NAME = re.compile(r"(?i)spans|ents|ner|labels?|annotations?|completions|.*entit.*|mentions")
_NO_ANNOTATIONS = (*WORD_FIELDS, "unannotated", "annotated_labels", "rejected")


class Layout(NamedTuple):
    """Where records keep their annotations: as tags, as spans, or nowhere.

    Attributes:
        tags: The fields that hold a tag for each word; several are nested levels.
        spans: The field that lists spans.
        convention: What their offsets mean.
        settled: False while no record has had an annotation to learn from.
    """

    tags: tuple[str, ...] = ()
    spans: str | None = None
    convention: Convention = Convention()
    settled: bool = False


def choose_layout(sample: Sequence[Record], reading: Reading) -> Layout:
    """Choose the field to read. Others are a note, unless they may hold all the annotations."""
    spans, tags = _candidates(sample, reading)
    asked = _asked_for(sample, reading)
    chosen = asked or _likeliest(sample, spans, tags)
    unread = [name for name in [*filter(spans.get, spans), *tags] if name not in chosen]
    if unread and not asked:
        names = " or ".join(map(repr, unread))
        remedy = f"Name the field to read with {flag('tag_column')}."
        is_empty = not any(spans.get(name, True) for name in chosen)
        if (is_empty and reading.wants_gold) or (not chosen and reading.purpose != "input"):
            raise DataError(f"{sample[0].place}: the annotations may be in {names}. {remedy}")
        if reading.purpose != "predictions":
            reading.losses.note(f"{names} holds other annotations, which were not read. {remedy}")
    if chosen and not asked:
        _report_unreadable(sample, {*spans, *tags, *chosen}, chosen[0], reading)
    if not chosen and reading.wants_gold:
        _name_structured_fields(sample[0], reading)
    if not chosen or chosen[0] in tags:
        return Layout(tuple(chosen), settled=bool(chosen))
    convention = learn_convention(sample, chosen[0], reading)
    if convention is None:
        return Layout(settled=True)
    return Layout((), chosen[0], convention, settled=spans.get(chosen[0], False))


def refuse_unread(record: Record, reading: Reading) -> None:
    """Keep annotations in a layout that is not the file's from passing for an unannotated text."""
    for name, value in record.fields.items():
        if name not in _NO_ANNOTATIONS and _resembles_annotations(name, value):
            if reading.purpose != "input":
                raise DataError(
                    f"{record.place}: {name!r} seems to hold annotations, in another tool's layout "
                    f"or unlike the file's other records: {show(value)}. Give each span its "
                    f"offsets, as in {EXAMPLE}, or remove the field."
                )
            reading.losses.add(f"records whose field {name!r} was not read as spans")


def _name_structured_fields(record: Record, reading: Reading) -> None:
    """Say where annotations may be, since the record will be left out as unannotated."""
    words = word_field(record.fields, reading)
    for name, value in record.fields.items():
        if value and isinstance(value, list | dict) and name not in (words, *_NO_ANNOTATIONS):
            reading.losses.note(
                f"{name!r} was not read as annotations. If it holds them, name it with "
                f"{flag('tag_column')}."
            )


def _report_unreadable(
    sample: Sequence[Record], known: set[str], chosen: str, reading: Reading
) -> None:
    """Name the fields that resemble annotations. They matter more than parts of speech do."""
    for place, fields, _ in sample:
        others = {name: value for name, value in fields.items() if name not in known}
        if names_parts_of_speech(chosen):
            refuse_unread(Record(place, others), reading)
        for name, value in others.items():
            if (
                reading.wants_gold
                and _SPAN_NAME.fullmatch(name)
                and _resembles_annotations(name, value)
            ):
                reading.losses.note(f"{name!r} holds other annotations, which were not read.")


def _resembles_annotations(name: str, value: object) -> bool:
    is_named = bool(_SPAN_NAME.fullmatch(name))
    if isinstance(value, str):  # A list that was saved as text, or tags joined with spaces.
        cells = value.split()
        is_tags = len(cells) > 1 and all(map(is_tag, cells))
        return (is_named and value[:2] in ("[{", "[[", "[(")) or is_tags
    if isinstance(value, dict):
        return any(
            (is_named and isinstance(inner, list | dict) and bool(inner))
            or (isinstance(inner, list | dict) and _resembles_annotations(key, inner))
            for key, inner in value.items()
        )
    if not isinstance(value, list) or not value:
        return False
    if are_strings(value):
        return "entit" in name or (all(map(is_tag, value)) and (is_named or "tag" in name))
    return (
        name == "ner_tags"
        or (is_named and isinstance(value[0], list | dict))
        or _holds_spans(name, value)
    )


def _holds_spans(name: str, value: object) -> bool:
    items = listed_spans(value) if isinstance(value, list) else []
    span = as_span(items[0]) if items else None
    return span is not None and ("label" in span or bool(_SPAN_NAME.fullmatch(name)))


def _holds_tags(name: str, fields: Mapping[str, Any], words: str | None, reading: Reading) -> bool:
    """Whether a field has a tag for each of the record's words or, with none, of its text's."""
    value, is_asked = fields[name], name in reading.tag_columns
    is_named = is_asked or bool(_TAG_NAME.fullmatch(name))
    if isinstance(value, str) and is_named:
        cells = split_tags(value)
        if len(cells) < 2 or not are_tags(cells):
            return False
    elif isinstance(value, list):
        cells = flattened(value)
    else:
        return False
    if not all(isinstance(cell, str | int | None) for cell in cells):
        return False
    if words is None:
        text = text_of(fields, reading) or ""
        fits = len(cells) in (len(text.split()), len(text))
        # A text's keywords or codes may be as many as its words, but there is no O among them.
        is_tagged = len(cells) > 1 and OUTSIDE in cells and are_tags(cells)
        return fits and (is_asked or (is_tagged and reading.purpose != "input"))
    if len(cells) == len(flattened(fields[words])):
        return is_named or are_tags(cells)
    # Too few or too many tags are an error, but GLiNER lists a record's labels under such a name.
    is_tagged = are_tags(cells) or not are_strings(cells)
    return name in _TAG_FIELDS and "text" not in fields and is_tagged


def _candidates(sample: Sequence[Record], reading: Reading) -> tuple[dict[str, bool], list[str]]:
    """List the fields of spans, with whether any has one, and the fields of tags."""
    spans: dict[str, bool] = {}
    tags: dict[str, None] = {}
    other = set(_NO_ANNOTATIONS)
    for _, fields, _ in sample:
        words = word_field(fields, reading)
        for name, value in fields.items():
            if name in (words, *_NO_ANNOTATIONS) or name in tags:
                continue
            if spans.get(name) or _holds_spans(name, value):
                spans[name] = True
            elif isinstance(value, list) and not flattened(value):
                if _SPAN_NAME.fullmatch(name):
                    spans[name] = False
            elif _holds_tags(name, fields, words, reading):
                tags[name] = None
                other.add(name)
            elif isinstance(value, list):
                other.add(name)  # Such as a text's categories, or WikiANN's list of names.
    return {name: full for name, full in spans.items() if full or name not in other}, list(tags)


def _asked_for(sample: Sequence[Record], reading: Reading) -> list[str]:
    names = reading.tag_columns
    present = dict.fromkeys(name for record in sample for name in record.fields)
    if names and all(name in present for name in names):
        reading.used.add("tag_column")
        return names
    # Beside records of our own, the option may be meant for another input.
    is_ours = any(_is_ours(r.fields) and "text" in r.fields for r in sample)
    if names and reading.wants_gold and not is_ours:
        raise DataError(
            f"{sample[0].place}: there is no field {reading.tag_column!r}. "
            f"Give {flag('tag_column')} one of {list(present)}."
        )
    return []


def _is_ours(fields: Mapping[str, Any]) -> bool:
    # doccano exports the fields that it was given, ours among them, beside its own.
    value = fields.get("spans")
    return value is not None and "Comments" not in fields


def _likeliest(
    sample: Sequence[Record], spans: Mapping[str, bool], tags: Sequence[str]
) -> list[str]:
    """Choose the field that the usual names point to. Returns none if several are as likely."""
    if (
        "spans" not in tags
        and any(_is_ours(record.fields) for record in sample)
        and ("spans" in spans or not tags)
    ):
        return ["spans"]
    filled = [name for name in spans if spans[name] and name != "spans"]
    usual = [name for name in _TAG_FIELDS if name in tags][:1]
    for group in (
        [name for name in filled if name in DOCCANO_FIELDS],
        usual,
        [name for name in filled if _SPAN_NAME.fullmatch(name)],
        filled,
        sorted(set(spans) - {"spans"}, key=lambda name: name not in DOCCANO_FIELDS)[:1],
        [name for name in tags if not names_parts_of_speech(name)],
        list(tags),
    ):
        if len(group) == 1:
            return group + [name for name in tags if name == f"nested_{group[0]}"]
        if group:
            break
    return []
