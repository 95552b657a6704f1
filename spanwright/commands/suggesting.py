"""`suggest`, which checks all that it can before it loads a model."""

from argparse import ArgumentParser
from collections.abc import Sequence
from pathlib import Path
from typing import Literal, Unpack

import spanwright
from spanwright.commands.model_options import add_model_options, model_files, parse_rules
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
    model: str,
    pool: Sequence[str],
    *,
    count: int,
    exclude: Sequence[str],
    ignore_annotations: bool,
    ensemble: Sequence[str],
    combine: Literal["union", "vote"] | None,
    classifier: Sequence[str],
    rules: str | None,
    min_score: float,
    threshold: float | None,
    output: str | None,
    to: Form | None,
    overwrite: bool,
    device: str | None,
    precision: Literal["fp32", "bf16"],
    batch_size: int | None,
    **reading: Unpack[ReadOptions],
) -> None:
    from spanwright.suggesting.labelled import data_files
    from spanwright.suggesting.request import Request

    # The option is for the model's labels, which replace those of the pool.
    labels = formats.LabelMap(reading.pop("labels", None) or ())
    request = Request.from_files(pool, count, exclude, ignore_annotations, reading)
    models = [model, *ensemble, *classifier]
    protected = [
        *request.files,
        *request.excluded_paths,
        *model_files(models, rules),
        *data_files([*map(Path, models), *request.excluded_paths]),
        *map(Path, filter(None, [reading.get("articles")])),
    ]
    target = Output(output, to, overwrite, protected)

    loaded = spanwright.load(
        model,
        ensemble=ensemble,
        combine=combine,
        classifier=classifier,
        rules=parse_rules(rules),
        min_score=min_score,
        threshold=threshold,
        device=device,
        precision=precision,
    )
    labels.check_used(loaded.labels)
    target.write(map(labels.apply, request.answer(loaded, batch_size, progress=True)))
