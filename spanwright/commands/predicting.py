"""`predict`, which checks all that it can before it loads a model."""

import re
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import Any

from spanwright.commands.model_options import ModelOptions
from spanwright.commands.output import Form, Output
from spanwright.locations import find_data
from standoff import formats
from standoff.errors import ConfigError


def predict(
    inputs: Sequence[str],
    *,
    shard: str,
    output: str | None,
    to: Form | None,
    overwrite: bool,
    batch_size: int | None,
    **options: Any,
) -> None:
    """Predict. `options` are those of `ModelOptions` and of reading."""
    model, reading = ModelOptions.take(options), options
    paths = [Path(find_data(name)) for name in inputs]
    protected = [*paths, *model.files()]
    if articles := reading.get("articles"):
        protected.append(Path(articles))
    target = Output(output, to, overwrite, protected)
    first, step = _parse_shard(shard)
    # The rules are for the model's labels, which replace those of the input.
    labels = formats.LabelMap(reading.pop("labels", None) or ())
    documents = islice(formats.stream(paths, purpose="input", **reading), first, None, step)

    loaded = model.load()
    labels.check_used(loaded.labels)
    # On a screen the output is its own progress, and a bar would be written through it.
    predicted = loaded.stream(documents, batch_size=batch_size, progress=not target.is_on_screen)
    target.write(map(labels.apply, predicted))


def _parse_shard(shard: str) -> tuple[int, int]:
    match = re.fullmatch(r"([0-9]+)/([0-9]+)", shard)
    if not match or int(match[1]) >= int(match[2]):
        raise ConfigError(f"--shard is {shard}. Give I/N with I from 0 to N - 1, such as 0/8.")
    return int(match[1]), int(match[2])
