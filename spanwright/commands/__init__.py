"""The commands that LightningCLI does not drive. Each imports what is slow only when it runs."""

from spanwright.commands.checking import check
from spanwright.commands.comparing import compare
from spanwright.commands.corpora import convert, report, score
from spanwright.commands.experimenting import experiment
from spanwright.commands.exporting import export
from spanwright.commands.fetching import download, fetch
from spanwright.commands.matching import match
from spanwright.commands.predicting import predict
from spanwright.commands.serving import serve
from spanwright.commands.suggesting import suggest

__all__ = [
    "check",
    "compare",
    "convert",
    "download",
    "experiment",
    "export",
    "fetch",
    "match",
    "predict",
    "report",
    "score",
    "serve",
    "suggest",
]
