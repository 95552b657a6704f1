"""From documents to batches: splits, subwords, windows and one data module per task."""

from datamodules.tagging import TaggingDataModule

__all__ = ["TaggingDataModule"]
