"""What a Prodigy record says about how far its spans can be trusted."""

from collections.abc import Mapping
from typing import Any

PARTIAL = "partly_annotated"
"""A field that is true where spans may be missing, for formats with no other way to say so."""

# The interfaces in which a person marks every span, and is not just asked about one.
_MANUAL_VIEWS = ("ner_manual", "spans_manual", "pos_manual", "blocks", "relations")
# Those in which the answer is about a span. In others it may be about the text around it.
_SPAN_VIEWS = ("ner", "spans", "pos", None)
_SUGGESTION_FIELDS = {"rank", "priority", "pattern", "score"}
_VERDICT_FIELDS = {
    "_view_id",
    "_task_hash",
    "_session_id",
    "_annotator_id",
    "_timestamp",
    "_is_binary",
}
_ANSWER_FIELDS = {"answer", "accept", "versions", "sessions", "view_id", "relations"}


def is_refused(fields: Mapping[str, Any]) -> bool:
    """Recognise Prodigy's verdicts, and not the answers of a question-answering corpus."""
    return fields.get("answer") in ("reject", "ignore")


def has_verdict(fields: Mapping[str, Any]) -> bool:
    return fields.get("answer") == "accept" or is_refused(fields)


def is_marked_partial(extra: Mapping[str, Any]) -> bool:
    return str(extra.get(PARTIAL)).lower() == "true"  # A table holds it as text.


def is_manual(fields: Mapping[str, Any]) -> bool:
    """Whether a person marked every span of the record."""
    return fields.get("answer") == "accept" and _view(fields) in _MANUAL_VIEWS


def is_binary(fields: Mapping[str, Any]) -> bool:
    """Whether a person only said yes or no to the spans that the record suggests."""
    view, answer = _view(fields), fields.get("answer")
    is_about_spans = answer == "accept" or (answer == "reject" and view in _SPAN_VIEWS)
    if not is_about_spans or view in _MANUAL_VIEWS:
        return False
    spans = fields.get("spans")
    spans = [span for span in spans if isinstance(span, dict)] if isinstance(spans, list) else []
    # Early versions name no interface, but only the manual ones need tokens.
    suggested = len(spans) == 1 and "tokens" not in fields and _SUGGESTION_FIELDS & spans[0].keys()
    return bool(view or suggested or fields.get("_is_binary") or any(map(is_refused, spans)))


def other_question(fields: Mapping[str, Any]) -> object:
    """Name a binary record's interface if it asks about something other than a span."""
    return None if _view(fields) in _SPAN_VIEWS else _view(fields)


def is_question(fields: Mapping[str, Any]) -> bool:
    """Whether the record is a binary one, or would be if it had been accepted."""
    return has_verdict(fields) and is_binary({**fields, "answer": "accept"})


def sort_answers(fields: Mapping[str, Any], items: list[Any]) -> tuple[list[Any], list[Any]]:
    """Divide a binary record's spans into the accepted and the rejected.

    A span's own answer comes before the record's. To reject several spans at once says only that
    one of them is wrong, so it rejects none.
    """
    shared = fields["answer"] if fields["answer"] == "accept" or len(items) == 1 else "ignore"
    accepted, rejected = [], []
    for item in items:
        answer = item.get("answer", shared) if isinstance(item, dict) else shared
        if answer == "reject":
            rejected.append(item | {"answer": None} if isinstance(item, dict) else item)
        elif answer != "ignore":
            accepted.append(item)
    return accepted, rejected


def without_mark(extra: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in extra.items() if name != PARTIAL}


def without_verdict(extra: Mapping[str, Any]) -> Mapping[str, Any]:
    """Drop the fields that would make other spans look like the ones that a person judged."""
    dropped = _VERDICT_FIELDS | _ANSWER_FIELDS if has_verdict(extra) else _VERDICT_FIELDS
    return {name: value for name, value in extra.items() if name not in dropped}


def _view(fields: Mapping[str, Any]) -> object:
    return fields.get("view_id") if fields.get("_view_id") == "review" else fields.get("_view_id")
