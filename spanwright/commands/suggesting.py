"""`suggest`, which checks all that it can before it loads a model."""

from argparse import ArgumentParser
from collections.abc import Sequence
from pathlib import Path
from typing import Any, cast

from spanwright.commands.model_options import ModelOptions, add_model_options
from spanwright.commands.output import Form, Output, add_output_options
from spanwright.commands.reading_options import add_reading_options
from standoff import formats
from standoff.formats import ReadOptions


def add_suggesting_options(parser: ArgumentParser) -> None:
    add_model_options(parser)
    add = parser.add_argument
    add("pool", nargs="+", help="a file or folder of texts to choose from; - is standard input")
    add("--count", type=int, required=True, metavar="N", help="how many documents to choose")
    add(
        "--exclude",
        nargs="+",
        action="extend",
        default=[],
        metavar="PATH",
        help="files whose texts are left out, such as earlier batches; or a run, for its data",
    )
    add(
        "--ignore_annotations",
        action="store_true",
        help="also choose among the pool's annotated documents, and replace their spans",
    )
    add_output_options(parser)
    add_reading_options(parser)


def suggest(
    pool: Sequence[str],
    *,
    count: int,
    exclude: Sequence[str],
    ignore_annotations: bool,
    output: str | None,
    to: Form | None,
    overwrite: bool,
    batch_size: int | None,
    **options: Any,
) -> None:
    """Suggest. `options` are those of `ModelOptions` and of reading."""
    from spanwright.suggesting.labelled import data_files
    from spanwright.suggesting.request import Request

    model, reading = ModelOptions.take(options), cast(ReadOptions, options)
    # The option is for the model's labels, which replace those of the pool.
    labels = formats.LabelMap(reading.pop("labels", None) or ())
    request = Request.from_files(pool, count, exclude, ignore_annotations, reading)
    protected = [
        *request.files,
        *request.excluded_paths,
        *model.files(),
        *data_files([*map(Path, model.names), *request.excluded_paths]),
        *map(Path, filter(None, [reading.get("articles")])),
    ]
    target = Output(output, to, overwrite, protected)

    loaded = model.load()
    labels.check_used(loaded.labels)
    target.write(map(labels.apply, request.answer(loaded, batch_size, progress=True)))
