"""What `fit` writes into a run's folder before training, and after it."""

import logging
from collections.abc import Mapping, Set
from pathlib import Path

import torch
import yaml
from pytorch_lightning import Trainer
from safetensors import SafetensorError

from datamodules.reading import Split, each_path
from lightning_modules.loading import load_module, save_module
from lightning_modules.saving.checkpoint import read_checkpoint
from lightning_modules.saving.description import without_folders
from lightning_modules.saving.model_folder import CARD
from lightning_modules.saving.run_folder import RunFolder
from lightning_modules.saving.saved_model import open_model
from postprocess.rules.terms import without_files
from spanwright.locations import portable_name
from spanwright.model_card import make_card, update_card
from spanwright.training import provenance
from spanwright.training.config_files import Config, merge, read_config
from spanwright.training.options import DATA_PATHS, change_paths
from spanwright.training.resolving import Setup
from standoff import Document, formats
from standoff.errors import ConfigError, ModelError
from standoff.files import write_text
from standoff.fingerprints import fingerprints

logger = logging.getLogger(__name__)


def record_start(
    run: RunFolder,
    setup: Setup,
    trainer: Trainer,
    provided: Mapping[Split, list[Document]],
    taught: Set[str] = frozenset(),
) -> None:
    """Write the config, the provenance, and the documents that have no file of their own.

    Args:
        taught: Fingerprints of the texts that the model's teachers were trained on.
    """
    data, splits = setup.settings["data"], setup.datamodule.splits()
    own: dict[str, list[Document]] = dict(provided.items())
    if isinstance(pool := setup.datamodule.unlabelled, list):
        own["unlabelled"] = [Document(d.id, d.text, (), d.words, d.sentences) for d in pool]
    data |= {name: str(run.given(name).absolute()) for name in own}
    # First, since this is what makes the folder a run that can be resumed.
    write_text(run.config, to_yaml(setup.settings))
    for name, documents in own.items():
        formats.write(documents, run.given(name))
    for split, documents in (("val", splits.val), ("test", splits.test)):
        if documents and data[split] is None:
            formats.write(documents, run.split(split))
    if not run.seen_texts.exists():
        seen = fingerprints(splits.train) | taught
        # A checkpoint of format 1 has them itself.
        if earlier := run.last if run.last.exists() else setup.model.settings.init_from:
            seen |= open_model(earlier).seen_texts()
        write_text(run.seen_texts, "".join(f"{text}\n" for text in sorted(seen)))
    provenance.record_start(run.provenance, splits.hashes(), trainer)

    logger.info(
        "Run %s: %d training, %d validation and %d test documents.",
        run.path,
        *map(len, (splits.train, splits.val, splits.test)),
    )
    if not splits.val:
        logger.info("With nothing to validate on, the last epoch counts as the best.")
    elif not any(document.spans for document in splits.val):
        logger.warning("The validation documents have no spans, so they cannot pick a best epoch.")


def read_run_config(run: RunFolder) -> Config:
    """Read a run's settings. Documents that are kept in its folder have moved with it."""
    config = read_config(str(run.config))
    for split in ("train", "val", "test", "unlabelled"):
        is_gone = not all(Path(path).exists() for path in each_path(config["data"].get(split)))
        if is_gone and run.given(split).exists():
            config["data"][split] = str(run.given(split).absolute())
    return config


def write_model(run: RunFolder, setup: Setup) -> None:
    """Write the best weights into the model folder, keeping the user's files and edits there."""
    if not run.best.exists():
        raise ConfigError(
            "No step was taken, so there is no model. Raise --trainer.max_epochs or "
            "--trainer.max_steps."
        )
    module, best = load_module(open_model(run.best)), read_checkpoint(run.best).record
    assert best, "`fit` saved this checkpoint"
    if best.score and not best.f1:
        logger.warning("Validation F1 stayed at 0. %s", _why_nothing_is_right(setup))
    if holds_weights(run.model, module.state_dict()):
        return
    if (run.model / CARD).is_file():
        card = update_card((run.model / CARD).read_text(encoding="utf-8"), best)
    else:
        texts = len(fingerprints(setup.datamodule.splits().train))
        card = make_card(module.description, best, texts)
    try:
        save_module(module, run.model, {CARD: card})
    except (OSError, SafetensorError) as error:
        raise ModelError(
            f"{run.model} cannot be written: {error}. The checkpoints are whole, so mend that and "
            "continue with --resume."
        ) from error


def portable_config(settings: Config) -> Config:
    """The settings as checkpoints hold them: with no absolute path, and no W&B account."""
    data = settings["data"]
    paths = {name: change_paths(data[name], portable_name) for name in DATA_PATHS if data[name]}
    shared = {name: value for name, value in settings.items() if name != "wandb"}
    # These hold labels, which may look like paths, as /person/artist does.
    labels = {"rules": without_files(settings["rules"]), "data": {"tag_names": data["tag_names"]}}
    return merge(merge(without_folders(shared), labels), {"data": paths})


def to_yaml(settings: Config) -> str:
    return yaml.safe_dump(settings, sort_keys=False, allow_unicode=True)


def holds_weights(folder: Path, weights: Mapping[str, torch.Tensor]) -> bool:
    """Whether a model folder has these weights. A resumed run's best can be newer than it."""
    try:
        saved = open_model(folder.absolute()).weights()
    except ModelError:
        return False
    return all(name in weights and torch.equal(weights[name], saved[name]) for name in saved)


def _why_nothing_is_right(setup: Setup) -> str:
    splits = setup.datamodule.splits()
    trained, validated = (
        sorted({span.label for document in part for span in document.spans})
        for part in (splits.train, splits.val)
    )
    if not validated:
        return "The validation documents have no spans."
    if set(trained).isdisjoint(validated):
        return (
            f"The validation data's labels ({', '.join(validated[:5])}) are not those of the "
            f"training data ({', '.join(trained[:5])}). Spell them alike."
        )
    return (
        "The model found no span rightly, most likely for too few steps. Raise "
        "--trainer.max_epochs or --model.learning_rate, or annotate more documents."
    )
