"""`fit`: start or resume a run, and leave its best weights as a model folder."""

import json
import logging
import shlex
from argparse import Namespace
from contextlib import ExitStack
from pathlib import Path

import torch
import yaml
from pytorch_lightning.utilities.exceptions import SIGTERMException

from lightning_modules.base import SpanModule
from lightning_modules.callbacks.checkpoints import RunCheckpoints
from lightning_modules.callbacks.history import History
from lightning_modules.checkpoint import read_checkpoint
from lightning_modules.csv_logger import MetricsFile
from lightning_modules.model_folder import load_blueprint, load_module, save_model_folder
from lightning_modules.preparation import inherited_settings, prepare_training
from spanwright.model_card import CARD, make_card
from spanwright.training import provenance
from spanwright.training.config_files import Config, differences, is_task, read_config, stack
from spanwright.training.options import Session, split_arguments
from spanwright.training.precision import without_cudnn_attention
from spanwright.training.run_folder import RunFolder
from spanwright.training.tracking import run_id, wandb_logger
from standoff import SpanwrightError, formats
from standoff.errors import ConfigError, ModelError
from standoff.files import write_text

logger = logging.getLogger(__name__)

# What a resumed run may change: how it is run, not what it learns from. The data's paths are
# among them because the texts themselves are compared.
_FREE_ON_RESUME = frozenset(
    {
        *("name", "trainer", "wandb", "patience", "checkpoint_every"),
        *("model.gradient_checkpointing", "model.shard_optimizer"),
        *("data.train", "data.articles", "data.eval_batch_size"),
    }
)


def fit(arguments: list[str]) -> None:
    own, rest = split_arguments("fit", arguments)
    session, run, resumed = _plan(own, rest)
    trainer, model, settings = session.trainer, session.model, session.settings
    if own.print_config:
        print(_to_yaml(settings), end="")
        return
    if (trainer.max_epochs or 0) < 1 and trainer.max_steps < 1:
        raise ConfigError(
            "Give --trainer.max_epochs 1 or more: the learning rate decays over them."
        )

    last = read_checkpoint(run.last) if run and resumed and run.last.exists() else None
    resumed_step = last.step if last else 0
    if last:
        model.build(last.blueprint)
        session.datamodule.epochs_done = last.run["epoch"]
        logger.info("Resuming after epoch %d.", last.run["epoch"])
    del last
    prepare_training(model, session.datamodule, settings["rules"], settings["threshold"])

    # Only now that the input has proved good is anything written, and only by the first process.
    if trainer.is_global_zero:
        run = run or RunFolder.new(settings["name"])
        _record_start(run, session)
    run = run or RunFolder(Path())
    checkpoints = RunCheckpoints(
        run.checkpoints,
        settings,
        every=settings["checkpoint_every"],
        patience=settings["patience"],
        resume=bool(resumed_step),
    )
    trainer.callbacks += [History(checkpoints.best_f1), checkpoints]  # type: ignore[attr-defined]
    trainer.loggers.append(MetricsFile(run.metrics, resumed_step))
    with ExitStack() as cleanup:
        if session.uses_wandb and trainer.is_global_zero:
            tracking = wandb_logger(
                run.path,
                settings,
                name=run.path.absolute().name,
                id=run_id(run.path),
                job_type="fit",
                log_config=True,
            )
            trainer.loggers.append(cleanup.enter_context(tracking))
        _train(session, run, run.last if resumed_step else None)
    if trainer.is_global_zero:
        _record_end(run)


def _plan(own: Namespace, arguments: list[str]) -> tuple[Session, RunFolder | None, bool]:
    """Return the session, its folder unless one is yet to be chosen, and whether it resumes."""
    configs = [read_config(name) for name in own.config]
    base = {} if any(map(is_task, configs)) else read_config("tagger")
    run = RunFolder(own.run_dir) if own.run_dir else None
    if own.resume and run is None:
        run = RunFolder.latest(Session("fit", stack(configs, base), arguments).settings["name"])
    saved: Config | None = None
    if own.resume and run and run.config.exists():
        base = saved = read_config(str(run.config))

    session = Session("fit", stack(configs, base), arguments)
    if session.settings["model"]["init_from"]:
        fixed = _inherit(session, saved)
        session = Session("fit", stack(configs, base), [*arguments, *fixed])
    if run and saved:
        if changed := differences(saved, session.settings, _FREE_ON_RESUME):
            raise ConfigError(
                f"{run.path} was started with other settings: {'; '.join(changed)}. Resume it "
                f"with `spanwright fit --run_dir {run.path} --resume`, or start a new run."
            )
    elif run and session.trainer.is_global_zero:
        run.refuse_if_used()
    return session, run, saved is not None


def _inherit(session: Session, saved: Config | None) -> list[str]:
    """Return, as options, the settings that `init_from` decides, so that the config tells them."""
    own, kind = session.settings["model"], type(session.model)
    if saved:
        # The source may be gone by now.
        fixed = {name: saved["model"][name] for name in kind.ARCHITECTURE}
    else:
        fixed = inherited_settings(kind, load_blueprint(Path(own["init_from"])))
    changed = [
        f"--model.{name}={value if isinstance(value, str) else json.dumps(value)}"
        for name, value in fixed.items()
        if own[name] != value
    ]
    if changed:
        logger.info("Taken from %s: %s", own["init_from"], " ".join(changed))
    return changed


def _record_start(run: RunFolder, session: Session) -> None:
    write_text(run.config, _to_yaml(session.settings))
    splits = session.datamodule.splits()
    provenance.record_start(run.provenance, splits, session.trainer)
    for name, documents in (("val", splits.val), ("test", splits.test)):
        if documents and session.settings["data"][name] is None:
            formats.write(documents, run.held_out(name), format="jsonl")
    logger.info(
        "Run %s: %d training, %d validation and %d test documents.",
        run.path,
        *map(len, (splits.train, splits.val, splits.test)),
    )
    if not splits.val:
        logger.info("With nothing to validate on, the last epoch counts as the best.")
    elif not any(document.spans for document in splits.val):
        logger.warning("The validation documents have no spans, so they cannot pick a best epoch.")


@without_cudnn_attention()
def _train(session: Session, run: RunFolder, checkpoint: Path | None) -> None:
    resume = f"spanwright fit --run_dir {shlex.quote(str(run.path))} --resume"
    try:
        session.trainer.fit(
            session.model, datamodule=session.datamodule, ckpt_path=checkpoint, weights_only=True
        )
    except torch.OutOfMemoryError as error:
        raise SpanwrightError(
            f"The GPU is out of memory. Continue with: {resume} "
            "--model.gradient_checkpointing true --trainer.accumulate_grad_batches 4"
        ) from error
    except SystemExit as stop:
        logger.warning("Stopped. Continue with: %s", resume)
        # Lightning ends a terminated run with status 0, which a scheduler takes for success.
        raise SystemExit(143 if isinstance(stop, SIGTERMException) else 130) from None


def _record_end(run: RunFolder) -> None:
    if not run.best.exists():
        raise ConfigError("No epoch was run, so there is no model. Raise --trainer.max_epochs.")
    module, best = load_module(run.best), read_checkpoint(run.best).run
    card = make_card(module.blueprint, best, classifies=module.KIND == "classifier")
    if not _holds(run.model, module):
        save_model_folder(module, run.model, {CARD: card})
    if best["score"]:
        name = "F1 before rules" if module.rules else "F1"
        print(
            f"Best validation {name}: {100 * best['score']['f1']:.2f}, after epoch {best['epoch']}"
        )
    print(f"Checkpoint: {run.best}\nModel: {run.model}")


def _holds(folder: Path, module: SpanModule) -> bool:
    """Whether a resumed run's folder is still right, and so keeps the user's edits to its card."""
    try:
        saved = load_module(folder.absolute()).state_dict()
    except ModelError:
        return False
    return all(torch.equal(saved[name], weights) for name, weights in module.state_dict().items())


def _to_yaml(settings: Config) -> str:
    return yaml.safe_dump(settings, sort_keys=False, allow_unicode=True)
