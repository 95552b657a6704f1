"""One LightningModule per task, with its layers, metrics, callbacks and saved forms."""

from lightning_modules.classifier import SpanClassifier
from lightning_modules.finder import NestedSpanFinder
from lightning_modules.tagger import SequenceTagger

__all__ = ["NestedSpanFinder", "SequenceTagger", "SpanClassifier"]
