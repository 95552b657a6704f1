"""Getting a module ready to train: from a pretrained encoder, a trained model or a checkpoint."""

import logging
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

import postprocess
from datamodules.base import SpanDataModule
from datamodules.context import learnable_context
from datamodules.splits import Splits
from lightning_modules.base import SpanModule
from lightning_modules.blueprint import Blueprint, with_threshold
from lightning_modules.model_folder import load_module
from lightning_modules.pretrained import Pretrained, load_pretrained
from standoff.errors import ConfigError, DataError, ModelError
from standoff.fingerprints import fingerprint, fingerprints

logger = logging.getLogger(__name__)


def prepare_training(
    module: SpanModule,
    data: SpanDataModule,
    rules: Sequence[postprocess.RuleSpec] = (),
    threshold: float | None = None,
) -> None:
    """Read and encode the data and load the encoder: all that bad input can stop."""
    splits = data.splits()
    if not any(document.spans for document in splits.train):
        raise DataError(
            f"{data.paths['train']}: every span is in the part that is held out. Annotate "
            "more documents, or try another --data.split_seed."
        )
    labels, learned = module.learn(splits.train)
    parsed = module.parse_rules(rules, labels)
    check_tuning(splits, learned, parsed, threshold)
    texts = sorted(fingerprints(splits.train))
    missing: frozenset[str] = frozenset()
    if not module.is_built:
        gazetteer = module.needs_gazetteer or postprocess.needs_gazetteer(parsed)
        learned["context"] = learnable_context(
            module.hparams["context"],
            splits.train,
            line_breaks_end_sentences=module.hparams["line_breaks_end_sentences"],
        )
        source = _load_source(module, splits)
        start = _starting_point(module, source)
        blueprint = Blueprint(
            model_class=type(module).__name__,
            settings=dict(module.hparams),
            labels=labels,
            learned=learned,
            rules=[rule.spec() for rule in parsed],
            knowledge=postprocess.learn(splits.train, gazetteer=gazetteer),
            training_texts=texts,
            inherited_texts=sorted(source.blueprint.seen_texts) if source else [],
            encoder=start.files,
        )
        module.build(blueprint, start.transformer)
        missing = start.missing
        if source and type(source) is type(module):
            _continue_from(source, module)
    elif (labels, texts) != (module.blueprint.labels, module.blueprint.training_texts):
        raise DataError(
            f"{data.paths['train']}: the training texts or labels are not those that the "
            "checkpoint was trained on. Restore them, or start a new run."
        )
    if threshold is not None:
        module.use_threshold(threshold)
        module.tunes_threshold = False
    _ready_encoder(module, missing)
    data.encode("train", splits.train, module.featurizer)
    data.encode("val", splits.val, module.featurizer)


def check_tuning(
    splits: Splits,
    learned: Mapping[str, Any],
    rules: Sequence[postprocess.Rule],
    threshold: float | None,
) -> None:
    """Refuse a threshold that cannot be used, and a value to tune with no validation data."""
    if threshold is not None:
        with_threshold(learned, threshold)
    if splits.val:
        return
    if "selection" in learned and threshold is None:
        raise ConfigError(
            "With --data.val_fraction 0 there is nothing to tune the threshold on. Give the one "
            "that `validate` prints for a run with validation data, as in --threshold 0.3."
        )
    if postprocess.needs_tuning(rules):
        raise ConfigError(
            "With --data.val_fraction 0 there is nothing to tune the nesting rule's t on. Give it "
            "the number that `validate` prints for a run with validation data."
        )


def inherited_options(kind: type[SpanModule], source_class: str) -> tuple[str, ...]:
    """The options that a module must share with a model of the named class to start from it."""
    return kind.ARCHITECTURE if source_class == kind.__name__ else ("encoder", "use_decoder")


def inherited_settings(kind: type[SpanModule], source: Blueprint) -> dict[str, Any]:
    return {name: source.settings[name] for name in inherited_options(kind, source.model_class)}


def _load_source(module: SpanModule, splits: Splits) -> SpanModule | None:
    """Load `init_from`, unless it has seen what this run holds out."""
    if (path := module.hparams["init_from"]) is None:
        return None
    source = load_module(Path(path))
    if source.encoder.is_exported:
        raise ModelError(f"{path} is an export. Start from the model that it was made from.")
    if type(source) is not type(module) and source.KIND == "classifier":
        raise ModelError(
            "--model.init_from takes a tagger, a finder or a model of the kind being trained, but "
            f"{path} is a {type(source).__name__}."
        )
    for name, value in inherited_settings(type(module), source.blueprint).items():
        if name != "encoder" and module.hparams[name] != value:
            raise ConfigError(f"{path} has {name}={value!r}. Give the new model the same.")
    seen = source.blueprint.seen_texts
    for name, documents in (("validation", splits.val), ("test", splits.test)):
        if leaked := [document.id for document in documents if fingerprint(document.text) in seen]:
            raise ModelError(
                f"{path} was trained on {len(leaked)} of this run's {name} documents, such as "
                f"{leaked[0]!r}, which would inflate the scores. Use the --data.split_seed and "
                "fractions that it was trained with, or give --data.val and --data.test "
                "documents that it has not seen."
            )
    return source


def _starting_point(module: SpanModule, source: SpanModule | None) -> Pretrained:
    if source is None:
        return load_pretrained(module.hparams["encoder"])
    # A model of the same kind is built afresh and then filled in, as a saved one is.
    transformer = None if type(source) is type(module) else source.encoder.transformer
    return Pretrained(transformer, source.blueprint.encoder, frozenset())


def _continue_from(source: SpanModule, module: SpanModule) -> None:
    """Copy every weight, bar those of labels that only one of the two has."""
    module.encoder.load_state_dict(source.encoder.state_dict())
    ours = module.head.state_dict()
    our_axes, their_axes = module.label_axes(), source.label_axes()
    for name, theirs in source.head.state_dict().items():
        if name not in our_axes:
            ours[name].copy_(theirs)
            continue
        our_index, their_index = [], []
        for axis, names in enumerate(our_axes[name]):
            places = {key: at for at, key in enumerate(their_axes[name][axis])}
            shared = [(at, places[key]) for at, key in enumerate(names) if key in places]
            our_index.append([at for at, _ in shared])
            their_index.append([at for _, at in shared])
        ours[name][np.ix_(*our_index)] = theirs[np.ix_(*their_index)]

    new, old = set(module.blueprint.labels), set(source.blueprint.labels)
    for fate, labels in (("start afresh", new - old), ("are not in the data and go", old - new)):
        if labels:
            logger.warning("These labels %s: %s", fate, ", ".join(sorted(labels)))


def _ready_encoder(module: SpanModule, missing: frozenset[str]) -> None:
    module.encoder.check_layer(module.layer)
    unused = module.encoder.unused_parameters()
    for name, parameter in module.encoder.transformer.named_parameters():
        if name in unused:
            # DDP would wait for their gradients.
            parameter.requires_grad_(False)
        elif name in missing:
            raise ModelError(
                f"The encoder {module.hparams['encoder']} has no weights for {name}. "
                "Its config and its weights belong to different models; save it again."
            )
    if module.hparams["frozen_layers"]:
        module.encoder.freeze(module.hparams["frozen_layers"])
    if module.hparams["gradient_checkpointing"]:
        module.encoder.checkpoint_layers()
    # transformers hands models over with dropout off, and Lightning leaves them so.
    module.train()
