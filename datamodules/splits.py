"""Which documents are trained on, and which are held out."""

import hashlib
import json
import logging
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from standoff import Document
from standoff.errors import DataError
from standoff.fingerprints import fingerprint, fingerprints

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Splits:
    train: list[Document]
    val: list[Document]
    test: list[Document]

    def hashes(self) -> dict[str, str]:
        return {name: data_hash(documents) for name, documents in vars(self).items()}


def make_splits(
    train: Sequence[Document],
    val: Sequence[Document] | None,
    test: Sequence[Document] | None,
    *,
    val_fraction: float,
    test_fraction: float,
    seed: int,
) -> Splits:
    """Hold out of `train` whichever part is None, and drop texts that another part also has.

    Distinct texts are ranked by a seeded hash. Validation takes the front of the ranking and
    test the back, so neither depends on the other, on labels or on the order of the file.
    """
    texts = fingerprints(train)
    ranked = sorted(texts, key=lambda text: hashlib.sha256(f"{seed} {text}".encode()).digest())
    val_size = _share(len(ranked), val_fraction) if val is None else 0
    test_size = _share(len(ranked), test_fraction) if test is None else 0
    if val_size + test_size >= len(ranked):
        raise DataError(
            f"The training data has {len(ranked)} distinct document(s), too few to hold any out. "
            "Divide it into more documents, or give --data.val and --data.test. To train on it "
            "all, give --data.val_fraction 0 --data.test_fraction 0."
        )
    held_for_val, held_for_test = set(ranked[:val_size]), set(ranked[len(ranked) - test_size :])
    given = fingerprints([*(val or ()), *(test or ())])

    splits = Splits([], without_test_texts(val or (), test or ()), list(test or ()))
    dropped = []
    for document in train:
        text = fingerprint(document.text)
        if text in given:
            dropped.append(document.id)
        elif text in held_for_val:
            splits.val.append(document)
        elif text in held_for_test:
            splits.test.append(document)
        else:
            splits.train.append(document)
    if dropped:
        logger.warning(
            "Dropped %d training document(s) whose text also occurs in validation or test: %s%s",
            len(dropped),
            ", ".join(dropped[:5]),
            ", ..." * (len(dropped) > 5),
        )
    validates = val is not None or val_fraction > 0
    if not splits.train or (validates and not splits.val):
        raise DataError(
            f"Nothing is left to {'validate' if splits.train else 'train'} on: those texts also "
            "occur in --data.val or --data.test. Give separate data, or set these options to "
            "null to hold a part of the training data out."
        )
    return splits


def without_test_texts(val: Sequence[Document], test: Sequence[Document]) -> list[Document]:
    """Drop the validation documents that are in the test data, so that nothing is tuned on it."""
    tested = fingerprints(test)
    kept = [document for document in val if fingerprint(document.text) not in tested]
    if val and not kept:
        raise DataError(
            "Every text of --data.val is also in --data.test, so the model would be tuned on its "
            "test data. Give separate data, or --data.val null to hold out some training data."
        )
    if dropped := len(val) - len(kept):
        logger.warning("Dropped %d validation document(s) whose text is in the test data.", dropped)
    return kept


def data_hash(documents: Iterable[Document]) -> str:
    """SHA-256 of documents as they were read, so neither their path nor their format matters."""
    digest = hashlib.sha256()
    for document in documents:
        spans = [(span.start, span.end, span.label) for span in document.spans]
        fields: list[object] = [document.id, document.text, spans]
        fields += [document.words, document.sentences]
        if document.unannotated:
            fields.append(document.unannotated)
        if document.annotated_labels is not None or document.rejected:
            labels = document.annotated_labels and sorted(document.annotated_labels)
            rejected = [(span.start, span.end, span.label) for span in document.rejected]
            fields.append({"annotated_labels": labels, "rejected": rejected})
        digest.update(json.dumps(fields).encode())
    return digest.hexdigest()


def _share(total: int, fraction: float) -> int:
    return max(1, round(total * fraction)) if fraction else 0
