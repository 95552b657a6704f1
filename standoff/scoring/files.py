"""Scoring files."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, Unpack

from standoff.document import UNTYPED, Document
from standoff.errors import ConfigError, DataError
from standoff.formats import STANDARD_STREAM, UNLABELLED, LabelMap, ReadOptions, conll, name_of
from standoff.formats.detection import detect, named_format
from standoff.formats.reading import Input, check_options_apply
from standoff.formats.shared.options import Purpose, Reading
from standoff.formats.shared.source import Source, encoding_of
from standoff.scoring.corpus import report_ignored, score
from standoff.scoring.names import LABEL_BLIND, MetricName
from standoff.scoring.pairing import line_up, without_unannotated
from standoff.scoring.result import Score
from standoff.startup import collection_paused

logger = logging.getLogger(__name__)


class Comparison(NamedTuple):
    """The arguments of `score`."""

    gold: list[Document]
    predicted: list[Document]
    metric: MetricName


@collection_paused()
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
        options: For both sides. ``format`` is not used for predictions whose suffix names one,
            nor ``encoding`` for a side that proves to be UTF-8.
    """
    if predicted is None:
        labels = LabelMap(options.get("labels") or ())
        expected, found = _read_columns(Input(gold, Reading(**options), labels), labels)
        return Comparison(expected, found, metric or "exact")
    return read_pairs(gold, [predicted], metric=metric, **options)[0]


def read_pairs(
    gold: str | Path,
    predictions: Sequence[str | Path],
    *,
    metric: MetricName | None = None,
    **options: Unpack[ReadOptions],
) -> list[Comparison]:
    """Do as `read_pair` does for each of several predictions, reading the gold only once."""
    if Path(gold) == STANDARD_STREAM and STANDARD_STREAM in map(Path, predictions):
        raise ConfigError("Standard input cannot be both the gold and the predictions. Name one.")
    labels = LabelMap(options.get("labels") or ())
    gold_input = _input(gold, "gold", options, labels)
    inputs = [_input(path, "predictions", options, labels) for path in predictions]
    check_options_apply([gold_input, *inputs])
    expected, *runs = map(_read_side, [gold_input, *inputs])
    labels.check_used()

    name, format = name_of(gold_input.path), gold_input.open()[0]
    in_gold = {span.label for document in expected for span in document.spans}
    if metric is None and format == "ptc":
        metric = "overlap" if in_gold <= {UNTYPED} else "labels"
    tags_words = format == "conllu" and all(
        len(d.spans) == len(d.words or ()) or d.is_partial for d in expected
    )
    metric = metric or ("accuracy" if tags_words else "exact")
    if all(document.is_unannotated for document in expected) and format != "ptc":
        raise DataError(
            f"{name} holds no documents with annotations to score against. Check the path."
        )
    if in_gold == {UNLABELLED} and metric not in LABEL_BLIND:
        raise DataError(f"{name} is a template: its labels are all '?'. Give the gold file first.")
    return [Comparison(expected, _judged(expected, run, gold_input), metric) for run in runs]


def _input(path: str | Path, purpose: Purpose, shared: ReadOptions, labels: LabelMap) -> Input:
    encoding = encoding_of(Path(path).expanduser(), shared.get("encoding", "utf-8"))
    options: ReadOptions = {**shared, "encoding": encoding}
    if purpose == "predictions" and named_format(Path(path)):
        options["format"] = None
    return Input(path, Reading(purpose, False, **options), labels)


def _judged(expected: list[Document], found: list[Document], gold: Input) -> list[Document]:
    """Return the predictions of which the gold says whether they are right."""
    judged = [document for document in found if document.id not in gold.left_out]
    if unjudged := len(found) - len(judged):
        logger.warning("Predicted documents with no accepted annotation, not scored: %d.", unjudged)
    by_id = {document.id: document for document in expected}
    pairs = [(by_id.get(d.id, d), d) for d in line_up(expected, judged)]
    report_ignored(pairs)
    return [without_unannotated(*pair) for pair in pairs]


def _read_side(input: Input) -> list[Document]:
    documents = input.documents()
    if input.open()[0] not in ("text", "lines"):
        return documents
    if any(document.text.strip() for document in documents):
        raise DataError(
            f"{name_of(input.path)} was read as raw text, which has no spans to score. "
            "Name an annotated file, or give its format with --format."
        )
    return []


def _read_columns(input: Input, labels: LabelMap) -> list[list[Document]]:
    reading = input.reading
    source = Source(input.path, reading.encoding)
    if source.is_folder or (reading.format or detect(source, reading.encoding)) != "conll":
        raise ConfigError(
            f"{source.name}: only CoNLL rows that end in a gold and a predicted tag can be "
            "scored alone. Give two inputs: the gold, then the predictions."
        )
    sides = conll.read_gold_and_predicted(source, reading)
    input.opened = "conll", iter(())
    check_options_apply([input])
    sides = [[labels.apply(document, reading.losses) for document in side] for side in sides]
    labels.check_used()
    reading.losses.report(source.name)
    return sides
