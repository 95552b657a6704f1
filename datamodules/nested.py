"""The data module for finding nested spans."""

from datamodules.base import SpanDataModule


class NestedSpanDataModule(SpanDataModule):
    """A corpus for `NestedSpanFinder`, batched by sentence."""
