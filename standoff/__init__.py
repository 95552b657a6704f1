"""Documents and spans: file formats, segmentation and scoring. Imports no torch."""

from standoff.document import UNTYPED, Document, Span
from standoff.errors import SpanwrightError

__all__ = ["UNTYPED", "Document", "Span", "SpanwrightError"]
