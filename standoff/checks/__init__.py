"""What is in a corpus, what is wrong with it and which config suits it."""

from standoff.checks.report import CorpusReport, check_corpora

__all__ = ["CorpusReport", "check_corpora"]
