"""JSON records: our own, and those of other tools that tag words or list spans."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain, islice
from typing import Any

from standoff.document import Document, Range, Span
from standoff.errors import DataError
from standoff.formats import argilla, label_studio
from standoff.formats.shared import layouts, records, text_fields, verdicts, word_records
from standoff.formats.shared.conventions import Convention
from standoff.formats.shared.entries import Entry, unannotated
from standoff.formats.shared.layouts import Layout
from standoff.formats.shared.losses import Losses
from standoff.formats.shared.options import Reading
from standoff.formats.shared.records import (
    PACKED_FIELD,
    UNIT_FIELD,
    Record,
    are_strings,
    as_name,
    no_text,
    show,
    take_id,
)
from standoff.formats.shared.source import Source
from standoff.formats.shared.span_fields import finite, read_ranges, read_spans
from standoff.formats.shared.span_shapes import as_span, with_span_lists
from standoff.formats.shared.tagging import TagReader, names_parts_of_speech
from standoff.formats.shared.units import to_code_points
from standoff.spans import merge_overlapping

_RANGE_FIELDS = ("words", "sentences", "unannotated")


def recognises(head: str) -> bool:
    return bool(re.match(r'\ufeff?\s*((\[\s*)?\{|\[\s*\[)\s*"', head))


def read(source: Source, reading: Reading) -> Iterator[Entry]:
    again = records.parse(Source(source.path, reading.encoding)) if source.path.is_file() else ()
    return read_records(records.parse(source), reading, again=again)


def read_records(
    rest: Iterator[Record],
    reading: Reading,
    *,
    classes: Mapping[str, Sequence[str]] | None = None,
    again: Iterable[Record] = (),
) -> Iterator[Entry]:
    """Read records in the layout that the first ones with annotations show.

    Args:
        rest: The records.
        reading: The input's options.
        classes: What the numbers in each field stand for, as far as a dataset says.
        again: The same records from the start, if they can be read twice.
    """
    first = list(islice(rest, 1))
    rest = chain(first, rest)
    if any(map(argilla.is_export, first)):
        rest = (argilla.with_one_response(record, reading.losses) for record in rest)
    rest = map(with_span_lists, map(text_fields.with_sentence_lists, rest))
    sample = records.take_sample(rest)
    if any(str(reading.text_column) in _data(record) for record in sample):
        reading.used.add("text_column")
    if reading.format == "label-studio" or (
        reading.format in (None, "csv", "jsonl") and label_studio.is_export(sample)
    ):
        yield from label_studio.read_tasks(sample, rest, again, reading)
        return
    questions: Counter[str] = Counter()
    while sample:
        layout = layouts.choose_layout(sample, reading)
        readers = {
            name: TagReader(
                (
                    str(tag)
                    for record in sample
                    for tag in word_records.tags(record, name)
                    if tag is not None
                ),
                reading,
                names=(classes or {}).get(name, ()),
                each_word=names_parts_of_speech(name),
            )
            for name in layout.tags
        }
        for record in chain(sample, rest) if layout.settled else sample:
            entry = _entry(record, layout, readers, reading)
            # Each question about a text repeats its fields, and so its id.
            if (id := entry.document.id) and verdicts.is_question(record.fields):
                questions[id] += 1
                if questions[id] > 1:
                    entry = entry._replace(document=entry.document.with_id(f"{id}#{questions[id]}"))
            yield entry
        sample = records.take_sample(rest)


def render(documents: Iterable[Document], losses: Losses) -> Iterator[str]:
    return (records.render(to_record(document, losses)) + "\n" for document in documents)


def to_record(document: Document, losses: Losses) -> dict[str, Any]:
    record: dict[str, Any] = {"id": document.id}
    if document.has_text:
        record["text"] = document.text
    if not document.is_unannotated:
        record["spans"] = list(map(_span_fields, document.spans))
        if document.unannotated:
            record["unannotated"] = document.unannotated
        if document.annotated_labels is not None:
            record["annotated_labels"] = document.annotated_labels
        if document.rejected:
            record["rejected"] = list(map(_span_fields, document.rejected))
    if document.words is not None:
        record["words"] = document.words
    if document.sentences is not None:
        record["sentences"] = document.sentences
    return records.with_extra(record, document.extra, losses)


def _span_fields(span: Span) -> dict[str, Any]:
    fields: dict[str, Any] = {"start": span.start, "end": span.end, "label": span.label}
    if (score := finite(span.score)) is not None:
        fields["score"] = score
    if span.rules:
        fields["rules"] = span.rules
    return fields


def _data(record: Record) -> Mapping[str, Any]:
    data = record.fields.get("data")
    return record.fields | data if isinstance(data, dict) else record.fields


def _entry(
    record: Record, layout: Layout, readers: Mapping[str, TagReader], reading: Reading
) -> Entry:
    place, fields, _ = record
    extra = dict(fields)
    if isinstance(extra.get(PACKED_FIELD), dict):
        extra |= extra.pop(PACKED_FIELD)
    id = take_id(extra, place)
    given = {name: extra.pop(name, None) for name in (*layout.tags, layout.spans) if name}
    # Prodigy leaves the field out of an accepted record that has no spans.
    is_annotated = verdicts.has_verdict(fields) or any(v is not None for v in given.values())
    if not (layout.settled and is_annotated and given):
        layouts.refuse_unread(Record(place, extra), reading)
    labels, rejected = _take_marks(extra, place)
    if verdicts.is_manual(fields):  # Someone has now seen the whole text.
        extra, labels = verdicts.without_mark(extra), labels or None
    is_binary = reading.wants_gold and verdicts.is_binary(fields)
    refused = verdicts.is_refused(fields) and not is_binary
    not_gold = "records whose answer is reject or ignore" if refused else None
    items = given.get(layout.spans or "")
    is_empty = isinstance(items, dict) and layout.spans != "spans" and not any(items.values())
    items = [] if items is None or is_empty or refused else items
    if is_binary and isinstance(items, list):
        items, answered_no = verdicts.sort_answers(fields, items)
        labels, rejected = (), rejected + answered_no
        if items:
            _check_question(record, reading)
    elif rejected and not is_annotated:
        labels, is_annotated = (), True

    words: Sequence[Range] = ()
    word_field = text_fields.word_field(extra, reading)
    if layout.tags and word_field is None:
        count = len(word_records.tags(record, layout.tags[0]))
        word_field = word_records.split_text(extra, count, reading)
    has_only_words = word_field not in (None, "words") and "text" not in extra
    if layout.tags or layout.convention.unit == "words" or (has_only_words and not items):
        document, words = word_records.from_words(id, extra, word_field, place, reading)
        if readers and word_records.are_hidden(record, layout.tags[0]):
            not_gold = "records whose tags are hidden"
        elif readers and is_annotated:
            document = word_records.with_tags(document, words, record, readers, reading)
        elif items:
            document = word_records.with_spans(document, words, items, layout, place, reading)
        if type(extra.get("unannotated")) is list:
            gaps = _located(extra.pop("unannotated"), document, words, record, layout, reading)
            ranges = merge_overlapping([*document.unannotated, *((g.start, g.end) for g in gaps)])
            document = replace(document, extra=extra, unannotated=tuple(ranges))
    else:
        document = _from_text(id, extra, items, record, layout, reading)
    if rejected or labels is not None:
        wrong = _located(rejected, document, words, record, layout, reading)
        document = replace(document, annotated_labels=labels, rejected=wrong)
    return Entry(place, document if is_annotated else unannotated(document), not_gold)


def _check_question(record: Record, reading: Reading) -> None:
    """Object to accepted spans where Prodigy asked about something else."""
    if not (view := verdicts.other_question(record.fields)):
        return
    if reading.purpose == "training":
        raise DataError(
            f"{record.place}: the answer in Prodigy's {view} interface is not about the "
            "highlighted span, which nobody may have checked. Judge the spans, as with "
            "ner.correct. If they are right, `spanwright convert` the file to JSONL and "
            "train on that."
        )
    reading.losses.note(
        f"Answers in Prodigy's {view} interface may not be about the highlighted spans. "
        "Those of accepted records are taken as right, with any mistakes in them."
    )


def _located(
    items: list[Any],
    document: Document,
    words: Sequence[Range],
    record: Record,
    layout: Layout,
    reading: Reading,
) -> tuple[Span, ...]:
    """Read a further list of a record, whose offsets count as those of its spans do."""
    if not items:
        return ()
    if layout.convention.unit == "words":
        return word_records.with_spans(document, words, items, layout, record.place, reading).spans
    text, stated = document.text if document.has_text else None, record.fields.get(UNIT_FIELD)
    return _character_spans(items, text, stated, record.place, layout.convention, reading)


def _take_marks(extra: dict[str, Any], place: str) -> tuple[tuple[str, ...] | None, list[Any]]:
    """Remove and return a record's annotated labels, and its rejected spans as it lists them."""
    labels = extra.pop("annotated_labels", None)
    if not isinstance(labels, list | None):
        raise DataError(
            f'{place}: "annotated_labels" is {show(labels)}, but must be a list such as ["PER"].'
        )
    # A field of the same name that lists no spans is the user's own.
    items = extra.get("rejected")
    is_ours = isinstance(items, list) and (not items or any(map(as_span, items)))
    names = (as_name(label, "annotated_labels", place) for label in labels or ())
    return (
        None if labels is None else tuple(dict.fromkeys(names)),
        extra.pop("rejected") if is_ours else [],
    )


def _from_text(
    id: str, extra: dict[str, Any], items: object, record: Record, layout: Layout, reading: Reading
) -> Document:
    place, losses = record.place, reading.losses
    names = reading.text_fields("text", *(["data"] if layout.convention.unit else []))
    name = next((name for name in names if name in extra), None)
    text = None if name is None else extra.pop(name)
    if not isinstance(text, str | None):
        raise DataError(f'{place}: "{name}" is {show(text)}, but must be one string.')
    # A field of the same name that is no list, such as a count of words, is the user's own.
    lists = {name: extra.pop(name) for name in _RANGE_FIELDS if type(extra.get(name)) is list}
    if text is None and lists.get("words") and are_strings(lists["words"]):
        text = " ".join(lists["words"])
    if text is None and (reading.require_text or layout.spans not in record.fields):
        raise no_text(record, reading)

    spans = (
        _character_spans(items, text, extra.get(UNIT_FIELD), place, layout.convention, reading)
        if items != []
        else ()
    )
    if layout.convention.unit == "utf-16" and layout.spans != "spans":  # As doccano counts.
        extra.pop(UNIT_FIELD, None)
        losses.add(
            "records with no spans, taken as annotated",
            reading.purpose == "training" and record.fields.get(layout.spans or "") == [],
        )
        if isinstance(extra.get("relations"), list):
            losses.add("relations left out", len(extra.pop("relations")))
    ranges = {f: read_ranges(v, f, text, place) for f, v in lists.items() if text is not None}
    return Document(
        id,
        text or "",
        spans,
        ranges.get("words"),
        ranges.get("sentences"),
        extra,
        has_text=text is not None,
        unannotated=ranges.get("unannotated", ()),
    )


def _character_spans(
    items: object,
    text: str | None,
    stated: object,
    place: str,
    convention: Convention,
    reading: Reading,
) -> tuple[Span, ...]:
    """Read spans by the texts that they store or, where they store none, by their unit."""
    unit, inclusive = convention
    stores_texts = isinstance(items, list) and any(
        isinstance(i, dict) and i.get("text") for i in items
    )
    if text is None or unit is None or (stores_texts and not reading.offsets):
        return read_spans(items, text, place, reading.losses, inclusive=inclusive)
    given = read_spans(items, None, place, reading.losses, inclusive=inclusive)
    certain = bool(reading.offsets) or stated == unit
    spans = to_code_points(given, text, place, unit, certain=certain)
    converted = spans != given and not certain
    reading.losses.add(
        "documents with offsets converted from UTF-16 units (see --offsets)", converted
    )
    return spans
