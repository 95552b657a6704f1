"""Where training starts: a pretrained encoder or a trained model, and what the data teaches."""

import logging
from collections.abc import Callable, Container, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
from torch import nn

from datamodules.base import SpanDataModule
from datamodules.encoding.case import mixes_cases
from datamodules.encoding.sentences import SentenceSettings
from datamodules.encoding.spacing import learn_spacing
from datamodules.encoding.subwords import Subwords
from datamodules.encoding.unknown import unknown_words
from datamodules.settings import Settings
from datamodules.spec import Learned, ModelSpec
from datamodules.splits import Splits
from lightning_modules.case_types import with_case_types
from lightning_modules.input_format import describe_input
from lightning_modules.layers.encoder import Encoder
from lightning_modules.pretrained import load_pretrained
from lightning_modules.saving.saved_model import SavedModel, open_model
from postprocess import Finisher, ModelKind, RuleSpec
from postprocess.rules.knowledge import learn_knowledge
from postprocess.rules.parsing import needs_gazetteer, needs_tuning, term_rules
from standoff.errors import ConfigError, ModelError
from standoff.fingerprints import fingerprint

logger = logging.getLogger(__name__)

# Emoji and rare symbols make up less than this, even in tweets.
_MOST_UNKNOWN_WORDS = 0.03

LabelAxes = Mapping[str, Mapping[int, Sequence[str]]]
"""For each weight and each axis of it that depends on the labels, the names of its last entries."""


@dataclass(frozen=True)
class StartingPoint:
    """A new model's spec, and where its weights come from.

    Attributes:
        transformer: The pretrained encoder, unless there is a `source`.
        missing: The parameters that its files lack.
        source: The trained model of `init_from`.
        continues: Whether that model gives all of its weights, and not only its encoder's.
    """

    spec: ModelSpec[Any, Any]
    transformer: Any = None
    missing: frozenset[str] = frozenset()
    source: SavedModel | None = None
    continues: bool = False

    def copy_weights(self, module: nn.Module, label_axes: Callable[[Any], LabelAxes]) -> None:
        """Copy the source's weights, bar those of labels that only one of the two models has."""
        if self.source is None:
            return
        ours, source = module.state_dict(), self.source.description
        our_axes: LabelAxes = {}
        their_axes: LabelAxes = {}
        if self.continues:
            featurizers = (source.featurizer_class(spec) for spec in (self.spec, source.spec))
            our_axes, their_axes = map(label_axes, featurizers)
        left_out = []
        for name, theirs in self.source.weights().items():
            if not (self.continues or name.startswith("encoder.")):
                continue
            if name in ours and name in our_axes:
                shared = [
                    _shared_entries(size, *(a[name].get(axis, ()) for a in (our_axes, their_axes)))
                    for axis, size in enumerate(ours[name].shape)
                ]
                here, there = (np.ix_(*side) for side in zip(*shared, strict=True))
                ours[name][here] = theirs[there]
            elif name in ours and ours[name].shape == theirs.shape:
                ours[name].copy_(theirs)
            else:
                left_out.append(name)
        if left_out:
            logger.warning(
                "These weights of the %s in %s have no place in this model: %s",
                *(source.model_class, self.source.path, ", ".join(left_out)),
            )


def starting_point(
    settings: Settings,
    given: Container[str],
    data: SpanDataModule[Any, Any],
    rules: Sequence[RuleSpec],
    threshold: float | None,
) -> StartingPoint:
    """Learn from the data and load the encoder: all that bad input can stop.

    Args:
        given: The names of the settings that the user has set.
    """
    source, earlier = None, None
    if settings.init_from:
        source = open_model(settings.init_from)
        theirs = source.description
        continues = theirs.featurizer_class is data.featurizer_class
        check_source(settings.init_from, theirs.featurizer_class.kind, continues)
        _check_is_usable(source, data)
        taken = settings.inherited(
            asdict(theirs.spec.settings), is_same_task=continues, given=given
        )
        settings, earlier = replace(settings, **taken), theirs.spec if continues else None

    learned, finisher = learn(settings, data, rules, threshold, earlier)
    gazetteer = data.needs_gazetteer(settings) or needs_gazetteer(finisher.rules)
    knowledge = learn_knowledge(
        data.splits().train, gazetteer=gazetteer, earlier=earlier.knowledge if earlier else None
    )
    knowledge = replace(knowledge, terms=finisher.knowledge.terms)
    transformer, missing = None, frozenset[str]()
    if source:
        files = source.description.spec.encoder
    else:
        pretrained = load_pretrained(settings.encoder)
        marks_case = isinstance(settings, SentenceSettings) and settings.mark_case
        if marks_case and not settings.lowercase and mixes_cases(data.splits().train):
            pretrained = with_case_types(pretrained)
        transformer, files, missing = pretrained.transformer, pretrained.files, pretrained.missing
    spacing = earlier.input_format.spacing if earlier else learn_spacing(data.splits().train)
    encoder = describe_input(
        files, max_length=settings.max_length, use_decoder=settings.use_decoder, spacing=spacing
    )
    spec = ModelSpec(settings, learned, [], knowledge, *encoder)
    spec = spec.finished_by(replace(finisher, knowledge=knowledge))
    return StartingPoint(spec, transformer, missing, source, earlier is not None)


def learn(
    settings: Settings,
    data: SpanDataModule[Any, Any],
    rules: Sequence[RuleSpec],
    threshold: float | None,
    earlier: ModelSpec[Any, Any] | None = None,
) -> tuple[Learned, Finisher]:
    """Learn the labels, and check that the rules and the threshold suit them and the data."""
    learned: Learned = data.learn(settings, earlier) if earlier else data.learned(settings)
    finisher = Finisher(data.featurizer_class.kind, learned.labels, learned.selection)
    finisher = finisher.with_options(threshold=threshold, rules=rules)
    for rule in term_rules(finisher.rules):
        if earlier and not rule.file:
            finisher = replace(finisher, knowledge=earlier.knowledge)
        rule.check(finisher.knowledge)
    if earlier:
        _report_labels(set(learned.labels), set(earlier.learned.labels))
    before = earlier.learned.selection if earlier else None
    if before and learned.selection and before.unites == learned.selection.unites:
        learned = replace(learned, expected_threshold=before.threshold)
    if data.splits().val:
        return learned, finisher
    if learned.selection and threshold is None and not learned.expected_threshold:
        raise ConfigError(
            "With --data.val_fraction 0 there is nothing to tune the threshold on. Give the one "
            "that `validate` prints for a run with validation data, as in --threshold 0.3."
        )
    if needs_tuning(finisher.rules):
        raise ConfigError(
            "With --data.val_fraction 0 there is nothing to tune the nesting rule's t on. Give it "
            "the number that `validate` prints for a run with validation data."
        )
    return learned, finisher


def report_unknown_words(
    subwords: Subwords, settings: Settings, data: SpanDataModule[Any, Any]
) -> None:
    """Warn if the encoder's vocabulary does not cover the training text."""
    share, words = unknown_words(subwords, data.splits().train)
    if share > _MOST_UNKNOWN_WORDS:
        logger.warning(
            "The encoder %s cannot read %.0f%% of the training words, such as %s: all of them look "
            "alike to it. Give --model.encoder one that knows their language, such as "
            "FacebookAI/xlm-roberta-base.",
            *(settings.encoder, 100 * share, ", ".join(map(repr, words[:3]))),
        )


def check_labels(spec: ModelSpec[Any, Any], data: SpanDataModule[Any, Any]) -> None:
    """Refuse to train a model that is already built on labels that it has no weights for."""
    if new := set(data.learn(spec.settings, spec).labels) - set(spec.learned.labels):
        raise ModelError(
            f"The data has labels that this model lacks: {', '.join(sorted(new))}. Save the "
            "model, and give it to a new one as init_from."
        )


def check_source(name: str, kind: ModelKind, is_same_task: bool) -> None:
    """Refuse a classifier as the start of another task, since its encoder may have markers."""
    if not is_same_task and not kind.finds_spans:
        raise ModelError(
            "--model.init_from takes a tagger, a finder or a model of the kind being trained, but "
            f"{name} is a {kind.name}."
        )


def ready_encoder(encoder: Encoder, settings: Settings, missing: frozenset[str]) -> None:
    """Freeze what is unused or is not to be trained, and refuse an encoder that lacks weights."""
    encoder.check_layer()
    unused = encoder.unused_parameters()
    for name, parameter in encoder.transformer.named_parameters():
        if name in unused:
            # DDP would wait for their gradients.
            parameter.requires_grad_(False)
        elif name in missing:
            raise ModelError(
                f"The encoder {settings.encoder} has no weights for {name}. "
                "Its config and its weights belong to different models; save it again."
            )
    if settings.frozen_layers:
        encoder.freeze(settings.frozen_layers)
    if settings.gradient_checkpointing:
        encoder.checkpoint_layers()


def _check_is_usable(source: SavedModel, data: SpanDataModule[Any, Any]) -> None:
    """Refuse an export, and a model that has seen what this run holds out."""
    if source.is_export:
        raise ModelError(f"{source.path} is an export. Start from the model that it was made from.")
    refuse_leak(source, data.splits())


def refuse_leak(source: SavedModel, splits: Splits) -> set[str]:
    """Refuse a model that has seen a held-out text. Return the fingerprints of its texts."""
    seen = source.seen_texts()
    for name, documents in (("validation", splits.val), ("test", splits.test)):
        if leaked := [document.id for document in documents if fingerprint(document.text) in seen]:
            raise ModelError(
                f"{source.path} was trained on {len(leaked)} of this run's {name} documents, such "
                f"as {leaked[0]!r}, which would inflate the scores. Use the --data.split_seed and "
                "fractions that it was trained with, or give --data.val and --data.test "
                "documents that it has not seen."
            )
    return seen


def _report_labels(new: set[str], old: set[str]) -> None:
    for fate, labels in (("start afresh", new - old), ("are not in the data and go", old - new)):
        if labels:
            logger.warning("These labels %s: %s", fate, ", ".join(sorted(labels)))


def _shared_entries(
    size: int, ours: Sequence[str], theirs: Sequence[str]
) -> tuple[list[int], list[int]]:
    """Index the entries that two models share, on an axis that ends in those with these names."""
    unnamed, names = range(size - len(ours)), [name for name in ours if name in theirs]
    here, there = (
        [*unnamed, *(len(unnamed) + own.index(n) for n in names)] for own in (ours, theirs)
    )
    return here, there
