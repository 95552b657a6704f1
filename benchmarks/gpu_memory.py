"""Peak GPU memory of one process under `--config 3x1080`, for each of the papers' encoders.

    python benchmarks/gpu_memory.py [ENCODER...]

It needs one GPU with 30 GB and no network. Three processes share the card over gloo, and the
encoders have their published shapes with random weights. The batch is 24 sentences of 128
subwords. Each process trains, gathers a checkpoint's optimizer state and validates.
"""

import json
import os
import socket
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import torch
from pytorch_lightning import Callback, LightningModule, Trainer
from transformers import AutoConfig, AutoModel, BertTokenizer

from spanwright.training.config_files import read_config, stack
from spanwright.training.options import Session

_LARGE = {
    "hidden_size": 1024,
    "num_hidden_layers": 24,
    "num_attention_heads": 16,
    "intermediate_size": 4096,
}
SHAPES: dict[str, tuple[str, dict[str, Any]]] = {
    "roberta-large": ("roberta", {**_LARGE, "vocab_size": 50265}),
    "xlnet-large-cased": ("xlnet", {"d_model": 1024, "n_layer": 24, "n_head": 16, "d_inner": 4096}),
    "bert-large-cased": ("bert", {**_LARGE, "vocab_size": 28996}),
    "gpt2-medium": ("gpt2", {"n_embd": 1024, "n_layer": 24, "n_head": 16}),
    "bart-large": ("bart", {}),
    "funnel-large": (
        "funnel",
        {
            "block_sizes": [8, 8, 8],
            "d_model": 1024,
            "n_head": 16,
            "d_inner": 4096,
            "architectures": ["FunnelModel"],
        },
    ),
    "xlm-roberta-large": ("xlm-roberta", {**_LARGE, "vocab_size": 250002}),
    "xlm-mlm-en-2048": ("xlm", {}),
}
PROCESSES = 3


def measure_in_process(folder: Path, sharded: str) -> None:
    arguments = {
        "model.encoder": folder / "encoder",
        "model.shard_optimizer": sharded,
        "data.train": folder / "train.jsonl",
        "data.batch_size": 24,
        "trainer.devices": 1,
        "trainer.num_nodes": PROCESSES,
        "trainer.strategy.process_group_backend": "gloo",
        "trainer.max_epochs": 1,
    }
    config = stack([read_config("tagger"), read_config("3x1080")], {})
    session = Session("fit", config, [f"--{name}={value}" for name, value in arguments.items()])
    session.trainer.callbacks.append(_GatherState())
    session.trainer.fit(session.model, datamodule=session.datamodule)
    parameters = sum(parameter.numel() for parameter in session.model.parameters())
    peak = {
        "parameters": parameters,
        "allocated": torch.cuda.max_memory_allocated(),
        "reserved": torch.cuda.max_memory_reserved(),
    }
    (folder / f"peak-{session.trainer.global_rank}.json").write_text(json.dumps(peak))


class _GatherState(Callback):
    def on_train_epoch_end(self, trainer: Trainer, module: LightningModule) -> None:
        trainer.strategy.optimizer_state(trainer.optimizers[0])


def measure(name: str) -> None:
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        model_type, shape = SHAPES[name]
        AutoModel.from_config(AutoConfig.for_model(model_type, **shape)).save_pretrained(
            folder / "encoder"
        )
        vocabulary = ["[UNK]", "[CLS]", "[SEP]", "[MASK]", "[PAD]", "a", "b", "c"]
        BertTokenizer(vocab={word: at for at, word in enumerate(vocabulary)}).save_pretrained(
            folder / "encoder"
        )
        records = (
            {"text": "a " * 125 + f"w{at}", "spans": [{"start": 0, "end": 1, "label": "X"}]}
            for at in range(90)
        )
        (folder / "train.jsonl").write_text("\n".join(map(json.dumps, records)))

        for sharded in ("false", "true"):
            with socket.create_server(("127.0.0.1", 0)) as free:
                address = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(free.getsockname()[1])}
            processes = [
                subprocess.Popen(
                    [sys.executable, __file__, "--process", str(folder), sharded],
                    env={**os.environ, **address, "NODE_RANK": str(rank), "LOCAL_RANK": "0"},
                )
                for rank in range(PROCESSES)
            ]
            statuses = [process.wait() for process in processes]
            if any(statuses):
                sys.exit(f"{name} failed")
            peaks = [json.loads(path.read_text()) for path in folder.glob("peak-*.json")]
            allocated, reserved = (
                max(peak[key] for peak in peaks) / 2**30 for key in ("allocated", "reserved")
            )
            print(
                f"{name}: {peaks[0]['parameters'] / 1e6:.0f}M parameters, sharded {sharded}, "
                f"{allocated:.2f} GiB allocated, {reserved:.2f} GiB reserved",
                flush=True,
            )


if __name__ == "__main__":
    if sys.argv[1:2] == ["--process"]:
        measure_in_process(Path(sys.argv[2]), sys.argv[3])
    else:
        for encoder in sys.argv[1:] or SHAPES:
            measure(encoder)
