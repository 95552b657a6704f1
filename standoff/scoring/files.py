"""Scoring files."""

from pathlib import Path

from standoff.document import UNTYPED
from standoff.errors import ConfigError, DataError
from standoff.formats import conll, ptc
from standoff.formats.detection import FORMAT_OF_SUFFIX, Format, detect_file
from standoff.formats.reading import Corpus, read_corpus
from standoff.formats.source import STANDARD_STREAM, name_of, read_text
from standoff.scoring.corpus import score
from standoff.scoring.names import LABEL_BLIND, MetricName
from standoff.scoring.result import Score


def score_files(
    gold: str | Path,
    predicted: str | Path | None = None,
    *,
    metric: MetricName | None = None,
    format: Format | None = None,
    encoding: str = "utf-8",
    articles: str | Path | None = None,
) -> Score:
    """Score one corpus against another, in any two formats.

    Args:
        gold: The right answers. Alone, a CoNLL file that ends in gold and predicted tags.
        predicted: The answers to score.
        metric: By default the official one for PTC gold, and otherwise ``exact``.
        format: Of the gold, and of predictions whose suffix names no format.
        encoding: Of every file read.
        articles: PTC texts to check the offsets against. Scoring does not need them.
    """
    gold = Path(gold).expanduser()
    if predicted is None:
        return _score_columns(gold, metric or "exact", format, encoding)
    predicted = Path(predicted)
    if gold == predicted == STANDARD_STREAM:
        raise ConfigError("Standard input cannot be both the gold and the predictions. Name one.")

    def load(path: Path, format: Format | None) -> Corpus:
        corpus = read_corpus(
            path, format=format, encoding=encoding, articles=articles, require_text=False
        )
        if corpus.format == "text" and any(document.text.strip() for document in corpus.documents):
            raise DataError(
                f"{name_of(path)} was read as raw text, which has no spans to score. "
                "Name an annotated file, or give its format with --format."
            )
        return corpus._replace(documents=[]) if corpus.format == "text" else corpus

    expected = load(gold, format)
    found = load(predicted, None if predicted.suffix.lower() in FORMAT_OF_SUFFIX else format)
    labels = {span.label for document in expected.documents for span in document.spans}
    if metric is None:
        official: MetricName = "overlap" if labels <= {UNTYPED} else "labels"
        metric = official if expected.format == "ptc" else "exact"
    if not expected.documents and expected.format != "ptc":
        raise DataError(f"{name_of(gold)} holds no documents to score against. Check the path.")
    if labels == {ptc.UNLABELLED} and metric not in LABEL_BLIND:
        raise DataError(
            f"{name_of(gold)} is a template: its labels are all '?'. Give the gold file first."
        )
    return score(expected.documents, found.documents, metric)


def _score_columns(path: Path, metric: MetricName, format: Format | None, encoding: str) -> Score:
    content = "" if path.is_dir() else read_text(path, encoding)
    if (format or detect_file(path, content)) != "conll":
        raise ConfigError(
            f"{name_of(path)}: only CoNLL rows that end in a gold and a predicted tag can be "
            "scored alone. Give two inputs: the gold, then the predictions."
        )
    return score(*conll.parse_gold_and_predicted(content, name_of(path)), metric)
