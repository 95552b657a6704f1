"""Scoring predicted spans against gold, as each task's official scorer does."""

from standoff.scoring.corpus import score
from standoff.scoring.counts import Counts, Tally
from standoff.scoring.files import score_files
from standoff.scoring.metrics import summarize, tally
from standoff.scoring.names import METRICS, MetricName
from standoff.scoring.result import Score

__all__ = [
    "METRICS",
    "Counts",
    "MetricName",
    "Score",
    "Tally",
    "score",
    "score_files",
    "summarize",
    "tally",
]
