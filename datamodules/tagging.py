"""The data module for finding flat spans."""

from datamodules.base import SpanDataModule


class TaggingDataModule(SpanDataModule):
    """A corpus for `SequenceTagger`, batched by sentence."""
