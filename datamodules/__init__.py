"""From documents to batches: splits, subwords, windows and one data module per task."""

from datamodules.classification import SpanClassificationDataModule
from datamodules.nested import NestedSpanDataModule
from datamodules.tagging import TaggingDataModule

__all__ = ["NestedSpanDataModule", "SpanClassificationDataModule", "TaggingDataModule"]
