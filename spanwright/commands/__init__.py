"""The commands that LightningCLI does not drive. Each imports what is slow only when it runs."""

from spanwright.commands.checking import check
from spanwright.commands.corpora import convert, report, score
from spanwright.commands.exporting import export
from spanwright.commands.fetching import download, fetch
from spanwright.commands.predicting import predict

__all__ = ["check", "convert", "download", "export", "fetch", "predict", "report", "score"]
