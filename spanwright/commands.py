"""The commands that need no trainer. Heavy imports wait until the input has been checked."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

import spanwright
from spanwright.locations import find_data
from spanwright.marked import mark
from standoff import formats
from standoff.errors import ConfigError
from standoff.formats import Format
from standoff.scoring import MetricName, score_files


def predict(
    model: str,
    inputs: Sequence[str],
    *,
    ensemble: Sequence[str],
    combine: Literal["union", "vote"] | None,
    classifier: Sequence[str],
    rules: str | None,
    output: str | None,
    to: Format | Literal["marked"] | None,
    format: Format | None,
    encoding: str,
    articles: str | None,
    device: str | None,
    batch_size: int,
) -> None:
    paths = [Path(find_data(name)) for name in inputs]
    if to != "marked":
        models = [Path(name) for name in (model, *ensemble, *classifier)]
        model_files = [
            *models,
            *(file for path in models for file in path.glob("**/spanwright.json")),
        ]
        formats.check_output(output, to, [*paths, *model_files, *filter(None, [articles])])
    elif output not in (None, "-"):
        raise ConfigError("--to marked is for reading on screen. Leave out -o, or name a format.")
    documents = formats.read_many(paths, format=format, encoding=encoding, articles=articles)
    loaded = spanwright.load(
        model,
        ensemble=ensemble,
        combine=combine,
        classifier=classifier,
        rules=None if rules is None else _parse_yaml_rules(rules),
        device=device,
    )
    predicted = loaded.predict(documents, batch_size=batch_size, progress=True)
    if to == "marked":
        for document in predicted:
            print(mark(document))
    else:
        formats.write(predicted, output, format=to, inputs=paths)


def _parse_yaml_rules(rules: str) -> Any:
    import yaml

    try:
        return yaml.safe_load(rules) or []
    except yaml.YAMLError as error:
        raise ConfigError(
            f"--rules {rules} is not valid YAML. Write a list such as '[repetition, duplicates]'."
        ) from error


def score(
    gold: str,
    predicted: str | None,
    *,
    metric: MetricName | None,
    as_json: bool,
    format: Format | None,
    encoding: str,
    articles: str | None,
) -> None:
    result = score_files(
        find_data(gold),
        predicted and find_data(predicted),
        metric=metric,
        format=format,
        encoding=encoding,
        articles=articles,
    )
    print(json.dumps(result.to_json(), indent=2) if as_json else result.to_table())


def fetch(encoder: str, *, output: str | None) -> None:
    """Download an encoder into the Hugging Face cache, and copy it to a folder if one is named."""
    if output and Path(output).exists() and (Path(output).is_file() or any(Path(output).iterdir())):
        raise ConfigError(f"{output} already exists. Give -o a new or empty folder.")
    from lightning_modules.pretrained import load_pretrained

    pretrained = load_pretrained(encoder)
    if output:
        pretrained.save(Path(output))
        print(f"Saved. Train with --model.encoder {output}")
    else:
        print(f"{encoder} is in the Hugging Face cache. With no network, set HF_HUB_OFFLINE=1.")
