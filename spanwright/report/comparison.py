"""Reading gold and predictions into all that a report tells."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from spanwright.report.pairing import Outcome, pair_spans
from standoff.document import UNTYPED, Document
from standoff.errors import ConfigError, DataError
from standoff.formats.detection import FORMAT_OF_SUFFIX
from standoff.formats.ptc import UNLABELLED
from standoff.formats.reading import Corpus, read_corpus
from standoff.formats.source import STANDARD_STREAM, name_of
from standoff.scoring import MetricName, Score, score
from standoff.scoring.names import LABEL_BLIND, check_metric

logger = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Compared:
    """A document, and what became of each span on either side. The text may be unknown."""

    id: str
    text: str | None
    outcomes: list[Outcome]


@dataclass(frozen=True, slots=True)
class Comparison:
    """Two corpora side by side. The notes say what the figures alone would hide."""

    gold_name: str
    predicted_name: str
    score: Score
    documents: list[Compared]
    notes: list[str]


def compare_files(
    gold: Path, predicted: Path, metric: MetricName | None, options: Mapping[str, Any]
) -> Comparison:
    if gold == predicted == STANDARD_STREAM:
        raise ConfigError("Standard input cannot be both the gold and the predictions. Name one.")
    expected = _read(gold, options)
    named_by_suffix = predicted.suffix.lower() in FORMAT_OF_SUFFIX
    found = _read(predicted, {**options, "format": None} if named_by_suffix else options)
    if not expected.documents:
        raise DataError(f"{name_of(gold)} holds no documents to compare with. Check the path.")
    if not any(document.has_text for document in (*expected.documents, *found.documents)):
        raise DataError(
            f"Neither {name_of(gold)} nor {name_of(predicted)} comes with its text, so errors "
            "cannot be shown in it. For PTC rows, name the articles' folder with --articles."
        )
    metric, notes = _choose_metric(metric, expected, found)
    if _labels(expected) == {UNLABELLED} and metric not in LABEL_BLIND:
        raise DataError(
            f"{name_of(gold)} is a template: its labels are all '?'. Give the gold file first."
        )
    result = score(expected.documents, found.documents, metric)

    in_gold, in_predicted = ({d.id: d for d in side.documents} for side in (expected, found))
    if missing := sum(bool(d.spans) for d in expected.documents if d.id not in in_predicted):
        notes.append(f"Gold documents with no prediction, whose spans are missed: {missing:,}.")
    if extra := sum(bool(d.spans) for d in found.documents if d.id not in in_gold):
        notes.append(f"Predicted documents not in the gold, whose spans are spurious: {extra:,}.")
    absent = Document("", "", has_text=False)
    documents = [
        _compare(id, in_gold.get(id, absent), in_predicted.get(id, absent), metric)
        for id in in_gold | in_predicted
    ]
    return Comparison(_short_name(gold), _short_name(predicted), result, documents, notes)


def _read(path: Path, options: Mapping[str, Any]) -> Corpus:
    defaults: dict[str, Any] = {"format": None, "encoding": "utf-8", "articles": None}
    corpus = read_corpus(path, require_text=False, **{**defaults, **options})
    if corpus.format == "text" and any(document.text.strip() for document in corpus.documents):
        raise DataError(
            f"{name_of(path)} was read as raw text, which has no spans to compare. "
            "Name an annotated file, or give its format with --format."
        )
    return corpus._replace(documents=[]) if corpus.format == "text" else corpus


def _choose_metric(
    metric: MetricName | None, gold: Corpus, predicted: Corpus
) -> tuple[MetricName, list[str]]:
    labels = _labels(gold), _labels(predicted)
    is_ptc = gold.format == "ptc"
    if metric is None:
        official: MetricName = "overlap" if labels[0] <= {UNTYPED} else "labels"
        metric = official if is_ptc else "exact"
    check_metric(metric)
    one_is_untyped = {UNTYPED} in labels and all(labels) and labels[0].isdisjoint(labels[1])
    if metric in LABEL_BLIND or not one_is_untyped:
        return metric, []
    blind: MetricName = "overlap" if is_ptc else "boundaries"
    note = f"Only one side's spans have types, so the metric is {blind} in place of {metric}."
    logger.warning(note)
    return blind, [note]


def _labels(corpus: Corpus) -> set[str]:
    return {span.label for document in corpus.documents for span in document.spans}


def _compare(id: str, gold: Document, predicted: Document, metric: MetricName) -> Compared:
    text = next((side.text for side in (gold, predicted) if side.has_text), None)
    return Compared(id, text, pair_spans(gold.spans, predicted.spans, metric))


def _short_name(path: Path) -> str:
    """Leave out the folders, because a report gets passed around."""
    return name_of(path) if path == STANDARD_STREAM else path.absolute().name
