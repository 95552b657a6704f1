"""Our own format: one JSON object a line, with the field names that Prodigy and spaCy use."""

from dataclasses import replace
from typing import Any

from standoff.document import Document
from standoff.errors import DataError
from standoff.formats import verdicts
from standoff.formats.entries import Entry
from standoff.formats.losses import Losses
from standoff.formats.options import Reading, flag
from standoff.formats.records import EXAMPLE, Record, are_strings, show, take_id, with_extra
from standoff.formats.span_fields import finite, read_ranges, read_spans
from standoff.tags import has_prefix

_FOREIGN_SPAN_FIELDS = {"annotations", "completions", "entities", "ents", "label", "labels"}


def read(record: Record, reading: Reading) -> Entry:
    """Read a record of ours or of Prodigy's, which differs only by the verdict that it carries."""
    place, fields = record
    if fields.get("spans") is None:
        refuse_foreign_spans(fields, place)
    extra = dict(fields)
    id, text, spans = (
        take_id(extra, place),
        take_text(extra, place, reading),
        extra.pop("spans", None),
    )
    # A field of the same name that is no list, such as a count of words, is the user's own.
    words, sentences = (
        extra.pop(field) if isinstance(extra.get(field), list) else None
        for field in ("words", "sentences")
    )
    if text is None and words and are_strings(words):
        text = " ".join(words)
    if text is None and (reading.require_text or "spans" not in fields):
        raise no_text(record, reading)
    refused = verdicts.is_refused(fields)
    document = Document(
        id,
        text or "",
        read_spans([] if spans is None or refused else spans, text, place, reading.losses),
        extra=verdicts.mark_if_partial(fields, extra),
        has_text=text is not None,
    )
    if text is not None:
        document = replace(
            document,
            words=None if words is None else read_ranges(words, "words", text, place),
            sentences=None
            if sentences is None
            else read_ranges(sentences, "sentences", text, place),
        )
    return Entry(place, document, "records whose answer is reject or ignore" if refused else None)


def to_record(document: Document, losses: Losses) -> dict[str, Any]:
    record: dict[str, Any] = {"id": document.id}
    if document.has_text:
        record["text"] = document.text
    record["spans"] = [
        {"start": span.start, "end": span.end, "label": span.label}
        | ({} if (score := finite(span.score)) is None else {"score": score})
        | ({"rules": span.rules} if span.rules else {})
        for span in document.spans
    ]
    if document.words is not None:
        record["words"] = document.words
    if document.sentences is not None:
        record["sentences"] = document.sentences
    return with_extra(record, document.extra, losses)


def take_text(fields: dict[str, Any], place: str, reading: Reading, *others: str) -> str | None:
    """Remove and return a record's text, which may also be under one of the other names."""
    name = next((name for name in reading.text_fields("text", *others) if name in fields), None)
    text = None if name is None else fields.pop(name)
    if not isinstance(text, str | None):
        raise DataError(f'{place}: "{name}" is {show(text)}, but must be one string.')
    return text


def no_text(record: Record, reading: Reading) -> DataError:
    return DataError(
        f'{record.place}: the record has no "{reading.text_column or "text"}", only '
        f"{[name for name, value in record.fields.items() if value is not None]}. Name the "
        f"text's field with {flag('text_column')}, or write records like {EXAMPLE}."
    )


def refuse_foreign_spans(record: dict[str, Any], place: str) -> None:
    """Keep another tool's export from passing for text in which nothing was marked."""
    for field, value in record.items():
        if field in ("tokens", "words", "sentences") or not isinstance(value, list):
            continue
        if any(_resembles_annotation(item, field) for item in value):
            raise DataError(
                f'{place}: the record has no "spans", but {field!r} seems to hold annotations in '
                f"another tool's layout. Name the tool with {flag('format')}, or rewrite the "
                f"records like {EXAMPLE}."
            )


def _resembles_annotation(item: object, field: str) -> bool:
    if isinstance(item, str):
        return (field in _FOREIGN_SPAN_FIELDS or "tag" in field or field == "ner") and (
            has_prefix(item)
        )
    if isinstance(item, dict):
        return field in _FOREIGN_SPAN_FIELDS or {"start", "end", "label"} <= item.keys()
    if isinstance(item, list):
        return field in _FOREIGN_SPAN_FIELDS or list(map(type, item)) == [int, int, str]
    return field == "ner_tags"
