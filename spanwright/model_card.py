"""The README.md of a model folder, in the form that the Hugging Face hub shows."""

import re
from pathlib import Path
from typing import Any

from huggingface_hub import ModelCardData

from datamodules.reading import each_path
from lightning_modules.saving.checkpoint import RunRecord
from lightning_modules.saving.description import Description
from lightning_modules.saving.model_folder import CARD, REQUIREMENTS
from standoff.display import plain_markdown
from standoff.files import write_text

# A section of scores as it is written here, around any lines that the user has added to it.
_SCORES = (
    r"^## {} scores\n+((?:(?!## |\|).*\n)*?)(?:On .*\n+)?((?:(?!## |\||On ).*\n)*)(?:\|.*\n?)+"
)


def make_card(description: Description, best: RunRecord, texts: int) -> str:
    """Describe a model from its best checkpoint, naming files but not where they lay.

    Args:
        texts: How many distinct texts it was trained on.
    """
    spec, encoder = description.spec, description.spec.settings.encoder
    base_model = encoder if "/" in encoder else None
    header = ModelCardData(library_name="spanwright", tags=["spanwright"], base_model=base_model)
    does = "finds spans" if description.featurizer_class.kind.finds_spans else "labels given spans"
    gazetteer, start = spec.knowledge.gazetteer, best.config["model"]["init_from"]
    parts = [
        f"---\n{header.to_yaml()}\n---",
        f"# {plain_markdown(best.config['name'])}",
        f"A Spanwright model that {does} of text, fine-tuned from {plain_markdown(encoder)}.",
        "```sh\nspanwright predict MODEL INPUT  # MODEL is this folder, or its id on the hub\n```",
        "## Labels",
        "\n".join(f"- {plain_markdown(label)}" for label in spec.learned.labels),
        "## Data",
        f"Trained on {texts} distinct texts from {_source(best.config['data']['train'])}"
        + (", starting from an earlier Spanwright model." if start else "."),
        "This folder holds none of the text, and no hash of it, but may list its abbreviations "
        "and common words."
        if gazetteer is None
        else f"**This folder holds training text:** spanwright.json has a gazetteer, whose "
        f"{len(gazetteer)} keys are the training spans' phrases, lower-cased and stemmed.",
    ]
    if pool := best.config["data"].get("unlabelled"):
        parts.append(f"It was also trained on model-labelled text from {_source(pool)}.")
    if terms := spec.knowledge.terms:
        parts.append(
            f"**This folder holds a term list:** spanwright.json has its {len(terms)} entries."
        )
    return "\n\n".join(parts) + "\n" + _validation_section(best)


def update_card(card: str, best: RunRecord) -> str:
    """Replace the scores of earlier weights, and keep all that the user has written."""
    return _without(_without(card, "Validation"), "Test") + _validation_section(best)


def add_test_scores(folder: Path, score: dict[str, Any], data: str | None) -> None:
    """Put these test scores in place of any others, and keep what the user has written."""
    path, section = folder / CARD, f"\n## Test scores\n\nOn {_source(data)}.\n\n{_table(score)}\n"
    if path.is_file() and section not in (card := path.read_text(encoding="utf-8")):
        write_text(path, _without(card, "Test") + section)


def exported_card(source: Path, *, int8: bool) -> str:
    """The card of the model in `source`, if it has one, and what the export changed."""
    path = source / CARD
    original = f"{path.read_text(encoding='utf-8')}\n" if path.is_file() else ""
    return (
        f"{original}## Export\n\nThis is a Spanwright model in ONNX. It needs no torch, only "
        f"Spanwright and the packages in {REQUIREMENTS}."
        + (" It is quantised to int8; any scores above are the original's.\n" if int8 else "\n")
    )


def _without(card: str, scores: str) -> str:
    return re.sub(_SCORES.format(scores), r"\1\2", card, flags=re.MULTILINE).rstrip("\n") + "\n"


def _validation_section(best: RunRecord) -> str:
    if not best.score:
        return ""
    return (
        f"\n## Validation scores\n\nOn {_source(best.config['data']['val'])}, before any rules. "
        f"They chose epoch {best.epoch}, so they flatter the model.\n\n{_table(best.score)}\n"
    )


def _source(option: str | list[str] | None) -> str:
    names = [plain_markdown(Path(path).name) for path in each_path(option)]
    return ", ".join(names) or "documents held out of the training data"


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
