"""What a worker does: it trains one run, and saves the model's proposals."""

import json
import sys
from contextlib import redirect_stdout
from dataclasses import replace
from pathlib import Path

from filelock import FileLock

from datamodules.encoding.sentences import SentenceFeaturizer
from lightning_modules.saving.run_folder import RunFolder
from lightning_modules.saving.saved_model import open_model
from postprocess.rules.knowledge import learn_knowledge
from spanwright.experiments.code_version import code_version
from spanwright.experiments.store import CODE, FAILURE, ORDER, PLANNED_DATA, Proposals
from spanwright.inference.loading import load_predictor
from spanwright.training.config_files import Config, merge, read_config
from spanwright.training.fitting import fit
from spanwright.training.options import Options
from spanwright.training.resolving import Setup
from spanwright.training.run_files import to_yaml
from spanwright.training.trainer import make_trainer, quiet_libraries
from standoff.alignment import flatten
from standoff.errors import DataError
from standoff.files import write_text


def work(folder: Path) -> None:
    try:
        # Standard output is for the experiment's table.
        with redirect_stdout(sys.stderr):
            _train_and_propose(RunFolder(folder))
    except Exception as error:
        write_text(folder / FAILURE, f"{str(error) or type(error).__name__}\n")
        raise


@quiet_libraries()
def _train_and_propose(run: RunFolder) -> None:
    options = Options([str(run.path / ORDER)])
    setup = Setup("fit", options.stacked())
    trainer = make_trainer(setup.trainer_options)
    if not trainer.is_global_zero:
        fit(options, run.path, resume=True)
        return
    # A worker whose experiment was killed may still be at it.
    with FileLock(run.path / "worker.lock"):
        if Proposals(run.path).are_whole():
            return
        if setup.datamodule.splits().hashes() != json.loads((run.path / PLANNED_DATA).read_bytes()):
            raise DataError("The data changed after the experiment started. Start it again.")
        if run.config.exists():
            _follow_moved_files(run, setup.settings)
        with (run.path / CODE).open("a" if run.last.exists() else "w", encoding="utf-8") as file:
            print(code_version(setup.settings), file=file)
        fit(options, run.path, resume=True)
        _propose(run, setup, str(trainer.strategy.root_device))
        # It holds the optimizer, at three times a model's size, and nothing is left to resume.
        run.last.unlink(missing_ok=True)


def _follow_moved_files(run: RunFolder, settings: Config) -> None:
    """Let `fit` resume with other paths. The folder's name shows that they hold the same."""
    source = "init_from" if settings["model"]["init_from"] else "encoder"
    paths = {"data": settings["data"], "model": {source: settings["model"][source]}}
    paths["teacher"] = settings["teacher"]
    moved = merge(read_config(str(run.config)), paths)
    write_text(run.config, to_yaml(moved))


def _propose(run: RunFolder, setup: Setup, device: str) -> None:
    predictor, splits = load_predictor(open_model(run.model), device), setup.datamodule.splits()
    proposals, featurizer, finisher = Proposals(run.path), predictor.featurizer, predictor.finisher
    for split, documents in (("val", splits.val), ("test", splits.test)):
        proposals.write(split, predictor.propose(documents))
        proposals.write_gold(split, "original", documents)
        if isinstance(featurizer, SentenceFeaturizer):
            flattened = [flatten(featurizer.segment(document)) for document in documents]
            proposals.write_gold(split, "flattened", flattened)
    # Any variant may ask for the gazetteer rule, though the model was saved without it.
    gazetteer = finisher.knowledge.gazetteer
    if finisher.kind.weighs_labels and gazetteer is None:
        gazetteer = learn_knowledge(splits.train, gazetteer=True).gazetteer
    proposals.finish(replace(finisher, knowledge=replace(finisher.knowledge, gazetteer=gazetteer)))
