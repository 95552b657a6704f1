"""From variants to the distinct runs that they need, checking all that can be checked first."""

import hashlib
import json
import logging
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from datamodules.base import SpanDataModule
from datamodules.settings import Role, Settings
from datamodules.splits import Splits
from lightning_modules.base import SpanModule
from lightning_modules.saving.run_folder import RunFolder
from lightning_modules.saving.saved_model import open_model
from lightning_modules.tasks import find_class
from lightning_modules.training.preparation import check_source, learn, refuse_leak
from spanwright.experiments.definition import Experiment, Variant
from spanwright.experiments.store import Run
from spanwright.selftraining.planning import check_options
from spanwright.training.adapting import adapt
from spanwright.training.config_files import Config, is_task, merge, read_config, stack
from spanwright.training.options import Options
from spanwright.training.resolving import Setup
from spanwright.training.trainer import quiet_libraries
from standoff.errors import ConfigError, DataError, SpanwrightError
from standoff.files import checksum
from standoff.fingerprints import fingerprints

logger = logging.getLogger(__name__)

# What cannot change a model's weights. The data's paths give way to hashes of the documents.
_INCIDENTAL = {
    "": {"name", "wandb", "adapt", "rules", "checkpoint_every", "save_minutes"},
    "model": set(Settings.names(Role.RUNTIME)),
    "trainer": {"logger", "enable_progress_bar", "log_every_n_steps"},
    "data": {"train", "val", "test", "articles"},
}


@dataclass(frozen=True)
class Row:
    """A variant, resolved.

    Attributes:
        encoder: The one that is really used.
        published_encoder: The one that the variant has with no overlay.
        runs: One for each seed. Rows that differ only in post-processing have the same ones.
        seen_texts: Fingerprints of what its models, or those that they start from, train on.
    """

    variant: Variant
    settings: Config
    encoder: str
    published_encoder: str
    runs: list[Run]
    seen_texts: set[str]


@dataclass(frozen=True)
class _Data:
    """A corpus, read once for all variants. If it is missing, its paths stand in for hashes."""

    module: SpanDataModule[Any, Any]
    splits: Splits | None
    hashes: dict[str, str]
    training_texts: set[str]
    held_out_texts: set[str]


@dataclass
class Planner:
    """Settings apply in the order base, variant, `overlays`, `options`.

    Attributes:
        folder: Where runs are kept.
        options: Command-line options of `fit`.
        needs_data: Whether data that is missing is an error, or only goes unchecked.
    """

    folder: Path
    overlays: Sequence[str]
    options: list[str]
    needs_data: bool

    def __post_init__(self) -> None:
        if any(is_task(read_config(name)) for name in self.overlays):
            raise ConfigError("--config takes overlays here. The experiment file names the task.")
        self._data: dict[str, _Data] = {}
        self._setups: dict[str, Setup] = {}

    @quiet_libraries()
    def plan(self, experiment: Experiment) -> list[Row]:
        rows: dict[str, Row] = {}
        for variant in experiment.variants:
            try:
                rows[variant.name] = self._row(experiment, variant, rows)
            except SpanwrightError as error:
                raise type(error)(f"Variant {variant.name!r}: {error}") from error
        return [_with_baseline(row, list(rows.values())) for row in rows.values()]

    def _row(self, experiment: Experiment, variant: Variant, earlier: dict[str, Row]) -> Row:
        configs = [read_config(name) for name in variant.base]
        default = {} if any(map(is_task, configs)) else read_config("tagger")
        if any(map(is_task, variant.changes)):
            raise ConfigError("To change the kind of model, give the variant another `base`.")
        written = stack([*configs, *variant.changes], default)
        own = Options([*variant.base, *self.overlays], self.options).given(variant.changes)
        # Variants are compared on validation data, however little there is.
        own.add("data.val_fraction")
        if variant.start_from:
            own.add("model.init_from")
        overlays = map(read_config, self.overlays)
        setup, settings = self._resolve(
            stack([*configs, *variant.changes, *overlays], default), own
        )
        data = self._checked_data(setup, settings, variant)
        self._check_teaching(setup, data.splits)
        seen = data.training_texts
        if settings["trainer"]["num_nodes"] != 1:
            raise ConfigError("Each of an experiment's runs takes one node.")
        if variant.ensemble and len(experiment.seeds) < 2:
            raise ConfigError("An ensemble needs two seeds or more.")

        encoders = settings["model"]["encoder"], written["model"].get("encoder", "")
        parents: Sequence[Run | None] = [None] * len(experiment.seeds)
        if variant.start_from is not None:
            if (source := earlier.get(variant.start_from)) is None:
                raise ConfigError(f"List {variant.start_from!r}, which it starts from, before it.")
            _check_start(source, setup, data)
            seen = seen | source.seen_texts
            encoders, parents = (source.encoder, source.published_encoder), source.runs
        elif settings["model"]["init_from"]:
            start = open_model(Path(settings["model"]["init_from"]))
            encoders = (start.description.spec.settings.encoder,) * 2

        tracked = {"group": settings["wandb"]["group"] or experiment.name, "variant": variant.name}
        settings = merge(settings, {"wandb": tracked})
        runs = self._runs(variant, settings, data, zip(experiment.seeds, parents, strict=True))
        return Row(variant, settings, encoders[0], encoders[1] or encoders[0], runs, seen)

    def _runs(
        self,
        variant: Variant,
        settings: Config,
        data: _Data,
        seeds_and_parents: Iterable[tuple[int, Run | None]],
    ) -> list[Run]:
        identity, runs = [_essentials(settings), data.hashes], []
        for seed, parent in seeds_and_parents:
            key = _digest([identity, seed, parent and parent.path.name])
            own: Config = {"seed_everything": seed, "rules": [], "checkpoint_every": 0}
            if parent:
                own["model"] = {"init_from": str(parent.model)}
            title = f"{variant.name}, seed {seed}"
            runs.append(Run(self.folder / key, title, merge(settings, own), data.hashes, parent))
        return runs

    def _resolve(self, config: Config, given: set[str]) -> tuple[Setup, Config]:
        """Parsing is slow, so variants that differ only in their rules share it."""
        has_own_rules = not any(option.startswith("--rules") for option in self.options)
        rules = config.pop("rules", [])
        if (
            key := json.dumps([config, sorted(given - {"rules"})], default=str)
        ) not in self._setups:
            self._setups[key] = Setup("fit", config, Options(arguments=self.options))
            if "model.init_from" not in given:
                adapt(self._setups[key], given)
        setup = self._setups[key]
        return setup, {**setup.settings, **({"rules": rules} if has_own_rules else {})}

    def _check_teaching(self, setup: Setup, splits: Splits | None) -> None:
        check_options(setup)
        if not (self.needs_data and splits):
            return
        if (pool := setup.settings["data"]["unlabelled"]) and not Path(pool).exists():
            raise DataError(f"{pool}: no such file or folder. Correct data.unlabelled.")
        for name in setup.settings["teacher"]:
            refuse_leak(open_model(name), splits)

    def _read(self, data: SpanDataModule[Any, Any]) -> _Data:
        missing = [path for own in data.paths.values() for path in own if not Path(path).exists()]
        if missing and not self.needs_data:
            logger.warning("%s is missing, so data and rules are not checked.", missing[0])
            return _Data(data, None, {name: str(p) for name, p in data.paths.items()}, set(), set())
        splits = data.splits()
        held_out = fingerprints([*splits.val, *splits.test])
        return _Data(data, splits, splits.hashes(), fingerprints(splits.train), held_out)

    def _checked_data(self, setup: Setup, settings: Config, variant: Variant) -> _Data:
        if (key := json.dumps({**settings["data"], "batch_size": 0})) not in self._data:
            self._data[key] = self._read(setup.datamodule)
        data, module = self._data[key], setup.model
        if (splits := data.splits) is None:
            return data
        if variant.split == "val" and not splits.val:
            raise ConfigError("There is no validation data. Raise data.val_fraction above 0.")
        if variant.split == "test" and not splits.test:
            raise ConfigError("There is no test data. Give data.test, or report `split: val`.")
        if variant.gold == "flattened" and not module.featurizer_class.kind.finds_spans:
            raise ConfigError("A classifier cannot be scored against flattened gold.")
        learn(module.settings, data.module, settings["rules"], settings["threshold"])
        return data


def _check_start(source: Row, setup: Setup, data: _Data) -> None:
    """Refuse now what `fit` would refuse or override once the source had been trained."""
    name, ours, theirs = source.variant.name, setup.settings["model"], source.settings["model"]
    if ours["init_from"]:
        raise ConfigError("Give start_from or model.init_from, not both.")
    task = find_class(theirs["class_path"], SpanModule).featurizer_class
    is_same_task = task is setup.model.featurizer_class
    check_source(repr(name), task.kind, is_same_task)
    for option in setup.model.settings.inherited(theirs, is_same_task=is_same_task, given=ours):
        if option != "encoder" and ours[option] != theirs[option]:
            raise ConfigError(
                f"It starts from {name!r}, so it keeps that model's {option}, {theirs[option]!r}. "
                f"Give it the same, or add `like: {name}`."
            )
    if source.seen_texts & data.held_out_texts:
        raise ConfigError(
            f"{name!r} trains on documents that this variant holds out. Give both the same splits."
        )


def distinct_runs(rows: Sequence[Row]) -> list[Run]:
    """Each run once, seed by seed, so that an unfinished experiment has every variant."""
    runs: dict[Path, Run] = {}
    for of_one_seed in zip(*(row.runs for row in rows), strict=True):
        for run in of_one_seed:
            runs.setdefault(run.path, run)
    return list(runs.values())


def _with_baseline(row: Row, rows: Sequence[Row]) -> Row:
    """By default it is the first row of the same grid cell that is scored on the same thing."""

    def scored_on(own: Row) -> tuple[str, ...]:
        split, metric = own.variant.split, own.settings["model"]["metric"]
        return own.runs[0].data[split], split, own.variant.gold, metric

    alike = [other.variant for other in rows if scored_on(other) == scored_on(row)]
    variant = row.variant
    name = variant.baseline or next(other.name for other in alike if other.cell == variant.cell)
    if name not in (other.name for other in alike):
        raise ConfigError(
            f"Variant {variant.name!r} and its baseline {name!r} are scored on different data or "
            "by different metrics. Give it another baseline, or `baseline: null`."
        )
    return replace(row, variant=replace(variant, baseline=None if name == variant.name else name))


def _essentials(settings: Config) -> Config:
    """The settings that decide the weights, with local models and pools as their content."""
    kept = {key: value for key, value in settings.items() if key not in _INCIDENTAL[""]}
    for section in ("model", "trainer", "data"):
        kept[section] = {k: v for k, v in kept[section].items() if k not in _INCIDENTAL[section]}
    paths = {name: Path(kept["model"][name] or "") for name in ("encoder", "init_from")}
    contents = {name: _content(path) for name, path in paths.items() if path.is_absolute()}
    teachers = [_content(Path(name)) or name for name in kept["teacher"]]
    pool = _content(Path(kept["data"]["unlabelled"])) if kept["data"]["unlabelled"] else None
    given = {"model": contents, "teacher": teachers, "data": {"unlabelled": pool}}
    return merge(kept, {**given, "seed_everything": None})


def _content(path: Path) -> list[str]:
    # Of a run's folder only the model counts, and of a model not its card.
    if RunFolder(path).model.is_dir():
        path = RunFolder(path).model
    parts = sorted(path.glob("[!.]*")) if path.is_dir() else [path]
    return [checksum(part) for part in parts if part.is_file() and part.suffix != ".md"]


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]
