"""LightningCLI, given stacked configs: parses the options and makes model, data and trainer."""

import argparse
import difflib
import logging
import pkgutil
import re
import warnings
from collections.abc import Sequence
from pathlib import Path
from types import ModuleType
from typing import Any, NoReturn

import yaml
from lightning_fabric.plugins.environments.lightning import LightningEnvironment
from lightning_fabric.utilities.exceptions import MisconfigurationException
from lightning_fabric.utilities.warnings import PossibleUserWarning
from pytorch_lightning import Trainer
from pytorch_lightning.callbacks import ProgressBar
from pytorch_lightning.cli import LightningArgumentParser, LightningCLI

import datamodules
import lightning_modules
from datamodules.base import SpanDataModule
from lightning_modules.base import SpanModule
from lightning_modules.callbacks.progress import Progress
from spanwright.console import silence_notes
from spanwright.download import download_hint
from spanwright.locations import find_data, shipped_configs
from spanwright.training.config_files import Config
from spanwright.training.precision import precision_for
from spanwright.training.tracking import WandbOptions
from standoff.errors import ConfigError

_TRAINER_DEFAULTS = {
    "devices": 1,
    "max_epochs": 10,
    "gradient_clip_val": 1.0,
    "num_sanity_val_steps": 0,
    "enable_checkpointing": False,
    "enable_model_summary": False,
    # The data module deals out the batches.
    "use_distributed_sampler": False,
}


def _own_parser(command: str) -> argparse.ArgumentParser:
    """The options that say which settings to start from, and so are parsed before the others."""
    parser = argparse.ArgumentParser(
        f"spanwright {command}", add_help=False, allow_abbrev=False, usage=argparse.SUPPRESS
    )
    parser.add_argument(
        "-c",
        "--config",
        nargs="+",
        action="extend",
        default=[],
        metavar="NAME_OR_FILE",
        help=f"a task config and any overlays: {', '.join(shipped_configs())}, or a YAML file",
    )
    if command == "fit":
        parser.add_argument(
            "--print_config", action="store_true", help="print the resolved config and exit"
        )
        parser.add_argument("--run_dir", type=Path, help="the run's folder (default: runs/NAME)")
        parser.add_argument(
            "--resume",
            action="store_true",
            help="continue the run in --run_dir, or the latest of this name; start it if need be",
        )
    else:
        parser.add_argument("--ckpt_path", type=Path, help="the checkpoint to score (required)")
        parser.add_argument(
            "--run_dir", type=Path, help="where results go (default: the checkpoint's run)"
        )
    return parser


def split_arguments(command: str, arguments: Sequence[str]) -> tuple[argparse.Namespace, list[str]]:
    """Separate a command's own options from those that are LightningCLI's."""
    return _own_parser(command).parse_known_args(arguments)


class _Parser(LightningArgumentParser):
    """Reports a bad option in one message, without pages of usage."""

    own_help = ""

    def error(self, message: str, ex: Exception | None = None) -> NoReturn:
        known = [name for action in self._actions for name in action.option_strings]
        unknown = re.search(r"(?:[Uu]nrecognized arguments: |[Oo]ption ')-*([^\s'=]+)", message)
        # An option from a file is named apart from its section.
        section = "".join(re.findall(r"Group '(\w+)' does not", message)[:1])
        name = unknown and ".".join(filter(None, [section, unknown[1]]))
        close = difflib.get_close_matches(f"--{name}", known, n=1) if name else []
        remedy = f"Did you mean {close[0]}?" if close else f"See `{self.prog} --help`."
        # For an optional value, jsonargparse lists each type that it tried, over many lines.
        tried = re.search(
            r'key "(\S+)":.*?Union subtypes\s*Subtypes: \[(.*?)\]\n.*Given value: (.*)',
            message,
            re.S,
        )
        if tried:
            types = re.sub(r"<class '(.*?)'>", r"\1", tried[2]).replace("NoneType", "null")
            message = f"--{tried[1]} cannot be {tried[3].strip()}. It takes: {types}."
        raise ConfigError(f"{message.strip()}\n{remedy}") from ex

    def format_help(self, *formatter: Any) -> str:
        return f"usage: {self.prog} [options]\n\n{self.own_help}\n{super().format_help(*formatter)}"


class Session(LightningCLI):
    """The objects that a command's options describe, not yet run.

    Args:
        command: The command's name.
        config: Settings from files, which `arguments` override.
        arguments: LightningCLI's share of the command line.
        for_this_machine: With false the trainer is a stand-in, and needs none of its devices.

    Attributes:
        settings: The whole resolved config, in plain types, with absolute paths.
    """

    model: SpanModule
    datamodule: SpanDataModule

    def __init__(
        self, command: str, config: Config, arguments: list[str], *, for_this_machine: bool = True
    ) -> None:
        _quieten_lightning()
        self._command = command
        self._for_this_machine = for_this_machine
        self._file_config = {
            **config,
            "model": dict(config["model"]),
            "data": dict(config.get("data", {})),
        }
        self._class_paths = {
            section: self._file_config[section].pop("class_path", None)
            for section in ("model", "data")
        }
        super().__init__(
            model_class(config),
            _find_class(self._class_paths["data"], datamodules, SpanDataModule),
            save_config_callback=None,
            trainer_defaults=_TRAINER_DEFAULTS,
            seed_everything_default=42,
            args=arguments,
            run=False,
            auto_configure_optimizers=False,
            load_from_checkpoint_support=False,
        )
        self.settings: Config = yaml.safe_load(self.parser.dump(self.config, skip_unset=False))
        for section, class_path in self._class_paths.items():
            self.settings[section] = {"class_path": class_path, **self.settings[section]}
        self.datamodule.missing_data_hint = download_hint
        if not self.trainer.is_global_zero:
            silence_notes()

    def init_parser(self, **kwargs: Any) -> LightningArgumentParser:
        parser = _Parser(
            prog=f"spanwright {self._command}", usage=argparse.SUPPRESS, allow_abbrev=False
        )
        parser.own_help = _own_parser(self._command).format_help()
        return parser

    def add_arguments_to_parser(self, parser: LightningArgumentParser) -> None:
        parser.add_argument("--name", type=str, default="run", help="Names the run's folder.")
        parser.add_argument(
            "--patience",
            type=int | None,
            default=None,
            help="Stop after this many epochs without a better validation F1.",
        )
        parser.add_argument(
            "--checkpoint_every",
            type=int,
            default=2,
            help="Epochs between periodic checkpoints; 0 keeps only the best and the last.",
        )
        parser.add_argument(
            "--rules",
            type=list[str | dict[str, Any]],
            default=[],
            help="Post-processing, in order, such as '[repetition, {gazetteer: {bonus: 0.4}}]'.",
        )
        if self._command != "fit":
            parser.add_argument(
                "--min_score", type=float, default=0.0, help="Drop spans less probable than this."
            )
        parser.add_argument(
            "--threshold",
            type=float | None,
            default=None,
            help="In place of one tuned on validation data; lower finds more spans.",
        )
        parser.add_class_arguments(WandbOptions, "wandb")

    def parse_arguments(self, parser: LightningArgumentParser, args: Any) -> None:
        parser.set_defaults(parser.parse_object(self._file_config).as_dict())
        self.config = parser.parse_args(args)
        if str(devices := self.config["trainer.devices"]).isdigit():
            # From the command line it would stay text, and differ from a file's number.
            self.config["trainer.devices"] = int(devices)
        # Absolute, so that the run can be tested or resumed from any folder.
        for option in ("data.train", "data.val", "data.test", "data.articles"):
            if self.config[option] is not None:
                self.config[option] = str(Path(find_data(self.config[option])).absolute())
        for option in ("model.encoder", "model.init_from"):
            if (name := self.config.get(option)) and Path(name).expanduser().exists():
                self.config[option] = str(Path(name).expanduser().absolute())

    def instantiate_trainer(self, **kwargs: Any) -> Trainer:
        if not self._for_this_machine:
            return Trainer(
                accelerator="cpu", devices=1, logger=False, plugins=LightningEnvironment()
            )
        options = self.config_init["trainer"]
        callbacks = options["callbacks"] or []
        callbacks = callbacks if isinstance(callbacks, list) else [callbacks]
        has_bar = any(isinstance(callback, ProgressBar) for callback in callbacks)
        if options["enable_progress_bar"] is not False and not has_bar:
            callbacks = [*callbacks, Progress()]
        # The default loggers are added once there is a run folder.
        self.uses_wandb = options["logger"] in (None, True)
        logger = False if self.uses_wandb else options["logger"]
        precision = options["precision"]
        if precision is None and not options["plugins"]:
            precision = precision_for(options["accelerator"])
        try:
            return super().instantiate_trainer(
                callbacks=callbacks, logger=logger, precision=precision
            )
        except (
            MisconfigurationException,
            ValueError,
            TypeError,
            RuntimeError,
            ImportError,
        ) as error:
            raise ConfigError(
                f"The --trainer options cannot be used here: {' '.join(str(error).split())}\n"
                "Check --trainer.accelerator, --trainer.devices and --trainer.strategy."
            ) from error


def model_class(config: Config) -> type[SpanModule]:
    found: type[SpanModule] = _find_class(
        config["model"]["class_path"], lightning_modules, SpanModule
    )
    return found


def _find_class(class_path: str | None, package: ModuleType, base: type) -> Any:
    try:
        found = getattr(package, class_path or "", None) or pkgutil.resolve_name(class_path or "")
    except (ImportError, AttributeError, ValueError):
        found = None
    if not (isinstance(found, type) and issubclass(found, base)):
        raise ConfigError(
            f"class_path is {class_path}. Give {' or '.join(package.__all__)}, or the import "
            f"path of your own {base.__name__}."
        )
    return found


def _quieten_lightning() -> None:
    """Drop its banners, and advice that does not fit examples that are encoded ahead."""
    for name in ("pytorch_lightning", "lightning_fabric"):
        logging.getLogger(name).setLevel(logging.WARNING)
    warnings.filterwarnings("ignore", category=PossibleUserWarning)
    warnings.filterwarnings("ignore", message=".*LeafSpec.*", module="pytorch_lightning")
    # Lightning sets DDP up on a CUDA stream of its own, which a user can do nothing about.
    warnings.filterwarnings("ignore", message="The AccumulateGrad node's stream does not match")
    warnings.filterwarnings("ignore", message=r"\s*(``instantiate_classes``|By default only one)")
