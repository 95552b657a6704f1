"""Find and label spans of text: `fit` trains a model, and `load` opens a trained one."""

from spanwright import shadowing  # noqa: F401 (before the packages that it checks)
from spanwright.api import Run, fit, load, match, read, report, score, suggest, write
from standoff import Document, Span, SpanwrightError

__version__ = "0.2.0"
__all__ = [
    "Document",
    "Run",
    "Span",
    "SpanwrightError",
    "fit",
    "load",
    "match",
    "read",
    "report",
    "score",
    "suggest",
    "write",
]
