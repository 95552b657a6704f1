"""A trained model, ready to predict."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import torch

from lightning_modules.model_folder import load_module
from standoff import Document
from standoff.errors import ConfigError, DataError

Input = str | Sequence[str] | Document


class Model:
    """What `spanwright.load` returns."""

    def __init__(self, path: Path, device: str | None = None) -> None:
        target = _choose_device(device)
        self.module = load_module(path).to(target)

    @property
    def labels(self) -> list[str]:
        return list(self.module.blueprint.labels)

    def predict(
        self,
        inputs: str | Document | Iterable[Input],
        *,
        batch_size: int = 32,
        progress: bool = False,
    ) -> list[Document]:
        """Return one document for each input, in order, with the model's spans.

        Args:
            inputs: Texts, lists of words (one sentence each) or Documents; or a single text
                or Document. A Document keeps everything but its spans.
            batch_size: Examples run at once.
            progress: Whether long work shows progress on standard error.
        """
        if batch_size < 1:
            raise ConfigError(f"The batch size is {batch_size}; it must be at least 1.")
        items = [inputs] if isinstance(inputs, str | Document) else inputs
        documents = [_to_document(item, index) for index, item in enumerate(items)]
        return self.module.annotate(documents, batch_size, progress=progress)


def _to_document(item: Input, index: int) -> Document:
    if isinstance(item, Document):
        return item
    if isinstance(item, str):
        return Document(str(index), item)
    if isinstance(item, list | tuple) and all(isinstance(word, str) for word in item):
        return Document.from_words(str(index), [item])
    raise DataError(
        f"Input {index} is a {type(item).__name__}. Give a text, a list of words or a Document."
    )


def _choose_device(name: str | None) -> torch.device:
    if name is None:
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    try:
        return torch.empty(0, device=name).device
    except (RuntimeError, AssertionError, ImportError) as error:
        raise ConfigError(
            f"The device {name!r} cannot be used: {str(error).splitlines()[0][:120]}\n"
            "Give cpu, cuda or cuda:N, or none to take a GPU if there is one."
        ) from error
