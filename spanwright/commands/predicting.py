"""`predict`, which checks all that it can before it loads a model."""

import re
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import Literal, Unpack

import spanwright
from spanwright.commands.model_options import model_files, parse_rules
from spanwright.commands.output import Form, Output
from spanwright.locations import find_data
from standoff import formats
from standoff.errors import ConfigError
from standoff.formats import ReadOptions


def predict(
    model: str,
    inputs: Sequence[str],
    *,
    ensemble: Sequence[str],
    combine: Literal["union", "vote"] | None,
    classifier: Sequence[str],
    rules: str | None,
    min_score: float,
    threshold: float | None,
    shard: str,
    output: str | None,
    to: Form | None,
    overwrite: bool,
    device: str | None,
    precision: Literal["fp32", "bf16"],
    batch_size: int | None,
    **reading: Unpack[ReadOptions],
) -> None:
    paths = [Path(find_data(name)) for name in inputs]
    protected = [*paths, *model_files([model, *ensemble, *classifier], rules)]
    if articles := reading.get("articles"):
        protected.append(Path(articles))
    target = Output(output, to, overwrite, protected)
    first, step = _parse_shard(shard)
    # The rules are for the model's labels, which replace those of the input.
    labels = formats.LabelMap(reading.pop("labels", None) or ())
    documents = islice(formats.stream(paths, purpose="input", **reading), first, None, step)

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
    # On a screen the output is its own progress, and a bar would be written through it.
    predicted = loaded.stream(documents, batch_size=batch_size, progress=not target.is_on_screen)
    target.write(map(labels.apply, predicted))


def _parse_shard(shard: str) -> tuple[int, int]:
    match = re.fullmatch(r"([0-9]+)/([0-9]+)", shard)
    if not match or int(match[1]) >= int(match[2]):
        raise ConfigError(f"--shard is {shard}. Give I/N with I from 0 to N - 1, such as 0/8.")
    return int(match[1]), int(match[2])
