"""Starting from the encoder of a trained tagger."""

import logging
from pathlib import Path

from datamodules.splits import Splits
from lightning_modules.model_folder import load_module
from lightning_modules.pretrained import Pretrained
from lightning_modules.tagger import SequenceTagger
from standoff.errors import ModelError
from standoff.fingerprints import fingerprint

logger = logging.getLogger(__name__)


def encoder_of_tagger(path: Path, splits: Splits) -> Pretrained:
    """Take a tagger's encoder, unless it has seen what this run holds out."""
    tagger = load_module(path)
    if not isinstance(tagger, SequenceTagger):
        raise ModelError(f"--model.init_from takes a tagger, but {path} is not one.")
    source = tagger.blueprint
    seen = source.seen_texts
    for name, documents in (("validation", splits.val), ("test", splits.test)):
        if leaked := [document.id for document in documents if fingerprint(document.text) in seen]:
            raise ModelError(
                f"{path} was trained on {len(leaked)} of this run's {name} documents, such as "
                f"{leaked[0]!r}, which would inflate the scores. Train it with this run's "
                "--data.split_seed and fractions, or leave --model.init_from out."
            )
    settings = {name: source.settings[name] for name in ("encoder", "use_decoder")}
    logger.info("Starting from the encoder of %s (%s).", path, settings["encoder"])
    return Pretrained(
        tagger.encoder.transformer, source.encoder, frozenset(), settings, sorted(seen)
    )
