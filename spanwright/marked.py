"""Text with its spans marked in place, for reading."""

import re

from standoff import Document, Span
from standoff.display import colour_of, pieces

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")
# Around the colour wheel, in the middle tones that show on both light and dark terminals.
_PALETTE = (167, 166, 136, 64, 34, 35, 37, 32, 69, 135, 170, 168)


def mark(document: Document, *, colour: bool = False) -> str:
    """Write each span as ``[its text](Label)``, and with ``colour`` in its label's ANSI colour."""

    def paint(text: str, span: Span | None) -> str:
        # Spelled out, because a terminal would obey them.
        text = _CONTROL.sub(lambda match: ascii(match[0])[1:-1], text.replace("\r\n", "\n"))
        if not (colour and span and text):
            return text
        return f"\x1b[38;5;{_PALETTE[colour_of(span.label)]}m{text}\x1b[0m"

    parts = []
    for piece in pieces(document.text, document.spans):
        parts += [paint("[", span) for span in piece.opening]
        parts.append(paint(piece.text, piece.innermost))
        parts += [paint(f"]({span.label})", span) for span in piece.closing]
    return "".join(parts)
