"""Finding, for each document, a model that did not train on it."""

import logging
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from lightning_modules.saving.saved_model import open_model
from spanwright.audit.disagreements import find_suspects
from spanwright.audit.suspects import Suspect
from spanwright.inference.loading import load_predictor
from spanwright.training.fitting import fit
from spanwright.training.options import Options
from standoff import UNTYPED, Document
from standoff.errors import ConfigError, DataError
from standoff.fingerprints import fingerprint, fingerprints

logger = logging.getLogger(__name__)

_FOLD = {
    "data": {"val": None, "test": None, "test_fraction": 0, "labels": None, "unlabelled": None},
    # A teacher may have seen the fold that is judged.
    "teacher": [],
    "rounds": 1,
    "checkpoint_every": 0,
    "rules": [],
    # DDP would start this whole command again in each of its processes.
    "trainer": {"logger": False, "devices": 1, "strategy": "auto"},
}


def judge_with_model(model: str | Path, documents: Sequence[Document]) -> list[Suspect]:
    """Judge those of the documents that the model has not seen."""
    saved = open_model(model)
    predictor = load_predictor(saved)
    seen, known = saved.seen_texts(), set(predictor.featurizer.labels)
    unseen = [document for document in documents if fingerprint(document.text) not in seen]
    if not unseen:
        raise DataError(
            f"{model} was trained on all of these documents, so it would agree with their errors. "
            "Judge them with --config NAME --folds 5 instead."
        )
    if len(unseen) < len(documents):
        logger.warning(
            "Not judged: %d document(s) that the model was trained on. --folds judges them all.",
            len(documents) - len(unseen),
        )
    if known != {UNTYPED}:
        # The model would call every such span an error, and drown the real ones.
        foreign = {span.label for document in unseen for span in document.spans} - known
        if foreign:
            logger.warning(
                "Not judged: labels that the model lacks: %s", ", ".join(sorted(foreign))
            )
            return [s for s in find_suspects(predictor, unseen) if not _touches(s, foreign)]
    return find_suspects(predictor, unseen)


def judge_by_folds(documents: Sequence[Document], folds: int, options: Options) -> list[Suspect]:
    """Train one model for each fold, on the other folds, and judge the fold with it."""
    texts = sorted(fingerprints(documents))
    if not 2 <= folds <= len(texts):
        raise ConfigError(
            f"--folds is {folds}. Give 2 to {len(texts)}, the number of distinct texts."
        )
    fold_of = {text: at % folds for at, text in enumerate(texts)}
    suspects = []
    for fold in range(folds):
        logger.info("Fold %d of %d", fold + 1, folds)
        inside = [d for d in documents if fold_of[fingerprint(d.text)] == fold]
        outside = [d for d in documents if fold_of[fingerprint(d.text)] != fold]
        with tempfile.TemporaryDirectory() as folder:
            run = fit(replace(options, values=_FOLD), Path(folder), documents={"train": outside})
            suspects += judge_with_model(run.model, inside)
    return suspects


def _touches(suspect: Suspect, labels: set[str]) -> bool:
    return any(
        span.label in labels and span.start < suspect.end and suspect.start < span.end
        for span in suspect.document.spans
    )
