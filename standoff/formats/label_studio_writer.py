"""Writing Label Studio tasks with pre-annotations, whose offsets are code points as ours are."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from standoff.document import Document
from standoff.formats import records
from standoff.formats.label_studio import ID_FIELD, SETTINGS, USUAL_NAMES
from standoff.formats.losses import Losses
from standoff.formats.span_fields import finite

_TASK_NUMBER = re.compile(r"0|[1-9][0-9]{0,14}")


def render(documents: Iterable[Document], losses: Losses) -> Iterator[str]:
    """Write one array with a task to a line. It is closed only after the last document."""
    separator = "\n"
    yield "["
    for document in documents:
        yield separator + records.render(_task(document, losses))
        separator = ",\n"
    yield "\n]\n"


def _task(document: Document, losses: Losses) -> dict[str, Any]:
    extra = dict(document.extra)
    kept = extra.pop(SETTINGS) if isinstance(extra.get(SETTINGS), dict) else {}
    settings = USUAL_NAMES | kept
    task: dict[str, Any] = {}
    data = {settings["text_field"]: document.text}
    if _TASK_NUMBER.fullmatch(document.id):
        task["id"] = int(document.id)
    else:
        data[ID_FIELD] = document.id
    task["data"] = records.with_extra(data, extra, losses)
    if "meta" in settings:
        task["meta"] = settings["meta"]

    results: list[dict[str, Any]] = [
        {
            "id": f"span-{number}",
            "from_name": settings["from_name"],
            "to_name": settings["to_name"],
            "type": "labels",
            "value": {
                "start": span.start,
                "end": span.end,
                "text": document.text[span.start : span.end],
                "labels": [span.label],
            },
        }
        | ({} if (score := finite(span.score)) is None else {"score": score})
        for number, span in enumerate(document.spans, start=1)
    ]
    prediction: dict[str, Any] = {"model_version": "spanwright", "result": results}
    if scores := [result["score"] for result in results if "score" in result]:
        prediction["score"] = min(scores)  # Sorting by it brings the doubtful tasks up first.
    losses.add_jsonl_only_fields(document, "scores", "extra")
    return task | {"predictions": [prediction]}
