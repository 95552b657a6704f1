"""`export`: a model folder whose network is two ONNX graphs, checked against the original."""

import random
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from importlib import metadata
from pathlib import Path
from typing import Any

import numpy as np
import torch

from datamodules.encoding.padding import Arrays
from datamodules.encoding.tokenizer import FAST_TOKENIZER
from datamodules.reading import each_path
from lightning_modules.base import SpanModule
from lightning_modules.loading import load_module
from lightning_modules.predictor import Predictor
from lightning_modules.saving import model_folder
from lightning_modules.saving.run_folder import RunFolder
from lightning_modules.saving.saved_model import open_model
from postprocess.tuning import f1
from spanwright.inference import onnx_graphs, onnx_quantising
from spanwright.inference.onnx_backend import SCORES, OnnxBackend
from spanwright.locations import find_data
from spanwright.model_card import exported_card
from spanwright.training.run_files import read_run_config
from standoff import Document, Span, formats
from standoff.errors import ModelError
from standoff.files import scratch_folder

_SAMPLE_SENTENCES = 48
# As a share of the largest score. Rounding alone gives about a millionth.
_TOLERANCE = 1e-3
# As the F1 of an export's spans against the original's. Rounding alone can tip a close call.
_LEAST_AGREEMENT, _LEAST_INT8_AGREEMENT = 0.98, 0.9
_FEWEST_INT8_SPANS = 10
_MOST_OWN_CHARACTERS = 100_000
_CALIBRATION_SUBWORDS = 8000
# What predicting with an export imports, and scoring its predictions.
_PACKAGES = (
    "anyascii filelock nltk numpy onnxruntime py3langid pydantic pyyaml regex rich tokenizers tqdm"
)


def export(model: str | Path, target: Path, *, int8: bool, sample: list[Document] | None) -> str:
    """Write the folder, and return what the check found.

    Args:
        sample: The model's own kind of text, which int8 is calibrated and checked on;
            by default the run's validation data, or else its training data.
    """
    saved = open_model(model)
    if saved.is_export:
        raise ModelError(f"{model} is an export already. Export the model that it was made from.")
    module = load_module(saved)
    original, description = module.predictor, module.description
    own_text = _random_part(_run_documents(saved.path) if sample is None else sample)
    if int8 and sample is None and not own_text:
        raise ModelError(
            f"int8 is checked on the text that a model is meant for, and {saved.path} has no "
            "data of a run at hand. Give some text with --sample PATH."
        )
    own_spans = _predict(original, own_text)
    if int8 and (count := sum(len(d.spans) for d in own_spans)) < _FEWEST_INT8_SPANS:
        raise ModelError(
            f"The model gives only {count} span(s) for the sample text, too few to check int8 on. "
            "Give more of the text that it is meant for, with --sample PATH."
        )
    findings = []

    def write_graphs(folder: Path) -> None:
        # Beside the target, since a cluster's temporary folder may not hold a large encoder.
        with scratch_folder(folder.parent, "graphs") as scratch:
            findings.append(_write_checked(module, own_spans, folder, scratch))
            if not int8:
                return
            for file in folder.glob(f"{model_folder.ENCODER_GRAPH}*"):
                file.replace(scratch / file.name)
            onnx_quantising.quantise(
                scratch / model_folder.ENCODER_GRAPH,
                folder / model_folder.ENCODER_GRAPH,
                _calibration_batches(module, own_text),
                keeps_padding=module.spec.input_format.fixed_length,
            )
        quantised = replace(original, backend=OnnxBackend(folder))
        findings.append(_check_int8(own_spans, _predict(quantised, own_text)))

    texts = {
        model_folder.CARD: exported_card(saved.path, int8=int8),
        model_folder.REQUIREMENTS: _requirements(description.spec.encoder.tokenizer),
    }
    model_folder.write_model_folder(target, description, write_graphs, texts)
    return findings[-1]


def _write_checked(
    module: SpanModule[Any, Any], own_spans: list[Document], folder: Path, scratch: Path
) -> str:
    """Write the graphs, and refuse them unless they give the module's scores and spans.

    Args:
        own_spans: What the module predicts on its own kind of text, if there is any at hand.
    """
    original, documents = module.predictor, _awkward_sample(module.spec.input_format.max_length)
    examples = module.featurizer.examples(documents, "prediction")
    # Batches of several shapes, among them some with no padding.
    groups = [examples[at : at + 7] for at in range(0, len(examples), 7)]
    batches = list(map(module.featurizer.collate, [*groups, examples[-2:-1], examples[-1:]]))
    expected = [_scores(module, batch) for batch in batches]
    spans = [*_predict(original, documents), *own_spans]
    try:
        onnx_graphs.write_encoder(module.encoder, folder / model_folder.ENCODER_GRAPH, scratch)
        onnx_graphs.write_head(module, batches[0], folder / model_folder.HEAD_GRAPH)
        backend = OnnxBackend(folder)
        found = [backend(batch, with_scores=True)[SCORES] for batch in batches]
        pairs = zip(found, expected, strict=True)
        error = np.max(
            [np.abs(ours - theirs).max() / np.abs(theirs).max() for ours, theirs in pairs]
        )
        exported_spans = _predict(replace(original, backend=backend), spans)
    except OSError:
        raise
    except Exception as failure:  # onnxruntime's errors have no narrower base.
        raise _refusal(module, str(failure).strip().split("\n")[0]) from failure
    if not error <= _TOLERANCE:
        raise _refusal(module, f"its scores are off by up to {error:.1%}")
    has_spans = any(document.spans for document in (*spans, *exported_spans))
    if has_spans and f1(spans, exported_spans, "exact") < _LEAST_AGREEMENT:
        raise _refusal(module, "it gives other spans")
    return f"On sample text, its scores are within {error:.0e} of the original's."


def _calibration_batches(module: SpanModule[Any, Any], own: list[Document]) -> Iterator[Arrays]:
    """Yield examples of the model's own text, and awkward ones, to find int8's scales on."""
    for documents in (own, _awkward_sample(module.spec.input_format.max_length)):
        examples = list(module.featurizer.examples(documents, "prediction"))
        random.Random(0).shuffle(examples)
        subwords = 0
        while examples and subwords < _CALIBRATION_SUBWORDS:
            batch = module.featurizer.collate([examples.pop()])
            subwords += batch["input_ids"].size
            yield batch


def _check_int8(original: Sequence[Document], quantised: Sequence[Document]) -> str:
    theirs, ours = (
        {(at, s.start, s.end, s.label) for at, document in enumerate(side) for s in document.spans}
        for side in (original, quantised)
    )
    finding = (
        f"The int8 model gives {len(ours & theirs)} of the original's {len(theirs)} spans, and "
        f"{len(ours - theirs)} other(s)."
    )
    if f1(original, quantised, "exact") < _LEAST_INT8_AGREEMENT:
        raise ModelError(f"{finding} That differs too much. Export this model without --int8.")
    return finding


def _random_part(documents: list[Document]) -> list[Document]:
    """Not the first part, since a corpus may be sorted by language or source."""
    documents = random.Random(0).sample(documents, len(documents))
    sizes = np.cumsum([len(document.text) for document in documents])
    return documents[: np.searchsorted(sizes, _MOST_OWN_CHARACTERS) + 1]


def _run_documents(model: Path) -> list[Document]:
    """Return the validation data or, since a small corpus has none, the training data."""
    if (run := RunFolder.containing(model)) is None:
        return []
    if run.split("val").is_file():
        return formats.read(run.split("val"))
    data = read_run_config(run)["data"]
    paths = [path for path in each_path(data["val"] or data["train"]) if Path(path).exists()]
    if not paths:
        return []
    reading = {name: data[name] for name in formats.ReadOptions.__annotations__ if name in data}
    test = formats.read(run.split("test")) if run.split("test").is_file() else []
    held_out = {document.text for document in test}
    corpora = formats.read_each(paths, optional=reading, **reading)
    return [
        document for documents in corpora for document in documents if document.text not in held_out
    ]


def _awkward_sample(max_length: int) -> list[Document]:
    """Sentences with spans, one word alone, and a sentence and span too long for a window."""
    documents = formats.read(find_data("sample:science"))[:_SAMPLE_SENTENCES]
    words = [word.strip(".") for document in documents for word in document.text.split()]
    for text in (words[0], " ".join(words[: 2 * max_length])):
        documents.append(Document(text, text, (Span(0, len(text), ""),)))
    return documents


@torch.no_grad()
def _scores(module: SpanModule[Any, Any], batch: Arrays) -> Any:
    return module({name: torch.from_numpy(array) for name, array in batch.items()}).numpy()


def _predict(predictor: Predictor, documents: Sequence[Document]) -> list[Document]:
    return predictor.finisher.with_options(rules=[]).finish(predictor.propose(documents))


def _requirements(tokenizer: dict[str, bytes]) -> str:
    """Pick the lines for an export out of Spanwright's own requirements."""
    names = _PACKAGES.split() + (
        [] if FAST_TOKENIZER in tokenizer else ["sacremoses", "transformers"]
    )
    lines = (line.partition(";")[0].strip() for line in metadata.requires("spanwright") or ())
    bounded = {re.split("[^\\w-]", line)[0].lower(): line for line in lines}
    return "".join(f"{bounded.get(name, name)}\n" for name in sorted(names))


def _refusal(module: SpanModule[Any, Any], reason: str) -> ModelError:
    return ModelError(
        f"ONNX does not reproduce this {module.spec.encoder.config['model_type']} model: {reason}\n"
        "Nothing was written. Use the model as it is, or train one with another --model.encoder."
    )
