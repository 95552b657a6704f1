"""The options that say which model predicts, and how. Several commands share them."""

from argparse import ArgumentParser
from collections.abc import Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self

import spanwright
from spanwright.commands.importing import add_import_option

if TYPE_CHECKING:
    from spanwright.inference.model import Model

# What transformers keeps in the folder of a token-classification model.
_TRANSFORMERS_FILES = (
    *("config.json", "*.safetensors*", "pytorch_model*", "README.md"),
    *("tokenizer*", "*_tokens*.json", "vocab.*", "merges.txt", "*.model", "bpe.codes"),
)


@dataclass(frozen=True)
class ModelOptions:
    """What those options say, before any model is loaded."""

    model: str
    ensemble: Sequence[str]
    combine: Literal["union", "vote"] | None
    classifier: Sequence[str]
    rules: str | None
    min_score: float
    threshold: float | None
    device: str | None
    precision: Literal["fp32", "bf16"]

    @classmethod
    def take(cls, options: dict[str, Any]) -> Self:
        """Remove them from a command's options."""
        return cls(**{field.name: options.pop(field.name) for field in fields(cls)})

    @property
    def names(self) -> list[str]:
        return [self.model, *self.ensemble, *self.classifier]

    def files(self) -> list[Path]:
        return model_files(self.names, self.rules)

    def load(self) -> "Model":
        options = vars(self) | {"rules": parse_rules(self.rules)}
        return spanwright.load(options.pop("model"), **options)


def add_model_options(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("model", help="a model folder, a run folder, a checkpoint or a Hugging Face hub id")
    add("--min_score", type=float, default=0.0, help="drop spans less probable than this")
    add("--threshold", type=float, help="in place of the tuned one; lower finds more spans")
    add(
        "--rules", help="in place of the model's own: a YAML list, [] or an experiment's .json file"
    )
    for option, purpose in (
        ("--ensemble", "another member, with the same labels"),
        ("--classifier", "a classifier that labels what the model finds"),
    ):
        add(option, action="append", default=[], metavar="MODEL", help=f"{purpose} (repeatable)")
    add(
        "--combine",
        choices=["union", "vote"],
        help="combine members' final spans (default: average their probabilities, if they can be)",
    )
    add("--device", help="cpu, cuda or cuda:N (default: a GPU if there is one)")
    add(
        "--precision",
        choices=["fp32", "bf16"],
        default="fp32",
        help="bf16 is faster on hardware that has it, and moves scores a little (default: fp32)",
    )
    add("--batch_size", type=int, help="the most examples run at once (default: by their length)")
    add_import_option(parser)


def parse_rules(rules: str | None) -> Any:
    """Turn `--rules` into what `spanwright.load` takes."""
    if rules is None:
        return None
    if rules.endswith(".json"):
        return Path(rules)
    from spanwright.yaml_files import parse_yaml

    return parse_yaml(rules, f"--rules {rules}") or []


def model_files(models: Sequence[str], rules: str | None) -> list[Path]:
    """The checkpoints, the files of the model folders and the term lists that the options name."""
    from lightning_modules.saving.model_folder import DESCRIPTION, FILE_PATTERNS
    from lightning_modules.saving.run_folder import RunFolder

    paths = [Path(model).expanduser() for model in models]
    folders = [folder for path in paths for folder in (path, RunFolder(path).model)]
    folders = [folder for folder in folders if (folder / DESCRIPTION).is_file()]
    files = (file for folder in folders for each in FILE_PATTERNS for file in folder.glob(each))
    foreign = [path for path in paths if (path / "config.json").is_file()]
    theirs = (file for path in foreign for each in _TRANSFORMERS_FILES for file in path.glob(each))
    return [*(path for path in paths if path.is_file()), *files, *theirs, *_term_files(rules)]


def _term_files(rules: str | None) -> list[Path]:
    from postprocess.rules.terms import change_files

    files: list[str] = []
    if isinstance(specs := parse_rules(rules), list):
        change_files(specs, files.append)
    return list(map(Path, files))
