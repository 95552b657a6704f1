"""Resolving configs and options, through LightningCLI, into settings, a model and its data."""

import argparse
import difflib
import json
import os
import re
from collections.abc import Mapping
from copy import deepcopy
from dataclasses import replace
from pathlib import Path
from typing import Any, NoReturn

import yaml
from pytorch_lightning.cli import LightningArgumentParser, LightningCLI

from datamodules.base import SpanDataModule
from datamodules.reading import each_path
from lightning_modules.base import SpanModule
from lightning_modules.tasks import import_class, name_of
from postprocess.rules.terms import change_files
from spanwright.download import download_hint
from spanwright.locations import find_data
from spanwright.training.config_files import Config, merge, nest
from spanwright.training.options import (
    DATA_PATHS,
    SECTIONS,
    AdaptOptions,
    Options,
    change_paths,
    flags_in,
    names_in,
)
from spanwright.training.tracking import WandbOptions
from standoff.errors import ConfigError

_TRAINER_DEFAULTS = {
    "devices": 1,
    "max_epochs": 10,
    "gradient_clip_val": 1.0,
    "num_sanity_val_steps": 0,
    "enable_model_summary": False,
}
# From Python, these may be given as objects, which no config can hold.
_TRAINER_OBJECTS = ("accelerator", "callbacks", "logger", "plugins", "profiler", "strategy")
# What other libraries call these options, which is too unlike our names for a close match.
_ALIASES = {"seed": "seed_everything", "epochs": "trainer.max_epochs", "lr": "model.learning_rate"}


class Setup(LightningCLI):
    """The settings, model and data module that some options describe. It makes no trainer.

    Args:
        config: Settings from files, which the options' arguments and values override.

    Attributes:
        settings: The whole resolved config, in plain types, with absolute paths.
        trainer_options: The arguments for the `Trainer`, with callbacks and the like made.
    """

    model: SpanModule[Any, Any]
    datamodule: SpanDataModule[Any, Any]

    def __init__(self, command: str, config: Config, options: Options | None = None) -> None:
        self._command, self._options = command, options or Options()
        self._objects: dict[str, Any] = {}
        self._values = nest(self._options.values)
        self._file_config = {
            **config,
            **{key: dict(config.get(key, {})) for key in ("model", "data")},
        }
        if "teacher" in config:
            self._file_config["teacher"] = each_path(config["teacher"])
        paths = {}
        for section in ("model", "data"):
            from_file = self._file_config[section].pop("class_path", None)
            given = self._values.get(section, {}).pop("class_path", from_file)
            paths[section] = name_of(given) if isinstance(given, type) else given
        super().__init__(
            import_class(paths["model"], SpanModule),
            import_class(paths["data"], SpanDataModule),
            save_config_callback=None,
            trainer_defaults=_TRAINER_DEFAULTS,
            seed_everything_default=42,
            args=list(self._options.arguments),
            run=False,
            auto_configure_optimizers=False,
            load_from_checkpoint_support=False,
        )
        self.settings: Config = yaml.safe_load(self.parser.dump(self.config, skip_unset=False))
        for section, class_path in paths.items():
            self.settings[section] = {"class_path": class_path, **self.settings[section]}
        self.datamodule.missing_data_hint = download_hint

    def change(self, changes: Mapping[str, Any]) -> None:
        """Change some options, named as on the command line, before the model is built."""
        sections = nest(changes)
        if unknown := sections.get("model", {}).keys() - self.settings["model"].keys():
            raise ConfigError(f"There is no option --model.{min(unknown)}.")
        self.settings = merge(self.settings, sections)
        self.model.settings = replace(self.model.settings, **sections.get("model", {}))
        self.trainer_options |= sections.get("trainer", {})
        self.datamodule.change(**sections.get("data", {}))

    def copy(self) -> "Setup":
        """Return another model and data module with these settings and documents.

        It has none of the user's loggers, nor any callbacks that were given as objects.
        """
        objects = {n: v for n, v in self._objects.items() if n not in ("callbacks", "logger")}
        values = {f"trainer.{name}": value for name, value in deepcopy(objects).items()}
        other = Setup(self._command, self.settings, Options(values=values))
        other.trainer_options["logger"] = False
        for split, documents in self.datamodule.given().items():
            other.datamodule.provide(split, documents)
        return other

    def init_parser(self, **kwargs: Any) -> LightningArgumentParser:
        parser = _Parser(
            prog=f"spanwright {self._command}", usage=argparse.SUPPRESS, allow_abbrev=False
        )
        parser.own_help = self._options.help
        return parser

    def add_arguments_to_parser(self, parser: LightningArgumentParser) -> None:
        parser.add_argument("--name", type=str, default="run", help="Names the run's folder.")
        parser.add_argument(
            "--patience",
            type=int | None,
            default=None,
            help="Stop after this many validations without a better F1.",
        )
        parser.add_argument(
            "--checkpoint_every",
            type=int,
            default=2,
            help="Epochs between periodic checkpoints; 0 keeps only the best and the last.",
        )
        parser.add_argument(
            "--save_minutes",
            type=float,
            default=10.0,
            help="Minutes between saves within an epoch, which is the most that a kill can cost.",
        )
        parser.add_argument(
            "--rules",
            type=list[str | dict[str, Any]],
            default=[],
            help="Post-processing, in order, such as '[repetition, {gazetteer: {bonus: 0.4}}]'.",
        )
        parser.add_argument(
            "--teacher",
            type=str,
            nargs="*",
            default=[],
            metavar="MODEL",
            help="Label --data.unlabelled with these models together, and train no teacher.",
        )
        parser.add_argument(
            "--rounds",
            type=int,
            default=1,
            help="How often --data.unlabelled is labelled, each time by the last round's model.",
        )
        if self._command != "fit":
            parser.add_argument(
                "--min_score", type=float, default=0.0, help="Drop spans less probable than this."
            )
        for figure in ("recall", "precision") if self._command == "validate" else ():
            parser.add_argument(
                f"--min_{figure}",
                type=float | None,
                default=None,
                help=f"Find and print a threshold that gives at least this {figure}, such as 0.95.",
            )
        parser.add_argument(
            "--threshold",
            type=float | None,
            default=None,
            help="In place of one tuned on validation data; lower finds more spans.",
        )
        parser.add_class_arguments(AdaptOptions, "adapt")
        parser.add_class_arguments(WandbOptions, "wandb")

    def parse_arguments(self, parser: LightningArgumentParser, args: Any) -> None:
        known = {name[2:] for action in parser._actions for name in action.option_strings}
        for name in (*names_in(self._file_config), *flags_in(args)):
            _check_is_known(name, known, parser.prog)
        parser.set_defaults(parser.parse_object(self._file_config).as_dict())
        self.config = parser.parse_args(args)
        if self._values:
            self.config = parser.parse_object(self._plain_values(known), namespace=self.config)
        if str(devices := self.config["trainer.devices"]).isdigit():
            # From the command line it would stay text, and differ from a file's number.
            self.config["trainer.devices"] = int(devices)
        # Absolute, so that the run can be tested or resumed from any folder.
        for option in (f"data.{name}" for name in DATA_PATHS):
            self.config[option] = change_paths(self.config[option], _absolute_data)
        self.config["rules"] = change_files(
            self.config["rules"], lambda file: str(Path(file).expanduser().absolute())
        )
        for option in ("model.encoder", "model.init_from", "teacher"):
            if self.config.get(option):
                self.config[option] = change_paths(self.config[option], _absolute_model)

    def instantiate_classes(self) -> None:
        try:
            made = self.parser.instantiate(self.config)
        except ValueError as error:
            # jsonargparse lists what a callback or a logger raised among the types that it tried.
            tried = str(error).rpartition("Errors:")[2].partition("Given value")[0]
            reason = " ".join(re.sub(r"^ *- (Expected a .*)?", "", tried, flags=re.M).split())
            raise ConfigError(f"A class in the options cannot be made: {reason}") from error
        self.model, self.datamodule = made["model"], made["data"]
        self.trainer_options: dict[str, Any] = {**made["trainer"], **self._objects}

    def _plain_values(self, known: set[str]) -> Config:
        """Give each value from Python its section, and set the trainer's objects aside."""
        values: dict[str, Any] = {}
        for name in names_in(self._values):
            section, _, short = name.rpartition(".")
            value = (self._values[section] if section else self._values)[short]
            if name not in known:
                matches = [f"{each}.{name}" for each in SECTIONS if f"{each}.{name}" in known]
                if len(matches) > 1:
                    raise ConfigError(f"{name} could be {' or '.join(matches)}. Give one of those.")
                name = matches[0] if matches else name
            _check_is_known(name, known, f"spanwright {self._command}")
            try:
                values[name] = json.loads(json.dumps(value, default=os.fspath))
            except TypeError:
                if name.removeprefix("trainer.") not in _TRAINER_OBJECTS:
                    raise ConfigError(f"{name} cannot be a {type(value).__name__}.") from None
                self._objects[short] = value
        # The config must not say that the run was logged to W&B.
        return values | ({"trainer.logger": False} if "logger" in self._objects else {})


def _absolute_data(name: str) -> str:
    return str(Path(find_data(name)).absolute())


def _absolute_model(name: str) -> str:
    """Leave a name that is no file or folder as it is, since it may be one on the hub."""
    path = Path(name).expanduser()
    return str(path.absolute()) if path.exists() else name


class _Parser(LightningArgumentParser):
    """Reports a bad option in one message, without pages of usage."""

    own_help = ""

    def error(self, message: str, ex: Exception | None = None) -> NoReturn:
        # For an optional value, jsonargparse lists each type that it tried, over many lines.
        tried = re.search(
            r'key "(\S+)":.*?Union subtypes\s*Subtypes: \[(.*?)\]\n.*Given value: (.*)',
            message,
            re.S,
        )
        if tried and "class_path" not in tried[3]:
            types = re.sub(r"<class '(.*?)'>", r"\1", tried[2]).replace("NoneType", "null")
            message = f"--{tried[1]} cannot be {tried[3].strip()}. It takes: {types}."
        raise ConfigError(f"{message.strip()}\nSee `{self.prog} --help`.") from ex

    def format_help(self, *formatter: Any) -> str:
        return f"usage: {self.prog} [options]\n\n{self.own_help}\n{super().format_help(*formatter)}"


def _check_is_known(name: str, known: set[str], program: str) -> None:
    # An option that takes a class has that class's options below it.
    if ".".join(name.split(".")[:2]) in known:
        return
    by_short_name = {each.rpartition(".")[2]: each for each in known} if "." not in name else {}
    usual = _ALIASES.get(name.rpartition(".")[2], name)
    close = difflib.get_close_matches(usual, sorted({*known, *by_short_name}), n=1)
    remedy = f"See `{program} --help`."
    if close:
        remedy = f"Did you mean --{close[0] if close[0] in known else by_short_name[close[0]]}?"
    raise ConfigError(f"There is no option --{name}. {remedy}")
