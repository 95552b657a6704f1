"""Getting a transformer and its tokenizer: from a hub or folder, or from a saved model."""

import json
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError
from transformers import AutoConfig, AutoModel, AutoTokenizer

from standoff.errors import ModelError


@dataclass(frozen=True)
class EncoderFiles:
    """All that rebuilds an encoder with no network, bar its weights."""

    config: dict[str, Any]
    tokenizer: dict[str, bytes]

    def write_tokenizer(self, folder: Path) -> None:
        for name, content in self.tokenizer.items():
            (folder / Path(name).name).write_bytes(content)

    def load_tokenizer(self) -> Any:
        with tempfile.TemporaryDirectory() as folder:
            self.write_tokenizer(Path(folder))
            config = self._transformer_config()
            try:
                return AutoTokenizer.from_pretrained(folder, config=config, trust_remote_code=False)
            except ImportError as error:
                raise ModelError(_needs_extra("The model's tokenizer")) from error

    def untrained_transformer(self) -> Any:
        return AutoModel.from_config(  # type: ignore[no-untyped-call]
            self._transformer_config(), dtype=torch.float32, trust_remote_code=False
        )

    def _transformer_config(self) -> Any:
        # In a stranger's model, attn_implementation could name code to fetch and run.
        safe = {name: value for name, value in self.config.items() if "implementation" not in name}
        return AutoConfig.for_model(**safe)


@dataclass(frozen=True)
class Pretrained:
    """A transformer to start training from.

    Attributes:
        missing: Parameters that its files lack, and that are therefore random.
    """

    transformer: Any
    files: EncoderFiles
    missing: frozenset[str]

    def save(self, folder: Path) -> None:
        self.transformer.save_pretrained(folder)
        self.files.write_tokenizer(folder)


def check_encoder(name: str) -> Any:
    """Fetch only an encoder's config, which shows that it exists and is of a usable kind."""
    with _explaining(name):
        config = AutoConfig.from_pretrained(name, trust_remote_code=False)
    if "FunnelBaseModel" in (config.architectures or ()):
        raise ModelError(
            f"The encoder {name} is a Funnel '-base' model, which returns a state for only "
            "every fourth subword. Use the variant without '-base'."
        )
    return config


def load_pretrained(name: str) -> Pretrained:
    """Load an encoder by hub name or folder."""
    config = check_encoder(name)
    with _explaining(name):
        tokenizer = AutoTokenizer.from_pretrained(name, trust_remote_code=False)
        transformer, loading = AutoModel.from_pretrained(
            name, config=config, dtype=torch.float32, output_loading_info=True
        )
    # Given no tokenizer files, transformers quietly builds one that knows no words.
    if len(tokenizer) <= len(tokenizer.all_special_ids) + 1:
        raise ModelError(
            f"The encoder {name} has no tokenizer files. Save its tokenizer there too."
        )

    with tempfile.TemporaryDirectory() as folder:
        tokenizer.save_pretrained(folder)
        saved = {path.name: path.read_bytes() for path in Path(folder).iterdir() if path.is_file()}
    settings = json.loads(transformer.config.to_json_string(use_diff=False))
    settings.pop("_name_or_path", None)
    if config.model_type == "funnel":
        # AutoModel chooses between Funnel's two classes by this field.
        settings["architectures"] = [type(transformer).__name__]
    return Pretrained(
        transformer, EncoderFiles(settings, saved), frozenset(loading["missing_keys"])
    )


@contextmanager
def _explaining(name: str) -> Iterator[None]:
    try:
        yield
    except ImportError as error:
        raise ModelError(_needs_extra(f"The encoder {name}")) from error
    except (OSError, ValueError, RuntimeError, SafetensorError) as error:
        raise ModelError(
            f"The encoder {name} cannot be loaded: {str(error).strip().splitlines()[0]}\n"
            "--model.encoder takes a name on huggingface.co or a folder with a config, weights "
            "and a tokenizer. With no network, save it elsewhere first: "
            "spanwright fetch NAME -o FOLDER"
        ) from error


def _needs_extra(subject: str) -> str:
    return f"{subject} needs more packages: pip install sacremoses sentencepiece protobuf"
