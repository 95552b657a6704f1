"""Our own format: one JSON object a line, with the field names that Prodigy and spaCy use."""

import json
import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from standoff.document import UNTYPED, Document, Range, Span
from standoff.errors import DataError
from standoff.formats.losses import Losses
from standoff.formats.offsets import Claim, locate
from standoff.formats.source import BYTE_ORDER_MARK
from standoff.tags import has_prefix

_EXAMPLE = '{"text": "Prices rose.", "spans": [{"start": 0, "end": 6, "label": "NP"}]}'
_NEXT_VALUE = re.compile(r"[^\s\ufeff]")
# Lone surrogates cannot be UTF-8, and many readers would take the rest for line ends.
_NEEDS_ESCAPE = re.compile("[\x85\u2028\u2029\ud800-\udfff]")
_SPAN_FIELDS = {"start", "end", "label", "score", "text", "token_start", "token_end", "answer"}
_FOREIGN_SPAN_FIELDS = {"annotations", "completions", "entities", "ents", "label", "labels"}


def parse(content: str, name: str, *, require_text: bool, losses: Losses) -> list[Document]:
    records = list(_records(content, name))
    given_ids = {str(record.get("id")) for _, record in records if isinstance(record, dict)}
    documents = []
    places: dict[str, str] = {}
    for position, (place, record) in enumerate(records, start=1):
        if not isinstance(record, dict):
            raise DataError(f"{place}: expected an object such as {_EXAMPLE}.")
        if _is_refused(record):
            losses.add("records left out because their answer is reject or ignore")
            continue
        default_id = f"record-{position}" if str(position) in given_ids else str(position)
        document = _document(record, place, default_id, losses)
        if not document.has_text and (require_text or "spans" not in record):
            raise DataError(
                f'{place}: the record has no "text", only {list(record)}. '
                f"Write records like {_EXAMPLE}."
            )
        if document.id in places:
            raise DataError(
                f"{place}: id {document.id!r} is also the id at {places[document.id]}. Give each "
                "document its own id, or remove all ids to have the documents numbered."
            )
        places[document.id] = place
        documents.append(document)
    return documents


def render(documents: Sequence[Document]) -> str:
    lines = "".join(json.dumps(_record(d), ensure_ascii=False) + "\n" for d in documents)
    return _NEEDS_ESCAPE.sub(lambda match: f"\\u{ord(match[0]):04x}", lines)


def _record(document: Document) -> dict[str, Any]:
    record: dict[str, Any] = {"id": document.id}
    if document.has_text:
        record["text"] = document.text
    record["spans"] = [
        {"start": span.start, "end": span.end, "label": span.label}
        | ({} if (score := _finite(span.score)) is None else {"score": score})
        | ({"rules": span.rules} if span.rules else {})
        for span in document.spans
    ]
    if document.words is not None:
        record["words"] = document.words
    if document.sentences is not None:
        record["sentences"] = document.sentences
    return record | {key: value for key, value in document.extra.items() if key not in record}


def _records(content: str, name: str) -> Iterator[tuple[str, Any]]:
    """Yield each record with its place. Indented records and one array of them are read too."""
    content = re.sub(r"\r\n?", "\n", content.removeprefix(BYTE_ORDER_MARK))
    decoder = json.JSONDecoder()
    line, start, end = 1, 0, 0
    while match := _NEXT_VALUE.search(content, end):
        line += content.count("\n", start, match.start())
        start = match.start()
        try:
            value, end = decoder.raw_decode(content, start)
        except json.JSONDecodeError as error:
            raise DataError(
                f"{name}:{line}: not valid JSON ({error.msg.removesuffix(' at')} at line "
                f"{error.lineno}, column {error.colno}). Write one record a line, like {_EXAMPLE}."
            ) from None
        if isinstance(value, list):
            for number, record in enumerate(value, start=1):
                yield f"{name}:{line}, item {number}", record
        else:
            yield f"{name}:{line}", value


def _is_refused(record: dict[str, Any]) -> bool:
    """Recognise Prodigy's verdicts, and not the answers of a question-answering corpus."""
    return record.get("answer") in ("reject", "ignore")


def _document(record: dict[str, Any], place: str, default_id: str, losses: Losses) -> Document:
    if record.get("spans") is None:
        _refuse_foreign_spans(record, place)
    extra = dict(record)
    id, text, spans = extra.pop("id", None), extra.pop("text", None), extra.pop("spans", None)
    # A field of the same name that is no list, such as a count of words, is the user's own.
    words, sentences = (
        extra.pop(field) if isinstance(extra.get(field), list) else None
        for field in ("words", "sentences")
    )
    if text is None and words and all(isinstance(word, str) for word in words):
        text = " ".join(words)
    if not isinstance(text, str | None):
        raise DataError(f'{place}: "text" is {_show(text)}, but must be one string.')
    document = Document(
        id=default_id if id in (None, "") else _name(id, "id", place),
        text=text or "",
        spans=_spans([] if spans is None else spans, text, place, losses),
        extra=extra,
        has_text=text is not None,
    )
    if text is None:
        return document
    return replace(
        document,
        words=None if words is None else _ranges(words, "words", text, place),
        sentences=None if sentences is None else _ranges(sentences, "sentences", text, place),
    )


def _refuse_foreign_spans(record: dict[str, Any], place: str) -> None:
    """Keep another tool's export from passing for text in which nothing was marked."""
    for field, value in record.items():
        if field in ("tokens", "words", "sentences") or not isinstance(value, list):
            continue
        if any(_resembles_annotation(item, field) for item in value):
            raise DataError(
                f'{place}: the record has no "spans", but {field!r} seems to hold annotations in '
                f"another tool's layout. Rewrite the records like {_EXAMPLE}."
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


def _spans(items: object, text: str | None, place: str, losses: Losses) -> tuple[Span, ...]:
    if not isinstance(items, list):
        raise DataError(f'{place}: "spans" is {_show(items)}, but must be a list: {_EXAMPLE}.')
    claims, labels, scores, rules = [], [], [], []
    for item in items:
        if isinstance(item, list) and len(item) in (2, 3):
            item = dict(zip(("start", "end", "label"), item, strict=False))
        if not isinstance(item, dict) or not _are_offsets(item.get("start"), item.get("end")):
            raise DataError(
                f'{place}: span {_show(item)} needs whole numbers as "start" and "end", '
                f"as in {_EXAMPLE}."
            )
        if _is_refused(item):
            losses.add("spans left out because their answer is reject or ignore")
            continue
        # A field of the same name that is no list of names is the user's own.
        has_rules = _are_names(item.get("rules"))
        rules.append(tuple(item["rules"]) if has_rules else ())
        for field in item:
            is_known = field in _SPAN_FIELDS or (field == "rules" and has_rules)
            losses.add(f"span field {field!r} left out", not is_known)
        label, score, stored = item.get("label"), item.get("score"), item.get("text")
        if isinstance(score, bool) or not isinstance(score, int | float | None):
            raise DataError(f'{place}: "score" is {_show(score)}, but must be a number.')
        labels.append(UNTYPED if label is None else _name(label, "label", place))
        scores.append(_finite(score))
        offsets = (int(item["start"]), int(item["end"]))
        claims.append(Claim(place, [offsets], None if stored is None else str(stored)))
    return tuple(
        Span(*fragments[0], label, score, names)
        for fragments, label, score, names in zip(
            locate(claims, text, losses), labels, scores, rules, strict=True
        )
    )


def _ranges(items: list[Any], field: str, text: str, place: str) -> tuple[Range, ...]:
    """Read words or sentences, given by their offsets or as strings to find in the text."""
    ranges = []
    previous_end = 0
    for item in items:
        if isinstance(item, str):
            start = text.find(item, previous_end)
            end = start + len(item)
        elif isinstance(item, list) and len(item) == 2 and _are_offsets(*item):
            start, end = map(int, item)
        elif isinstance(item, dict) and _are_offsets(item.get("start"), item.get("end")):
            start, end = int(item["start"]), int(item["end"])
        else:
            raise DataError(
                f'{place}: "{field}" holds {_show(item)}. Expected [start, end] or a string.'
            )
        if not previous_end <= start < end <= len(text):
            raise DataError(
                f'{place}: {_show(item)} in "{field}" is empty, out of order or not in the text of '
                f"{len(text)} characters. List {field} in text order, without overlap."
            )
        ranges.append((start, end))
        previous_end = end
    return tuple(ranges)


def _are_offsets(*values: object) -> bool:
    # pandas writes 6.0 for 6 in a column with gaps.
    return all(type(v) is int or (isinstance(v, float) and v.is_integer()) for v in values)


def _are_names(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(name, str) for name in value)


def _finite(score: float | None) -> float | None:
    """Take NaN, which JSON does not allow and pandas writes for a gap, as no score."""
    return float(score) if score is not None and math.isfinite(score) else None


def _name(value: object, field: str, place: str) -> str:
    if type(value) not in (str, int, float) or not str(value).strip():
        raise DataError(f'{place}: "{field}" is {_show(value)}, but must be a name or a number.')
    return str(value)


def _show(value: object) -> str:
    shown = json.dumps(value)
    return shown if len(shown) <= 80 else shown[:77] + "..."
