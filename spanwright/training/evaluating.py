"""`validate` and `test`: score a checkpoint, and write the results into its run."""

import json
import logging
import os
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

from datamodules.settings import Role
from datamodules.splits import data_hash
from lightning_modules.base import SpanModule
from lightning_modules.evaluation import Evaluation
from lightning_modules.loading import Uninitialised
from lightning_modules.saving.checkpoint import RunRecord, read_checkpoint
from lightning_modules.saving.description import without_folders
from lightning_modules.saving.run_folder import RunFolder
from lightning_modules.saving.saved_model import SavedModel, open_model
from lightning_modules.training.stopping import Stopping
from postprocess import Finisher
from spanwright.download import download_hint
from spanwright.locations import find_data
from spanwright.model_card import add_test_scores
from spanwright.selftraining.pool import KnownText
from spanwright.training import provenance
from spanwright.training.cluster import ending_together, is_first_process
from spanwright.training.config_files import Config, differences, merge
from spanwright.training.options import DATA_PATHS, Options
from spanwright.training.raw_text import score_as_raw_text
from spanwright.training.resolving import Setup
from spanwright.training.run_files import holds_weights, read_run_config
from spanwright.training.tracking import run_id, wandb_logger
from spanwright.training.trainer import make_trainer, quiet_libraries, refusing_options, uses_wandb
from standoff import Document, formats
from standoff.errors import ConfigError
from standoff.files import write_text
from standoff.fingerprints import fingerprint
from standoff.scoring import explain

logger = logging.getLogger(__name__)

Command = Literal["validate", "test"]
Split = Literal["val", "test"]


@quiet_libraries()
def evaluate(
    command: Command,
    checkpoint: Path,
    options: Options,
    run_dir: Path | None = None,
    documents: list[Document] | None = None,
) -> Evaluation:
    """Score the checkpoint on the run's validation or test data, or on the data that is given.

    Args:
        run_dir: Where the results go; by default the checkpoint's run, or else its folder.
    """
    split: Split = "test" if command == "test" else "val"
    content, home = read_checkpoint(checkpoint), RunFolder.containing(checkpoint)
    if (record := content.record) is None:
        raise ConfigError(
            "This checkpoint was not saved by `spanwright fit`, so it names no data. "
            "Use `spanwright predict` and `spanwright score` with it."
        )
    saved, base = open_model(checkpoint), _base_config(record, home)
    setup = _restore(command, saved, base, options)
    model, data = setup.model, setup.datamodule
    trainer = make_trainer(setup.trainer_options)
    trainer.callbacks.append(Stopping())  # type: ignore[attr-defined]
    if not getattr(trainer, f"limit_{split}_batches"):
        raise ConfigError(f"--trainer.limit_{split}_batches 0 leaves nothing to score.")
    if split == "val" and data.paths["val"] and not all(map(os.path.exists, data.paths["test"])):
        data.provide("test", [])  # It is read only to leave its texts out.

    source = "documents given from Python"
    if documents is None:
        documents, source = _documents(setup, base, record, split, home)
    else:
        documents = data.relabelled(documents)
    data.provide(split, documents)
    documents, trained_on = data.documents(split), saved.seen_texts()
    if seen := sum(fingerprint(document.text) in trained_on for document in documents):
        logger.warning("The model was trained on %d of these %d documents.", seen, len(documents))
    if home and home.silver.exists():
        _warn_of_silver_text(home, documents, model.featurizer)
    with ending_together(trainer), refusing_options():
        getattr(trainer, command)(model, datamodule=data, verbose=False)
    evaluation = model.evaluation
    if not is_first_process():
        return evaluation

    if command == "test" and evaluation.is_whole and model.settings.report_raw_text:
        model.to(trainer.strategy.root_device).eval()  # The trainer leaves it on the CPU.
        if raw := score_as_raw_text(model, documents, data.eval_batch_size):
            model.evaluation = evaluation = replace(
                evaluation,
                score=replace(evaluation.score, raw_text=raw),
                extras={**evaluation.extras, "raw_text_f1": raw.f1},
            )
    explain(list(zip(documents, evaluation.predicted, strict=True)), evaluation.score)
    run = RunFolder(run_dir.absolute()) if run_dir else home or RunFolder(checkpoint.parent)
    origin = {
        "data": source,
        "documents": len(documents),
        "documents_trained_on": seen,
        "checkpoint": str(checkpoint.absolute()),
        "epoch": record.epoch,
    }
    logger.info("Scored the weights of %s, from epoch %d.", checkpoint, record.epoch)
    with run.new_results(command) as folder:
        _write_results(model, origin, folder)

    # Only the run's own test belongs beside its curves; any other would overwrite that figure.
    free = {"trainer", "wandb", "data.eval_batch_size", *(f"data.{name}" for name in DATA_PATHS)}
    # A checkpoint has only a model's name, which resolves to any folder here that is called so.
    changed = differences(without_folders(base), without_folders(setup.settings), free)
    is_own_test = (
        command == "test"
        and checkpoint.resolve() == run.best.resolve()
        and evaluation.is_whole
        and data_hash(documents) == _recorded_hash(record, home, split)
        and not (model.finisher.min_score or changed)
    )
    if is_own_test and holds_weights(run.model, content.weights):
        add_test_scores(run.model, evaluation.score.to_json(), setup.settings["data"]["test"])
    if uses_wandb(setup.trainer_options):
        joins_run = is_own_test and provenance.is_mine(run)
        _log(setup.settings, evaluation, run, command, content.step, joins_run=joins_run)
    return evaluation


def _warn_of_silver_text(run: RunFolder, documents: list[Document], featurizer: Any) -> None:
    silver = KnownText(formats.read(run.silver), featurizer.segment)
    if seen := sum(document.text in silver for document in documents):
        logger.warning(
            "%d of these %d documents were among the model's unlabelled training text, which "
            "flatters its score.",
            *(seen, len(documents)),
        )


def _base_config(record: RunRecord, home: RunFolder | None) -> Config:
    """The run's settings, less its devices and, unless it is this user's own run, its loggers."""
    trainer = {} if uses_wandb(record.config["trainer"]) else {"logger": False}
    config = {**record.config, "trainer": trainer, "wandb": {}}
    if home is None:
        return config
    own = read_run_config(home)
    wandb = dict(own["wandb"])
    if not provenance.is_mine(home):
        wandb = {"mode": wandb["mode"]} if wandb["mode"] != "online" else {}
    paths = {name: own["data"].get(name) for name in DATA_PATHS}
    return merge(config, {"data": paths, "wandb": wandb})


def _restore(command: Command, saved: SavedModel, base: Config, options: Options) -> Setup:
    """Make the checkpoint's model and data module, importing only what the user has named."""
    options.check_classes(base)
    # Config files hold the settings that the run started from; the checkpoint has the final ones.
    free = saved.description.spec.settings.names(Role.EVALUATION)
    fixed = {name: value for name, value in base["model"].items() if name not in free}
    setup = Setup(command, merge(options.stacked(base), {"model": fixed}), options)
    given = without_folders({"model": setup.settings["model"]})
    if changed := differences(without_folders({"model": fixed}), given, ()):
        raise ConfigError(
            f"The checkpoint fixes the model's settings: {'; '.join(changed)}. "
            "Leave these options out, or train another model."
        )
    model, settings = setup.model, setup.settings
    with Uninitialised():
        model.build(saved.description.spec)
    model.load_state_dict(saved.weights())
    model.finisher = finisher = model.finisher.with_options(
        threshold=settings["threshold"], min_score=settings["min_score"], rules=settings["rules"]
    )
    model.evaluator.minimums = minimums = _minimums(settings, base, finisher)
    if command == "validate" and not minimums:  # It tunes the nesting rule's t itself.
        finisher = replace(finisher, knowledge=replace(finisher.knowledge, tuned_t=0.0))
    finisher.check_rules()
    return setup


def _minimums(settings: Config, base: Config, finisher: Finisher) -> dict[str, float]:
    """Return the least recall and precision that a threshold is wanted for."""
    minimums = {}
    for figure in ("recall", "precision"):
        if (least := settings.get(f"min_{figure}")) is None:
            continue
        if not 0 < least <= 1:
            raise ConfigError(f"--min_{figure} is {least}. Give a share up to 1, such as 0.95.")
        if finisher.selection is None:
            raise ConfigError(
                f"--min_{figure} chooses a threshold, which only finders, and taggers trained "
                "with --model.decoding marginals, have. To drop unlikely spans, use --min_score."
            )
        if settings["threshold"] not in (None, base.get("threshold")):
            raise ConfigError(f"--min_{figure} chooses the threshold. Leave out --threshold.")
        minimums[figure] = least
    return minimums


def _documents(
    setup: Setup, base: Config, record: RunRecord, split: Split, home: RunFolder | None
) -> tuple[list[Document], str]:
    """Return the documents to score, and where they are from."""
    data, path, own_path = setup.datamodule, setup.settings["data"][split], base["data"][split]
    # The run's own reading options may have been for its other files. New ones must apply.
    new: Any = {
        name: value for name, value in data.reading.items() if value != base["data"].get(name)
    }
    if path is None and home and home.split(split).exists():
        return formats.read(home.split(split), **new), str(home.split(split))
    if path is None and (own_path or not setup.settings["data"][f"{split}_fraction"]):
        raise ConfigError(
            f"This run held out no {split} data. Give some with --data.{split} PATH, or train "
            f"again with --data.{split}_fraction 0.1."
        )
    source = path or f"held out of {', '.join(data.paths['train'])}"
    is_named = path and not (own_path and path == str(Path(find_data(own_path)).absolute()))
    if home or is_named:
        data.read(split, required=new)
        return data.documents(split), source
    # Out of its run, a checkpoint knows only a file's name, which another file may have too.
    remedy = f"The checkpoint is not in its run folder, so give --data.{split} PATH."
    data.missing_data_hint = lambda missing: download_hint(missing) or remedy
    documents = data.documents(split)
    if record.data and data_hash(documents) != record.data[split]:
        logger.warning("These are not the run's own %s documents: %s", split, source)
    return documents, source


def _recorded_hash(record: RunRecord, home: RunFolder | None, split: Split) -> str | None:
    starts = provenance.starts(home.provenance) if home else []
    return str(starts[-1]["data"][split]) if starts else record.data.get(split)


def _write_results(model: SpanModule[Any, Any], origin: dict[str, Any], folder: Path) -> None:
    evaluation = model.evaluation
    formats.write(evaluation.predicted, folder / "predictions.jsonl")
    results = {
        **origin,
        "rules": [rule.spec() for rule in model.finisher.rules],
        "min_score": model.finisher.min_score,
        "f1_by_rule": evaluation.by_rule,
        **evaluation.extras,
        **evaluation.score.to_json(),
    }
    write_text(folder / "metrics.json", json.dumps(results, indent=2) + "\n")
    logger.info("Wrote metrics.json and predictions.jsonl to %s", folder)


def _log(
    settings: Config,
    evaluation: Evaluation,
    run: RunFolder,
    command: Command,
    step: int,
    *,
    joins_run: bool,
) -> None:
    name, split = run.path.absolute().name, "test" if command == "test" else "val"
    with wandb_logger(
        run.path,
        settings,
        name=name if joins_run else f"{name} ({command})",
        id=run_id(run.path) if joins_run else None,
        job_type="fit" if joins_run else command,
        log_config=not joins_run,
    ) as tracker:
        if evaluation.by_rule:
            rows = [[name, f1] for name, f1 in evaluation.by_rule.items()]
            tracker.log_table(f"{split}/rule_table", ["rules", "f1"], rows, step=step)
        tracker.log_metrics(evaluation.figures(split), step)
