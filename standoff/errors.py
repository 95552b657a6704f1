"""Failures that a user can mend. The command line prints them without a traceback."""


class SpanwrightError(Exception):
    """An expected failure, whose message names the place and the remedy."""


class DataError(SpanwrightError):
    """A corpus or text is missing, malformed or unusable."""


class ConfigError(SpanwrightError):
    """An option is unknown, out of range or in conflict with another."""


class ModelError(SpanwrightError):
    """An encoder, checkpoint or model folder cannot be loaded."""
