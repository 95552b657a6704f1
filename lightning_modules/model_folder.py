"""The model folder: safetensors weights, the tokenizer and one versioned JSON file."""

import json
import re
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch
from huggingface_hub import snapshot_download
from safetensors.torch import load_model, save_model

from lightning_modules.base import SpanModule
from lightning_modules.blueprint import Blueprint, check_version
from lightning_modules.checkpoint import read_checkpoint
from lightning_modules.onnx_encoder import OnnxRuntime
from standoff.errors import ModelError
from standoff.files import checksum

DESCRIPTION = "spanwright.json"
WEIGHTS = "model.safetensors"
TOKENIZER = "tokenizer"
# In an export, this holds the encoder, and WEIGHTS only the head.
GRAPH = "encoder.onnx"
_HUB_ID = re.compile(r"\w[\w.-]*/\w[\w.-]*", re.ASCII)


def save_model_folder(
    module: SpanModule,
    folder: Path,
    extras: Mapping[str, str] | None = None,
    graph: Sequence[Path] = (),
) -> None:
    """Write the folder under another name and rename it, so that it is whole or absent.

    Args:
        extras: More text files, by name, that the user is free to edit.
        graph: The files of an exported encoder.
    """
    # The folder is made to be passed on; where its parts lay is nobody's business.
    settings = {
        name: Path(value).name if isinstance(value, str) and Path(value).is_absolute() else value
        for name, value in module.blueprint.settings.items()
    }
    blueprint = replace(module.blueprint, settings=settings)

    new, old = (folder.with_name(f".{folder.name}.{state}") for state in ("new", "old"))
    for leftover in (new, old):
        shutil.rmtree(leftover, ignore_errors=True)
    (new / TOKENIZER).mkdir(parents=True)
    blueprint.encoder.write_tokenizer(new / TOKENIZER)
    save_model(module, str(new / WEIGHTS))
    for file in graph:
        shutil.copyfile(file, new / file.name)
    files = sorted(path for path in new.rglob("*") if path.is_file())
    checksums = {path.relative_to(new).as_posix(): checksum(path) for path in files}
    description = json.dumps({**blueprint.describe(), "files": checksums}, indent=1)
    (new / DESCRIPTION).write_text(description + "\n", encoding="utf-8")
    for name, text in (extras or {}).items():
        (new / name).write_text(text, encoding="utf-8")
    # safetensors makes its file private, whatever the umask.
    shutil.copymode(new / DESCRIPTION, new / WEIGHTS)

    if folder.exists():
        folder.rename(old)
    new.rename(folder)
    shutil.rmtree(old, ignore_errors=True)


def load_module(path: Path) -> SpanModule:
    """Load a model folder, a run's folder, a checkpoint or a hub id, on the CPU."""
    path = locate(path)
    if path.suffix == ".ckpt" and not path.is_dir():
        checkpoint = read_checkpoint(path)
        module = _build(checkpoint.blueprint, path)
        module.load_state_dict(checkpoint.weights)
        return module.eval()
    blueprint, files = _read_description(path)
    if GRAPH in files:
        # The transformer tells its sizes and limits, and needs no memory for that.
        with torch.device("meta"):
            shell = blueprint.encoder.untrained_transformer()
        module = _build(blueprint, path, shell)
        module.encoder.hand_over(OnnxRuntime(path / GRAPH))
    else:
        module = _build(blueprint, path)
    try:
        load_model(module, path / WEIGHTS)
    except RuntimeError as error:
        raise _damaged(path, f"its weights do not fit {DESCRIPTION}") from error
    return module.eval()


def load_blueprint(path: Path) -> Blueprint:
    """Read only the description of whatever `load_module` takes."""
    path = locate(path)
    if path.suffix == ".ckpt" and not path.is_dir():
        return read_checkpoint(path).blueprint
    return _read_description(path)[0]


def locate(path: Path) -> Path:
    """Find the folder or checkpoint that a name stands for, fetching it if it is a hub id."""
    if (path / "model" / DESCRIPTION).is_file():
        return path / "model"
    # With a folder named like the owner at hand, it is a mistyped path, and not for the hub to see.
    if not _HUB_ID.fullmatch(path.as_posix()) or path.suffix == ".ckpt" or path.parent.exists():
        return path
    try:
        patterns = [DESCRIPTION, WEIGHTS, "README.md", f"{GRAPH}*", f"{TOKENIZER}/*"]
        folder = Path(snapshot_download(path.as_posix(), allow_patterns=patterns[:1]))
        # Any other kind of model would be gigabytes fetched in vain.
        if (folder / DESCRIPTION).is_file():
            folder = Path(snapshot_download(path.as_posix(), allow_patterns=patterns))
    except (OSError, ValueError) as error:
        raise ModelError(
            f"{path} is not a folder, and cannot be fetched from the Hugging Face hub: "
            f"{str(error).strip().splitlines()[0]}\n"
            "Check the name. A private model needs `hf auth login`."
        ) from error
    if not (folder / DESCRIPTION).is_file():
        raise ModelError(
            f"{path} on the hub is not a Spanwright model. To train on top of it, give it to "
            "`fit` as --model.encoder."
        )
    return folder


def _read_description(folder: Path) -> tuple[Blueprint, list[str]]:
    """Return the blueprint, and the names of the folder's files, which are verified."""
    if not (folder / DESCRIPTION).is_file():
        problem = f"there is no {DESCRIPTION} in it" if folder.exists() else "no such folder"
        raise ModelError(
            f"{folder}: {problem}. Give a run's model/ folder, which `fit` writes when it ends, "
            "or a .ckpt file."
        )
    try:
        description = json.loads((folder / DESCRIPTION).read_bytes())
        check_version(description, folder)
        tokenizer = {}
        for name, saved in description["files"].items():
            path = folder / name
            if not path.is_file():
                raise _damaged(folder, f"{name} is missing")
            if checksum(path) != saved:
                raise _damaged(folder, f"{name} is not the file that was saved")
            if path.parent.name == TOKENIZER:
                tokenizer[path.name] = path.read_bytes()
        return Blueprint.from_description(description, tokenizer), list(description["files"])
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise _damaged(folder, f"{DESCRIPTION} cannot be read ({error})") from error


def _build(blueprint: Blueprint, path: Path, transformer: Any = None) -> SpanModule:
    classes = {known.__name__: known for known in _descendants(SpanModule)}
    if blueprint.model_class not in classes:
        raise ModelError(
            f"{path} holds a {blueprint.model_class}, which this Spanwright lacks. Upgrade, or "
            "if the class is your own, import it before loading."
        )
    try:
        module = classes[blueprint.model_class](**blueprint.settings)
        module.build(blueprint, transformer)
    except (ValueError, KeyError, TypeError) as error:
        raise _damaged(path, f"its settings cannot be used ({error})") from error
    return module


def _descendants(base: type) -> list[type[SpanModule]]:
    children: list[Any] = base.__subclasses__()
    return [known for child in children for known in (child, *_descendants(child))]


def _damaged(path: Path, problem: str) -> ModelError:
    return ModelError(
        f"{path} is damaged: {problem}. Copy it again, or write it anew from its run with "
        "`spanwright fit --run_dir RUN --resume`."
    )
