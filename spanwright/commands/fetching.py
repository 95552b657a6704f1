"""`download` and `fetch`: getting benchmarks and encoders."""

from pathlib import Path

from standoff.errors import ConfigError
from standoff.files import is_taken


def download(name: str) -> None:
    from spanwright.download import download as download_benchmark

    download_benchmark(name)


def fetch(encoder: str, *, output: str | None) -> None:
    """Download an encoder into the Hugging Face cache, and copy it to a folder if one is named."""
    if output and is_taken(Path(output)):
        raise ConfigError(f"{output} already exists. Give -o a new or empty folder.")
    from lightning_modules.pretrained import load_pretrained

    pretrained = load_pretrained(encoder)
    if output:
        pretrained.save(Path(output))
        print(f"Saved. Train with --model.encoder {output}")
    else:
        print(f"{encoder} is in the Hugging Face cache. With no network, set HF_HUB_OFFLINE=1.")
