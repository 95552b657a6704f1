"""The functions that `import spanwright` offers. Each imports what is slow only when it runs."""

from spanwright.api.annotating import match, suggest
from spanwright.api.corpora import Corpus, read, report, score, write
from spanwright.api.loading import load
from spanwright.api.training import Run, fit

__all__ = ["Corpus", "Run", "fit", "load", "match", "read", "report", "score", "suggest", "write"]
