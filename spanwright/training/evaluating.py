"""`validate` and `test`: score a checkpoint, and write the results into its run."""

import json
import logging
from contextlib import ExitStack
from pathlib import Path
from typing import Any, Literal

from lightning_modules.base import SpanModule
from lightning_modules.checkpoint import SavedCheckpoint, read_checkpoint
from postprocess import check_min_score
from spanwright.model_card import add_test_scores
from spanwright.training.config_files import Config, differences, merge, read_config, stack
from spanwright.training.options import Session, model_class, split_arguments
from spanwright.training.run_folder import RunFolder
from spanwright.training.tracking import run_id, wandb_logger
from standoff import Document, formats
from standoff.errors import ConfigError
from standoff.files import write_text
from standoff.fingerprints import fingerprint

logger = logging.getLogger(__name__)

Command = Literal["validate", "test"]


def validate(arguments: list[str]) -> None:
    _evaluate("validate", "val", arguments)


def test(arguments: list[str]) -> None:
    _evaluate("test", "test", arguments)


def _evaluate(command: Command, split: Literal["val", "test"], arguments: list[str]) -> None:
    own, rest = split_arguments(command, arguments)
    if own.ckpt_path is None:
        if {"-h", "--help"} & set(rest):
            Session(command, read_config("tagger"), rest)
        raise ConfigError(
            f"`{command}` needs trained weights: --ckpt_path RUN/checkpoints/best.ckpt"
        )
    checkpoint = read_checkpoint(own.ckpt_path)
    session = _restore(command, checkpoint, [read_config(name) for name in own.config], rest)
    trainer, model, data = session.trainer, session.model, session.datamodule

    home = RunFolder.of_checkpoint(own.ckpt_path)
    documents, source = _documents(session, checkpoint, split, home)
    trained_on = checkpoint.blueprint.seen_texts
    if seen := sum(fingerprint(document.text) in trained_on for document in documents):
        logger.warning("The model was trained on %d of these %d documents.", seen, len(documents))
    data.encode(split, documents, model.featurizer)
    getattr(trainer, command)(model, datamodule=data, verbose=False)
    if not trainer.is_global_zero:
        return

    run = RunFolder(own.run_dir.absolute()) if own.run_dir else home
    origin = {
        "data": source,
        "documents": len(documents),
        "documents_trained_on": seen,
        "checkpoint": str(own.ckpt_path.absolute()),
        "epoch": checkpoint.run["epoch"],
    }
    _write_results(model, origin, run.set_aside(command))

    # Only the run's own test belongs beside its curves; any other would overwrite that figure.
    changed = model.min_score or differences(
        checkpoint.run["config"], session.settings, {"trainer", "wandb", "data.eval_batch_size"}
    )
    is_own_test = command == "test" and not changed and own.ckpt_path.absolute() == run.best
    if is_own_test:
        add_test_scores(run.model, model.evaluation.score.to_json(), data.paths["test"])
    _log(session, run, command, split, checkpoint.step, joins_run=is_own_test)


def _write_results(model: SpanModule, origin: dict[str, Any], folder: Path) -> None:
    evaluation = model.evaluation
    formats.write(evaluation.predicted, folder / "predictions.jsonl")
    record = {
        **origin,
        "rules": [rule.spec() for rule in model.rules],
        "min_score": model.min_score,
        "f1_by_rule": evaluation.by_rule,
        **evaluation.extras,
        **evaluation.score.to_json(),
    }
    write_text(folder / "metrics.json", json.dumps(record, indent=2) + "\n")
    print(evaluation.score.to_table())
    if evaluation.by_rule:
        print(f"\n{evaluation.rule_table()}")
    if "nesting_t" in evaluation.extras:
        print(f"The nesting rule's t, tuned on validation data: {evaluation.extras['nesting_t']}")
    if "threshold" in evaluation.extras:
        print(f"Threshold: {evaluation.extras['threshold']}")
    if "flattened_f1" in evaluation.extras:
        print(f"F1 against flattened gold: {100 * evaluation.extras['flattened_f1']:.2f}")
    logger.info("Wrote metrics.json and predictions.jsonl to %s", folder)


def _restore(
    command: Command, checkpoint: SavedCheckpoint, configs: list[Config], arguments: list[str]
) -> Session:
    """Make a session with the checkpoint's model and data, on this machine's devices."""
    if "config" not in checkpoint.run:
        raise ConfigError(
            "This checkpoint was not saved by `spanwright fit`, so it names no data. "
            "Use `spanwright predict` and `spanwright score` with it."
        )
    saved = checkpoint.run["config"]
    logged = {"logger": False} if saved["trainer"]["logger"] is False else {}
    config = stack(configs, {**saved, "trainer": logged})
    # Config files hold the settings that the run started from; the checkpoint has the final ones.
    free = model_class(saved).EVALUATION_SETTINGS
    fixed = {key: value for key, value in saved["model"].items() if key not in free}
    session = Session(command, merge(config, {"model": fixed}), arguments)
    if changed := differences({"model": fixed}, session.settings, ()):
        raise ConfigError(
            f"The checkpoint fixes the model's settings: {'; '.join(changed)}. "
            "Leave these options out, or train another model."
        )
    session.model.build(checkpoint.blueprint)
    session.model.load_state_dict(checkpoint.weights)
    session.model.min_score = check_min_score(session.settings["min_score"])
    if (threshold := session.settings["threshold"]) is not None:
        session.model.use_threshold(threshold)
    session.model.use_rules(session.settings["rules"], will_tune=command == "validate")
    return session


def _documents(
    session: Session, checkpoint: SavedCheckpoint, split: Literal["val", "test"], run: RunFolder
) -> tuple[list[Document], str]:
    """Return the documents to score, and where they are from."""
    data = session.datamodule
    if (given := data.read(split)) is not None:
        return given, str(data.paths[split])
    if run.held_out(split).exists():
        return formats.read(run.held_out(split)), str(run.held_out(split))
    share = data.test_fraction if split == "test" else data.val_fraction
    if checkpoint.run["config"]["data"][split] is not None or not share:
        raise ConfigError(f"This run held out no {split} data. Give some with --data.{split} PATH.")
    return getattr(data.splits(), split), f"held out of {data.paths['train']}"


def _log(
    session: Session,
    run: RunFolder,
    command: Command,
    split: str,
    step: int,
    *,
    joins_run: bool,
) -> None:
    name, evaluation = run.path.absolute().name, session.model.evaluation
    with ExitStack() as cleanup:
        loggers = list(session.trainer.loggers)
        if session.uses_wandb:
            tracking = wandb_logger(
                run.path,
                session.settings,
                name=name if joins_run else f"{name} ({command})",
                id=run_id(run.path) if joins_run else None,
                job_type="fit" if joins_run else command,
                log_config=not joins_run,
            )
            tracker = cleanup.enter_context(tracking)
            loggers.append(tracker)
            if evaluation.by_rule:
                rows = [[name, f1] for name, f1 in evaluation.by_rule.items()]
                tracker.log_table(f"{split}/rule_table", ["rules", "f1"], rows, step=step)
        for destination in loggers:
            destination.log_metrics(evaluation.figures(split), step)
            destination.save()
