"""The README.md of a model folder, in the form that the Hugging Face hub shows."""

from pathlib import Path
from typing import Any

import yaml

from lightning_modules.blueprint import Blueprint
from standoff.display import plain_markdown
from standoff.files import write_text

CARD = "README.md"
_TEST_HEADING = "## Test scores"


def make_card(blueprint: Blueprint, run: dict[str, Any], *, classifies: bool) -> str:
    """Describe a model from its best checkpoint, naming files but not where they lay."""
    settings, data = blueprint.settings, run["config"]["data"]
    header: dict[str, Any] = {"library_name": "spanwright", "tags": ["spanwright"]}
    encoder = settings["encoder"]
    if Path(encoder).is_absolute():
        encoder = Path(encoder).name
    elif "/" in encoder:
        header["base_model"] = encoder
    gazetteer = blueprint.knowledge.gazetteer
    parts = [
        f"---\n{yaml.safe_dump(header)}---",
        f"# {plain_markdown(run['config']['name'])}",
        f"A Spanwright model that {'labels given spans' if classifies else 'finds spans'} of text, "
        f"fine-tuned from {plain_markdown(encoder)}.",
        "```sh\nspanwright predict MODEL INPUT  # MODEL is this folder, or its id on the hub\n```",
        "## Labels",
        "\n".join(f"- {plain_markdown(label)}" for label in blueprint.labels),
        "## Data",
        f"Trained on {len(blueprint.training_texts)} distinct texts from "
        f"{plain_markdown(Path(data['train']).name)}"
        + (
            f", starting from a model that had seen {n}."
            if (n := len(blueprint.inherited_texts))
            else "."
        ),
        "This folder holds hashes of those texts, and none of the text itself."
        if gazetteer is None
        else f"**This folder holds training text:** spanwright.json has a gazetteer, whose "
        f"{len(gazetteer)} keys are the training spans' phrases, lower-cased and stemmed.",
    ]
    if run["score"]:
        parts += [
            "## Validation scores",
            f"On {_source(data['val'])}, before any rules. They chose epoch {run['epoch']}, so "
            "they flatter the model.",
            _table(run["score"]),
        ]
    return "\n\n".join(parts) + "\n"


def add_test_scores(folder: Path, score: dict[str, Any], data: str | None) -> None:
    """Append the run's test scores once, leaving whatever the user has written."""
    path = folder / CARD
    if path.is_file() and _TEST_HEADING not in (card := path.read_text(encoding="utf-8")):
        write_text(path, f"{card}\n{_TEST_HEADING}\n\nOn {_source(data)}.\n\n{_table(score)}\n")


def exported_card(source: Path, *, int8: bool) -> str:
    """The card of the model in `source`, if it has one, and what the export changed."""
    path = source / CARD
    original = f"{path.read_text(encoding='utf-8')}\n" if path.is_file() else ""
    return (
        f"{original}## Export\n\nThis is a Spanwright model whose encoder is an ONNX graph, run "
        "through onnxruntime."
        + (" It is quantised to int8; any scores above are the original's.\n" if int8 else "\n")
    )


def _source(path: str | None) -> str:
    return plain_markdown(Path(path).name) if path else "documents held out of the training data"


def _table(score: dict[str, Any]) -> str:
    rows = [
        ("**Overall**", score),
        *((plain_markdown(label), row) for label, row in score["labels"].items()),
    ]
    lines = [f"| Metric `{score['metric']}`, % | Precision | Recall | F1 |", "|---|--:|--:|--:|"]
    for name, row in rows:
        figures = (f"{100 * row[key]:.2f}" for key in ("precision", "recall", "f1"))
        lines.append(f"| {' | '.join([name, *figures])} |")
    return "\n".join(lines)
