"""The data module for labelling given spans."""

from datamodules.base import SpanDataModule


class SpanClassificationDataModule(SpanDataModule):
    """A corpus for `SpanClassifier`, batched by span."""
