"""The `spanwright` command. It parses arguments and calls into the packages."""

import argparse
import sys
from collections.abc import Sequence
from functools import partial
from typing import get_args

from spanwright import commands, console
from standoff.formats import Format
from standoff.scoring import MetricName

# These take their options through LightningCLI, which is slow to import.
_TRAINER_COMMANDS = {
    "fit": "Train a model.",
    "validate": "Score a checkpoint on the validation data.",
    "test": "Score a checkpoint on the test data.",
}


def main(arguments: Sequence[str] | None = None) -> int:
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    if arguments and arguments[0] in _TRAINER_COMMANDS:
        return console.run(partial(_run_trainer, arguments[0], arguments[1:]))
    options = vars(_parser().parse_args(arguments))
    return console.run(partial(getattr(commands, options.pop("command")), **options))


def _run_trainer(command: str, arguments: list[str]) -> None:
    from spanwright import training

    getattr(training, command)(arguments)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="spanwright", description="Train and run models that find and label spans of text."
    )
    subcommands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def add(name: str, summary: str) -> argparse.ArgumentParser:
        return subcommands.add_parser(name, help=summary, description=summary, allow_abbrev=False)

    for name, summary in _TRAINER_COMMANDS.items():
        add(name, summary)

    predict = add("predict", "Find spans in raw text or a corpus, or label its spans.")
    predict.add_argument("model", help="a model folder, a run folder or a checkpoint")
    predict.add_argument(
        "inputs", nargs="+", metavar="input", help="a file or folder; - is standard input"
    )
    predict.add_argument("-o", "--output", help="where to write (default: standard output)")
    predict.add_argument(
        "--to",
        choices=[*(name for name in get_args(Format) if name != "text"), "marked"],
        help="the output's format (default: by its suffix, or jsonl); marked is for reading",
    )
    predict.add_argument("--device", help="cpu, cuda or cuda:N (default: a GPU if there is one)")
    predict.add_argument("--batch_size", type=int, default=32, help="examples run at once")
    for option, purpose in (
        ("--ensemble", "another member, with the same labels"),
        ("--classifier", "a classifier that labels what the tagger finds"),
    ):
        predict.add_argument(
            option, action="append", default=[], metavar="MODEL", help=f"{purpose} (repeatable)"
        )
    predict.add_argument(
        "--combine",
        choices=["union", "vote"],
        help="how taggers combine (default: union if untyped, otherwise vote)",
    )
    predict.add_argument(
        "--rules", help="post-processing in place of the models' own, as a YAML list; [] for none"
    )
    _add_reading_options(predict)

    score = add("score", "Score predictions against gold spans.")
    score.add_argument("gold", help="the gold corpus; alone, a file with gold and predicted tags")
    score.add_argument("predicted", nargs="?", help="the predictions")
    score.add_argument(
        "--metric",
        choices=get_args(MetricName),
        help="default: overlap or labels for PTC gold, otherwise exact",
    )
    score.add_argument("--json", dest="as_json", action="store_true", help="print JSON")
    _add_reading_options(score)

    fetch = add("fetch", "Download an encoder ahead, for machines with no network.")
    fetch.add_argument("encoder", help="its name on huggingface.co")
    fetch.add_argument("-o", "--output", help="a folder to save it in, besides the cache")
    return parser


def _add_reading_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--format",
        choices=get_args(Format),
        help="the input's format (default: by path and content)",
    )
    parser.add_argument("--encoding", default="utf-8", help="the input's encoding (default: utf-8)")
    parser.add_argument("--articles", help="the folder of texts for PTC labels, if not beside them")


if __name__ == "__main__":
    sys.exit(main())
