"""Text with its spans marked in place, for reading."""

import re
from collections import defaultdict

from standoff import Document

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


def mark(document: Document) -> str:
    """Write each span as ``[its text](Label)``."""
    marks: dict[int, str] = defaultdict(str)
    for span in sorted(document.spans, key=lambda span: -span.start):
        marks[span.end] += f"]({span.label})"
    for span in document.spans:
        marks[span.start] += "["
    parts, position = [], 0
    for at in sorted(marks):
        parts += [document.text[position:at], marks[at]]
        position = at
    marked = "".join([*parts, document.text[position:]]).replace("\r\n", "\n")
    # Spelled out, because a terminal would obey them.
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], marked)
