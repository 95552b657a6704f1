"""Finding, for each document, a model that did not train on it."""

import logging
import sys
import tempfile
from collections.abc import Sequence
from contextlib import redirect_stdout
from dataclasses import replace
from pathlib import Path

import spanwright
from spanwright import training
from spanwright.audit.disagreements import find_suspects
from spanwright.audit.suspects import Suspect
from standoff import Document, formats
from standoff.errors import ConfigError, DataError
from standoff.fingerprints import fingerprint, fingerprints

logger = logging.getLogger(__name__)


def judge_with_model(model: str | Path, documents: Sequence[Document]) -> list[Suspect]:
    """Judge those of the documents that the model has not seen."""
    module = spanwright.load(model).stages[0].members[0]
    seen, known = module.blueprint.seen_texts, set(module.blueprint.labels)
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
    if module.hparams.get("typed", True):
        # The model would call every such span an error, and drown the real ones.
        foreign = {span.label for document in unseen for span in document.spans} - known
        if foreign:
            logger.warning(
                "Not judged: labels that the model lacks: %s", ", ".join(sorted(foreign))
            )
            return [s for s in find_suspects(module, unseen) if not _touches(s, foreign)]
    return find_suspects(module, unseen)


def judge_by_folds(
    documents: Sequence[Document], folds: int, fit_options: Sequence[str]
) -> list[Suspect]:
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
        with tempfile.TemporaryDirectory() as folder, redirect_stdout(sys.stderr):
            train, run = Path(folder, "train.jsonl"), Path(folder, "run")
            formats.write((replace(d, id=str(at), extra={}) for at, d in enumerate(outside)), train)
            own = {
                "run_dir": run,
                "data.train": train,
                "data.format": "jsonl",
                "data.encoding": "utf-8",
                "data.val": "null",
                "data.test": "null",
                "data.test_fraction": 0,
                "checkpoint_every": 0,
                "rules": "[]",
                "trainer.logger": "false",
                # DDP would start this whole command again in each of its processes.
                "trainer.devices": 1,
                "trainer.strategy": "auto",
            }
            training.fit([*fit_options, *(f"--{name}={value}" for name, value in own.items())])
            suspects += judge_with_model(run, inside)
    return suspects


def _touches(suspect: Suspect, labels: set[str]) -> bool:
    return any(
        span.label in labels and span.start < suspect.end and suspect.start < span.end
        for span in suspect.document.spans
    )
