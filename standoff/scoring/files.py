"""Scoring files."""

import logging
from pathlib import Path
from typing import NamedTuple, Unpack

from standoff.document import UNTYPED, Document
from standoff.errors import ConfigError, DataError
from standoff.formats import conll, ptc
from standoff.formats.detection import detect_file
from standoff.formats.names import FORMAT_OF_SUFFIX
from standoff.formats.options import Purpose, Reading, ReadOptions
from standoff.formats.reading import Corpus, read_corpus
from standoff.formats.source import STANDARD_STREAM, Source, name_of
from standoff.scoring.corpus import score
from standoff.scoring.names import LABEL_BLIND, MetricName
from standoff.scoring.result import Score

logger = logging.getLogger(__name__)


class Comparison(NamedTuple):
    """The arguments of `score`."""

    gold: list[Document]
    predicted: list[Document]
    metric: MetricName


def score_files(
    gold: str | Path,
    predicted: str | Path | None = None,
    *,
    metric: MetricName | None = None,
    **options: Unpack[ReadOptions],
) -> Score:
    """Score one corpus against another, in any two formats. Takes what `read_pair` takes."""
    return score(*read_pair(gold, predicted, metric=metric, **options))


def read_pair(
    gold: str | Path,
    predicted: str | Path | None = None,
    *,
    metric: MetricName | None = None,
    **options: Unpack[ReadOptions],
) -> Comparison:
    """Read gold and predictions, less the predictions for texts that nobody has annotated.

    Args:
        gold: The right answers. Alone, a CoNLL file that ends in gold and predicted tags.
        predicted: The answers to score.
        metric: By default the official one for PTC gold, ``accuracy`` for CoNLL-U gold, and
            otherwise ``exact``.
        options: For both sides. ``format`` is not used for predictions whose suffix names one.
    """
    gold = Path(gold).expanduser()
    if predicted is None:
        return _read_columns(gold, metric or "exact", Reading(**options))
    predicted = Path(predicted)
    if gold == predicted == STANDARD_STREAM:
        raise ConfigError("Standard input cannot be both the gold and the predictions. Name one.")

    expected = _read_side(gold, "gold", options)
    if predicted.suffix.lower() in FORMAT_OF_SUFFIX:
        options["format"] = None
    found = _read_side(predicted, "predictions", options)

    labels = {span.label for document in expected.documents for span in document.spans}
    if metric is None and expected.format == "ptc":
        metric = "overlap" if labels <= {UNTYPED} else "labels"
    metric = metric or ("accuracy" if expected.format == "conllu" else "exact")
    if not expected.documents and expected.format != "ptc":
        raise DataError(f"{name_of(gold)} holds no documents to score against. Check the path.")
    if labels == {ptc.UNLABELLED} and metric not in LABEL_BLIND:
        raise DataError(
            f"{name_of(gold)} is a template: its labels are all '?'. Give the gold file first."
        )
    judged = [document for document in found.documents if document.id not in expected.left_out]
    if unjudged := len(found.documents) - len(judged):
        logger.warning("Predicted documents with no accepted annotation, not scored: %d.", unjudged)
    return Comparison(expected.documents, judged, metric)


def _read_side(path: Path, purpose: Purpose, options: ReadOptions) -> Corpus:
    corpus = read_corpus(path, purpose=purpose, require_text=False, **options)
    if corpus.format == "text" and any(document.text.strip() for document in corpus.documents):
        raise DataError(
            f"{name_of(path)} was read as raw text, which has no spans to score. "
            "Name an annotated file, or give its format with --format."
        )
    return corpus._replace(documents=[]) if corpus.format == "text" else corpus


def _read_columns(path: Path, metric: MetricName, reading: Reading) -> Comparison:
    source = Source(path, reading.encoding)
    if path.is_dir() or (reading.format or detect_file(source)) != "conll":
        raise ConfigError(
            f"{source.name}: only CoNLL rows that end in a gold and a predicted tag can be "
            "scored alone. Give two inputs: the gold, then the predictions."
        )
    gold, predicted = conll.parse_gold_and_predicted(source, reading.losses)
    reading.losses.report(source.name)
    return Comparison(gold, predicted, metric)
