"""Which documents are trained on, and which are held out."""

import hashlib
import logging
from collections.abc import Sequence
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
            "Divide it into more documents, or give --data.val and --data.test."
        )
    held_for_val, held_for_test = set(ranked[:val_size]), set(ranked[len(ranked) - test_size :])
    given = fingerprints([*(val or ()), *(test or ())])

    splits = Splits([], list(val or ()), list(test or ()))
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


def _share(total: int, fraction: float) -> int:
    return max(1, round(total * fraction)) if fraction else 0
