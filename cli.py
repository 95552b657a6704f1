"""The `spanwright` command. It parses arguments and calls into the packages."""

import sys
from argparse import ArgumentParser
from collections.abc import Sequence
from functools import partial
from typing import Any, get_args

from spanwright import __version__, commands, console
from spanwright.commands.importing import add_import_option, import_modules
from spanwright.commands.matching import add_matching_options
from spanwright.commands.model_options import add_model_options
from spanwright.commands.output import OVERWRITE_HELP, add_output_options
from spanwright.commands.reading_options import add_reading_options
from spanwright.commands.serving import add_serving_options
from spanwright.commands.suggesting import add_suggesting_options
from standoff.formats import OutputFormat
from standoff.scoring import MetricName
from standoff.startup import own_process, slow_imports

# These take their options through LightningCLI, which is slow to import.
_TRAINER_COMMANDS = {
    "fit": "Train a model.",
    "validate": "Score a checkpoint on the validation data.",
    "test": "Score a checkpoint on the test data.",
}


def main(arguments: Sequence[str] | None = None) -> int:
    if arguments is None:
        own_process()
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    if arguments and arguments[0] in _TRAINER_COMMANDS:
        return console.run(partial(_run_trainer, arguments[0], arguments[1:]))
    if arguments[:1] in (["check"], ["experiment"]):
        known, fit_options = _parser().parse_known_args(arguments)
        options = {**vars(known), "fit_options": fit_options}
    else:
        options = vars(_parser().parse_args(arguments))
    return console.run(partial(_run, **options))


def _run_trainer(command: Any, arguments: list[str]) -> None:
    with slow_imports():
        from spanwright.commands import training

    if command == "fit":
        training.fit(arguments)
    else:
        training.evaluate(command, arguments)


def _run(command: str, allow_import: Sequence[str] = (), **options: Any) -> None:
    import_modules(allow_import)
    getattr(commands, command)(**options)


def _parser() -> ArgumentParser:
    parser = ArgumentParser(
        prog="spanwright", description="Train and run models that find and label spans of text."
    )
    parser.add_argument("--version", action="version", version=f"spanwright {__version__}")
    subcommands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def add(name: str, summary: str) -> ArgumentParser:
        return subcommands.add_parser(name, help=summary, description=summary, allow_abbrev=False)

    for name, summary in _TRAINER_COMMANDS.items():
        add(name, summary)
    _predict_options(add("predict", "Find spans in raw text or a corpus, or label its spans."))
    add_matching_options(add("match", "Mark the terms and patterns of a list, with no model."))
    add_suggesting_options(add("suggest", "Choose the documents most worth annotating next."))
    add_serving_options(
        add("serve", "Answer HTTP requests, Label Studio and doccano with a model.")
    )
    _check_options(add("check", "Show what is in a corpus, and what is wrong with it."))

    _experiment_options(add("experiment", "Run variants over seeds, and tabulate the differences."))

    score = add("score", "Score predictions against gold spans.")
    score.add_argument("gold", help="the gold corpus; alone, a file with gold and predicted tags")
    score.add_argument("predicted", nargs="?", help="the predictions")
    score.add_argument("--json", dest="as_json", action="store_true", help="print JSON")

    report = add("report", "Write one HTML file that shows each error in its text.")
    report.add_argument("gold", help="the gold corpus")
    report.add_argument("predicted", help="the predictions")
    report.add_argument("-o", "--output", required=True, help="the HTML file")

    compare = add("compare", "Say whether two systems differ by more than noise.")
    compare.add_argument("gold", help="the gold corpus")
    compare.add_argument("predicted", nargs="+", help="A and B; with --against, each seed of A")
    compare.add_argument("--against", nargs="+", default=[], metavar="B", help="each seed of B")
    compare.add_argument(
        "--paired", action="store_true", help="both sides are the same models, in the same order"
    )
    compare.add_argument("--json", dest="as_json", action="store_true", help="print JSON")

    for comparing in (score, report, compare):
        comparing.add_argument(
            "--metric",
            choices=get_args(MetricName),
            help="default: overlap or labels for PTC gold, accuracy for CoNLL-U, otherwise exact",
        )
        add_reading_options(comparing)

    convert = add("convert", "Write a corpus in another format.")
    convert.add_argument("source", help="a file or folder; - is standard input")
    convert.add_argument("target", help="a file or folder; - is standard output")
    convert.add_argument("--to", choices=get_args(OutputFormat), help="default: by the suffix")
    convert.add_argument("--overwrite", action="store_true", help=OVERWRITE_HELP)
    add_reading_options(convert)

    export = add("export", "Write a model folder that runs with onnxruntime and no torch.")
    export.add_argument("model", help="a model folder, a run folder, a checkpoint or a hub id")
    export.add_argument("output", help="a new folder")
    export.add_argument("--int8", action="store_true", help="quantise the encoder, for speed")
    export.add_argument(
        "--sample",
        metavar="PATH",
        help="the text to fit int8 to and check on (default: the run's own)",
    )
    add_import_option(export)
    add_reading_options(export)

    download = add("download", "Fetch a benchmark into $SPANWRIGHT_DATA (default ./data).")
    download.add_argument("name", help="a benchmark or its config, such as conll2000 or chunking")

    fetch = add("fetch", "Download an encoder ahead, for machines with no network.")
    fetch.add_argument("encoder", help="its name on huggingface.co")
    fetch.add_argument("-o", "--output", help="a folder to save it in, besides the cache")
    return parser


def _predict_options(parser: ArgumentParser) -> None:
    add_model_options(parser)
    add = parser.add_argument
    add("inputs", nargs="+", metavar="input", help="a file or folder; - is standard input")
    add_output_options(parser)
    add("--shard", default="0/1", metavar="I/N", help="every Nth document, from the Ith (from 0)")
    add_reading_options(parser)


def _check_options(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("paths", nargs="+", metavar="path", help="a file or folder")
    add("--model", help="rank probable annotation errors with this model")
    add(
        "--config",
        nargs="+",
        action="extend",
        default=[],
        help="rank them with models trained on the other folds; takes fit's other options too",
    )
    add("--folds", type=int, help="how many such models (default: 5)")
    add("--top", type=int, default=20, help="how many suspects the text shows (default: 20)")
    add("--json", dest="as_json", action="store_true", help="print JSON")
    add_import_option(parser)
    add_reading_options(parser)


def _experiment_options(parser: ArgumentParser) -> None:
    parser.epilog = "Other options are fit's, such as --trainer.max_epochs 2, and apply last."
    add = parser.add_argument
    many = partial(add, nargs="+", action="extend", default=[])
    add("file", help="a YAML file, or the name of a shipped experiment")
    many("-c", "--config", metavar="OVERLAY", help="laid over every variant, such as cpu or 3x1080")
    add("--seeds", nargs="+", type=int, metavar="SEED", help="in place of the file's")
    add("--run_dir", default="runs/experiments", help="for models and tables (%(default)s)")
    add("--dry_run", action="store_true", help="check the file and list the runs")
    add("--table_only", action="store_true", help="tabulate what is done, and train nothing")
    add("--submit", choices=["slurm", "local"], help="run as job arrays, through submitit")
    many("--job", metavar="NAME=VALUE", help="submitit's parameters, such as slurm_partition=gpu")
    add("--wandb_report", action="store_true", help="save a W&B report that compares the variants")
    add_import_option(parser)


if __name__ == "__main__":
    sys.exit(main())
