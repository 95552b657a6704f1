"""What a user asks of `fit`, `validate` or `test`: configs, arguments and values from Python."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from importlib import import_module
from itertools import chain, pairwise
from pathlib import Path
from typing import Any

import yaml

from lightning_modules.tasks import find_class
from spanwright.locations import shipped_configs
from spanwright.training.config_files import Config, is_task, nest, read_config, stack

DATA_PATHS = ("train", "val", "test", "articles", "unlabelled")
SECTIONS = ("model", "data", "trainer", "wandb", "adapt")


@dataclass
class AdaptOptions:
    """What `fit` chooses from the corpus. It changes no option that you give.

    Args:
        multilingual: The model's options for text that is not English, if you name no encoder.
        least_steps: A corpus that would make fewer steps gets smaller batches and more epochs.
        few_examples: The model's options for a corpus that gets more epochs.
        least_val_spans: Fewer validation spans choose neither an epoch nor a threshold, and so
            few are not held out.
    """

    multilingual: dict[str, Any] | None = None
    least_steps: int = 0
    few_examples: dict[str, Any] | None = None
    least_val_spans: int = 0


@dataclass(frozen=True)
class Options:
    """What a user asks for. Each part overrides the one before it.

    Attributes:
        configs: The names of shipped configs, or files.
        arguments: LightningCLI's share of a command line.
        values: Options from Python, by their names with or without a section.
        help: What `--help` shows above the resolved options.
    """

    configs: Sequence[str] = ()
    arguments: Sequence[str] = ()
    values: Mapping[str, Any] = field(default_factory=dict)
    help: str = ""

    def stacked(self, base: Config | None = None) -> Config:
        """Lay the configs over a base, which is `tagger` unless there is one or a task is named."""
        configs = [read_config(name) for name in self.configs]
        if base is None:
            base = {} if any(map(is_task, configs)) else read_config("tagger")
        return stack(configs, base)

    def names_task(self) -> bool:
        return is_task(self.stacked({})) or "class_path" in self.model_options()

    def check_classes(self, saved: Config) -> None:
        """Refuse a saved config whose classes the user has neither imported nor named."""
        for class_path in _class_paths([self.stacked({}), nest(self.values)]):
            with suppress(ImportError, ValueError):  # `Setup` says what is wrong with it.
                import_module(class_path.rpartition(".")[0])
        for class_path in _class_paths(saved):
            find_class(class_path, object)

    def given(self, more: Sequence[Config] = ()) -> set[str]:
        """Name the options that the user has set, and not just a shipped config.

        Args:
            more: Other settings of the user's own.
        """
        files = [read_config(name) for name in self.configs if name not in shipped_configs()]
        files += [*more, *_whole_sections(self.arguments)]
        configs = [*files, *(own for file in files for own in file.get("for_task", {}).values())]
        names = {name for config in (*configs, nest(self.values)) for name in names_in(config)}
        # From Python, an option may come without its section.
        names |= {f"{section}.{name}" for section in SECTIONS for name in self.values}
        return names | {".".join(flag.split(".")[:2]) for flag in flags_in(self.arguments)}

    def model_options(self) -> set[str]:
        """Name the model's options among those that are `given`, without their section."""
        return {name.removeprefix("model.") for name in self.given() if name.startswith("model.")}


def change_paths(option: Any, change: Callable[[str], str]) -> Any:
    """Change each of the paths that an option holds: none, one or a list."""
    if isinstance(option, list):
        return list(map(change, option))
    return None if option is None else change(option)


def _class_paths(settings: Any) -> Iterator[str]:
    if isinstance(settings, dict):
        if isinstance(settings.get("class_path"), str):
            yield settings["class_path"]
        settings = list(settings.values())
    if isinstance(settings, list):
        for inner in settings:
            yield from _class_paths(inner)


def flags_in(arguments: Sequence[str]) -> list[str]:
    return [re.split("[=+]", argument[2:])[0] for argument in arguments if argument[:2] == "--"]


def _whole_sections(arguments: Sequence[str]) -> Iterator[Config]:
    """Read the sections that are given at once, as in `--trainer FILE` or `--data '{...}'`."""
    parts = chain.from_iterable(a.split("=", 1) if a[:2] == "--" else [a] for a in arguments)
    for flag, value in pairwise(parts):
        if flag[:2] == "--" and flag[2:] in SECTIONS:
            with suppress(OSError, yaml.YAMLError):  # `Setup` says what is wrong with it.
                is_file = not value.startswith("{") and Path(value).is_file()
                own = yaml.safe_load(Path(value).read_bytes() if is_file else value)
                if isinstance(own, dict):
                    yield {flag[2:]: own}


def names_in(config: Config) -> list[str]:
    return [
        name
        for key, value in config.items()
        for name in ([f"{key}.{inner}" for inner in value] if key in SECTIONS else [key])
    ]
