"""The names of the metrics."""

from typing import Literal, get_args

from standoff.errors import ConfigError

MetricName = Literal["exact", "boundaries", "scienceie", "overlap", "labels", "accuracy"]

METRICS: tuple[MetricName, ...] = get_args(MetricName)
LABEL_BLIND: tuple[MetricName, ...] = ("boundaries", "overlap")


def check_metric(metric: str) -> None:
    if metric not in METRICS:
        raise ConfigError(f"Unknown metric {metric!r}. Choose from {', '.join(METRICS)}.")
