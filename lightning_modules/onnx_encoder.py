"""An encoder as an ONNX graph: writing it, quantising it and running it."""

import logging
import warnings
from importlib.util import find_spec
from pathlib import Path

import torch
from torch import Tensor, nn

from datamodules.features import Batch
from lightning_modules.layers.encoder import Encoder
from lightning_modules.side_by_side import LANES
from standoff.errors import ModelError

# A protobuf holds 2 GiB. Larger weights go into a second file.
_LARGEST_SINGLE_FILE = 2 * 10**9


class OnnxRuntime:
    """Runs a graph that `write_graph` wrote, on the CPU, with as many threads as torch has."""

    def __init__(self, path: Path) -> None:
        require("onnxruntime")
        import onnxruntime

        options = onnxruntime.SessionOptions()
        # The lanes share one pool, and each works in it too.
        options.intra_op_num_threads = max(1, torch.get_num_threads() - LANES + 1)
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        self._session = onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])

    def __call__(self, inputs: Batch, positions: Tensor) -> tuple[Tensor, Tensor]:
        given = {**inputs, "positions": positions}
        feed = {entry.name: given[entry.name].numpy() for entry in self._session.get_inputs()}
        outputs = self._session.run(None, feed)
        return torch.from_numpy(outputs[0]), torch.from_numpy(outputs[-1])


class _Graph(nn.Module):
    def __init__(self, encoder: Encoder, names: list[str], layer: int) -> None:
        super().__init__()
        self.encoder, self.names, self.layer = encoder, names, layer

    def forward(self, *tensors: Tensor) -> tuple[Tensor, ...]:
        inputs = dict(zip(self.names, tensors, strict=True))
        positions = inputs.pop("positions")
        last, chosen = self.encoder.read(inputs, positions, self.layer)
        return (last,) if self.layer == -1 else (last, chosen)


def write_graph(encoder: Encoder, layer: int, path: Path) -> None:
    """Trace `Encoder.read`. Tracing can fix a branch wrongly, so the graph must be checked."""
    import onnx

    subwords = encoder.subwords
    # A full window beside a padded one, so that no model finds that it can skip its mask.
    windows = [subwords.window([0] * length) for length in (subwords.capacity, 1)]
    example = subwords.pad(windows, [(0, 0), (0, 1), (1, 0)])
    outputs = ["states"] if layer == -1 else ["states", "layer_states"]
    axes = {name: {0: "windows", 1: "subwords"} for name in example}
    axes |= {name: {0: "positions"} for name in ("positions", *outputs)}
    traced = path.parent / "traced" / path.name
    traced.parent.mkdir()
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            _Graph(encoder, list(example), layer).eval(),
            tuple(example.values()),
            str(traced),
            input_names=list(example),
            output_names=outputs,
            dynamic_axes=axes,
            opset_version=18,
            # The newer exporter takes fifteen times as long, and needs two more packages.
            dynamo=False,
        )
    large = sum(part.stat().st_size for part in traced.parent.iterdir()) > _LARGEST_SINGLE_FILE
    onnx.save(onnx.load(traced), path, save_as_external_data=large, location=f"{path.name}.data")


def quantise(source: Path, target: Path) -> None:
    """Make the matrix products int8: weights by column, and activations as they come."""
    from onnxruntime.quantization import quantize_dynamic

    # It gives advice through the root logger, which that would also set up to repeat our notes.
    silence = logging.NullHandler()
    logging.root.addHandler(silence)
    try:
        quantize_dynamic(
            source,
            target,
            op_types_to_quantize=["MatMul"],
            per_channel=True,
            # Without VNNI, x86 adds pairs of products in 16 bits, which 8-bit weights overflow.
            reduce_range=True,
            use_external_data_format=source.with_name(f"{source.name}.data").exists(),
        )
    finally:
        logging.root.removeHandler(silence)


def require(*packages: str) -> None:
    if missing := [name for name in packages if find_spec(name) is None]:
        raise ModelError(f"ONNX models need more packages: pip install {' '.join(missing)}")
