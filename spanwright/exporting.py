"""`export`: a model folder whose encoder is an ONNX graph, checked against the original."""

import tempfile
from dataclasses import replace
from pathlib import Path

import torch
from torch import Tensor

from datamodules.features import EncodedCorpus
from lightning_modules.base import SpanModule
from lightning_modules.model_folder import GRAPH, load_module, locate, save_model_folder
from lightning_modules.onnx_encoder import OnnxRuntime, quantise, require, write_graph
from spanwright.locations import find_data
from spanwright.model_card import CARD, exported_card
from standoff import Document, Span, formats
from standoff.errors import ModelError

# A classifier makes few decisions in a sentence, so it needs more of them for a steady share.
_TAGGED_SENTENCES, _CLASSIFIED_SENTENCES = 48, 128
# As a share of the largest score. Rounding alone gives about a millionth.
_TOLERANCE = 1e-3
_LEAST_INT8_AGREEMENT = 0.9


def export(model: Path, target: Path, *, int8: bool) -> str:
    """Write the folder, and return what the check found."""
    require("onnx", "onnxruntime")
    source = locate(model)
    module = load_module(source)
    if module.encoder.is_exported:
        raise ModelError(f"{model} is an export already. Export the model that it was made from.")
    family = module.blueprint.encoder.config["model_type"]
    corpus = EncodedCorpus.of(_sample(module), module.featurizer, "prediction")
    expected = _scores(module, corpus)

    target.parent.mkdir(parents=True, exist_ok=True)
    # Beside the target, since a cluster's temporary folder may not hold a large encoder.
    with tempfile.TemporaryDirectory(prefix=".export-", dir=target.parent) as scratch:
        graph = Path(scratch, GRAPH)
        try:
            write_graph(module.encoder, module.layer, graph)
            module.encoder.hand_over(OnnxRuntime(graph))
            error = (_scores(module, corpus) - expected).abs().max() / expected.abs().max()
        except OSError:
            raise
        except Exception as failure:  # onnxruntime's errors have no narrower base.
            raise _refusal(family, str(failure).strip().split("\n")[0]) from failure
        if not error <= _TOLERANCE:
            raise _refusal(family, f"its scores are off by up to {error:.1%}")
        finding = f"On sample text, its scores are within {error:.0e} of the original's."

        if int8:
            exact, graph = graph, Path(scratch, "int8", GRAPH)
            graph.parent.mkdir()
            quantise(exact, graph)
            module.encoder.hand_over(OnnxRuntime(graph))
            same = _scores(module, corpus).argmax(dim=1) == expected.argmax(dim=1)
            agreement = same.float().mean()
            finding = (
                f"On sample text, int8 makes {agreement:.1%} of the original's {len(same)} "
                "decisions alike."
            )
            if agreement < _LEAST_INT8_AGREEMENT:
                raise ModelError(f"{finding} That is too few. Export this model without --int8.")
        card = exported_card(source, int8=int8)
        save_model_folder(module, target, {CARD: card}, list(graph.parent.glob(f"{GRAPH}*")))
    return finding


def _sample(module: SpanModule) -> list[Document]:
    """Sentences with spans, one word alone, and a sentence and span too long for a window."""
    count = _CLASSIFIED_SENTENCES if module.KIND == "classifier" else _TAGGED_SENTENCES
    documents = formats.read(find_data("sample:science"))[:count]
    words = [word.strip(".") for document in documents for word in document.text.split()]
    for text in (words[0], " ".join(words[: 2 * module.encoder.subwords.max_length])):
        documents.append(Document(text, text, (Span(0, len(text), ""),)))
    return documents


def _scores(module: SpanModule, corpus: EncodedCorpus) -> Tensor:
    """The head's scores for each word or span, ``(decisions, choices)``."""
    # Batches of several shapes, among them some with no padding.
    alone = replace(corpus, examples=corpus.examples[-2:])
    runs = module.run(corpus, module.choices, 7), module.run(alone, module.choices, 1)
    return torch.cat([scores for run in runs for scores in run.values()])


def _refusal(family: str, reason: str) -> ModelError:
    return ModelError(
        f"ONNX does not reproduce this {family} encoder: {reason}\n"
        "Nothing was written. Use the model as it is, or train one with another --model.encoder."
    )
