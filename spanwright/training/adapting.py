"""Choosing, from the corpus, the settings that the user has left open."""

import logging
import math
import os
from collections.abc import Callable, Sequence, Set
from typing import Any

from postprocess.rules.parsing import needs_tuning, parse_rules
from spanwright.training.cluster import is_first_process
from spanwright.training.config_files import Config, flatten
from spanwright.training.options import AdaptOptions
from spanwright.training.resolving import Setup
from spanwright.training.schedule import Schedule
from standoff import Document
from standoff.language import other_language
from standoff.openness import exhaustive_part

logger = logging.getLogger(__name__)

# For a model whose threshold there is too little to tune on.
_USUAL_THRESHOLD = 0.5
# Where overlap is scored, a doubtful word is worth including.
_OVERLAP_THRESHOLD = 0.3
# Validating may add at most about this share to the time that a small corpus trains for.
_VALIDATION_SHARE = 0.15
# The backward pass makes training on a text about this many times the work of reading it.
_TRAINING_COST = 3

_LENGTH = {"trainer.max_epochs", "trainer.max_steps"}
# Whoever gives one of these counts on validation at the times that they have in mind.
_VALIDATION_TIMES = {
    "patience",
    "trainer.callbacks",
    "trainer.check_val_every_n_epoch",
    "trainer.val_check_interval",
}
_CHOSEN = (
    "data.val_fraction",
    "data.batch_size",
    "trainer.max_epochs",
    "trainer.check_val_every_n_epoch",
    "patience",
    "checkpoint_every",
    "threshold",
)


def adapt(setup: Setup, given: Set[str]) -> None:
    """Change the setup to suit its corpus, as far as its `adapt` section allows, and say why.

    Args:
        given: The options that the user has set, which stay as they are.
    """
    options, data = AdaptOptions(**setup.settings["adapt"]), setup.datamodule
    # A continued model has its encoder and its threshold, and many steps would undo its training.
    if options == AdaptOptions() or setup.model.settings.init_from or not data.is_available():
        return

    def choose(changes: dict[str, Any], reason: str) -> None:
        current = flatten(setup.settings)
        chosen = {n: v for n, v in changes.items() if n not in given and current.get(n) != v}
        if chosen and is_first_process():
            listed = (f"--{n} {'null' if v is None else v}" for n, v in chosen.items())
            logger.info("%s. Chosen: %s", reason, " ".join(listed))
        setup.change(chosen)

    multilingual = options.multilingual if "model.encoder" not in given else None
    if multilingual and (language := other_language(data.given()["train"])):
        reason = f"The training text is not all English (it reads as {language!r})"
        choose(_of_model(multilingual), reason)
    _hold_out(setup, given, options.least_val_spans, choose)
    _lengthen(setup, given, options, choose)
    _validate(setup, given, options.least_val_spans, choose)


def keep_choices(setup: Setup, given: Set[str], saved: Config) -> None:
    """Take a resumed run's choices from its config, where its own configs have covered them."""
    options = AdaptOptions(**setup.settings["adapt"])
    if options != AdaptOptions():
        names = {*_CHOSEN, *_of_model(options.multilingual), *_of_model(options.few_examples)}
        names -= given
        setup.change({name: value for name, value in flatten(saved).items() if name in names})


Choose = Callable[[dict[str, Any], str], None]


def _of_model(options: dict[str, Any] | None) -> dict[str, Any]:
    return {f"model.{name}": value for name, value in (options or {}).items()}


def _hold_out(setup: Setup, given: Set[str], least_spans: int, choose: Choose) -> None:
    """Train on the validation share if it would be too small to use, or too large to spare."""
    data = setup.datamodule
    if "val" in data.given() or _counts_on_validation(setup, given):
        return
    documents = data.given()["train"]
    spans = _deciding_spans(documents)
    if spans * data.val_fraction < least_spans:
        kind = "spans in fully read text" if any(d.is_partial for d in documents) else "spans"
        reason = f"With {spans:,} {kind}, a share held out for validation would decide by chance"
    elif not round(len(documents) * data.val_fraction):
        reason = f"Of {len(documents)} document(s), one is too much to hold out for validation"
    else:
        return
    choose({"data.val_fraction": 0.0}, f"{reason}, so it is trained on")


def _deciding_spans(documents: Sequence[Document]) -> int:
    """Count the spans around which a wrong prediction would show. Others only measure recall."""
    labels = sorted({span.label for document in documents for span in document.spans})
    return sum(len(exhaustive_part(document, labels).spans) for document in documents)


def _counts_on_validation(setup: Setup, given: Set[str]) -> bool:
    if given & _VALIDATION_TIMES or "WANDB_SWEEP_ID" in os.environ:
        return True
    if "threshold" in given and setup.settings["threshold"] is None:  # It is to be tuned.
        return True
    kind = setup.model.featurizer_class.kind
    labels = sorted({span.label for d in setup.datamodule.given()["train"] for span in d.spans})
    return needs_tuning(parse_rules(setup.settings["rules"], labels, kind))


def _lengthen(setup: Setup, given: Set[str], options: AdaptOptions, choose: Choose) -> None:
    if not (least_steps := options.least_steps) or given & _LENGTH:
        return
    data = setup.datamodule
    usual = Schedule(data.batch_size, setup.settings["trainer"]["max_epochs"])
    examples = data.count_examples(setup.model.settings, enough=least_steps * usual.batch_size)
    longer = usual.with_steps(least_steps, examples, keep_batch="data.batch_size" in given)
    if longer != usual:
        changes = {
            "data.batch_size": longer.batch_size,
            "trainer.max_epochs": longer.epochs,
            # Its first epochs are warm-up, and stopping before the rate has fallen costs F1.
            "patience": None,
            # A copy of the weights for every other epoch would fill the disk.
            "checkpoint_every": 0,
        }
        choose(changes, f"{examples:,} examples would make only {usual.steps(examples)} steps")
    if longer.epochs > usual.epochs:
        choose(_of_model(options.few_examples), "So few examples are soon learned by heart")


def _validate(setup: Setup, given: Set[str], least_spans: int, choose: Choose) -> None:
    """Let few validation spans decide nothing, and many not take longer than the training."""
    if not least_spans:
        return
    splits, epochs = setup.datamodule.splits(), setup.settings["trainer"]["max_epochs"] or 0
    spans = _deciding_spans(splits.val)
    changes: dict[str, Any] = {}
    may_validate_less = splits.val and epochs > 0 and not given & _VALIDATION_TIMES
    if spans < least_spans:
        if selection := setup.datamodule.learned(setup.model.settings).selection:
            changes["threshold"] = _OVERLAP_THRESHOLD if selection.unites else _USUAL_THRESHOLD
        if may_validate_less:
            changes["trainer.check_val_every_n_epoch"] = epochs
        few = f"The {spans} validation spans are too few" if splits.val else "Nothing is left"
        choose(changes, f"{few} to choose an epoch or a threshold by")
    elif may_validate_less and setup.settings["patience"] is None:
        train, val = (sum(len(d.text) for d in part) for part in (splits.train, splits.val))
        every = min(epochs, math.ceil(val / (train * _TRAINING_COST * _VALIDATION_SHARE)))
        reason = "Validating after each epoch would take much of the run's time"
        choose({"trainer.check_val_every_n_epoch": every}, reason)
