"""What every task's encoding of documents has in common."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol

import torch
from torch import Tensor
from torch.utils.data import Dataset

from standoff import Document

Batch = dict[str, Tensor]
Purpose = Literal["training", "evaluation", "prediction"]


@dataclass(frozen=True, slots=True)
class Example:
    """One input to a model.

    Attributes:
        document: The index of its document.
        subwords: Its length for batching.
        words: Its length for measuring speed.
        decisions: How many choices its loss is summed over.
        shares_input: Whether one pass of the encoder serves it and the example before it.
    """

    document: int
    subwords: int
    words: int
    decisions: int
    shares_input: bool = field(default=False, kw_only=True)


class Featurizer(Protocol):
    """Turns documents into a task's examples. The model owns it, so it is saved with it."""

    def examples(self, documents: Sequence[Document], purpose: Purpose) -> Sequence[Example]:
        """Encode the documents, with targets unless the purpose is prediction."""

    def collate(self, examples: Sequence[Any]) -> Batch:
        """Pad some of those examples into tensors."""


@dataclass(frozen=True)
class IndexedBatch:
    """Tensors, with the indices of the examples that they hold; none for a mere filler."""

    indices: list[int]
    tensors: Batch

    def to(self, device: torch.device) -> "IndexedBatch":
        """Called by Lightning, in place of its search for tensors."""
        ahead = device.type == "cuda"
        return self._map(lambda tensor: tensor.to(device, non_blocking=ahead))

    def pin_memory(self) -> "IndexedBatch":
        """Called by the data loader."""
        return self._map(Tensor.pin_memory)

    def _map(self, change: Callable[[Tensor], Tensor]) -> "IndexedBatch":
        return IndexedBatch(self.indices, {name: change(t) for name, t in self.tensors.items()})


@dataclass(frozen=True)
class EncodedCorpus(Dataset[IndexedBatch]):
    """Documents and their examples, indexed by a whole batch at a time."""

    documents: Sequence[Document]
    examples: Sequence[Example]
    collate: Callable[[Sequence[Any]], Batch]

    @classmethod
    def of(
        cls, documents: Sequence[Document], featurizer: Featurizer, purpose: Purpose
    ) -> "EncodedCorpus":
        return cls(documents, featurizer.examples(documents, purpose), featurizer.collate)

    @property
    def lengths(self) -> list[int]:
        return [example.subwords for example in self.examples]

    def __getitem__(self, indices: list[int]) -> IndexedBatch:
        # A process with no examples must still run the model, or the others wait for its gradients.
        chosen = [self.examples[index] for index in indices or [0]]
        return IndexedBatch(indices, self.collate(chosen))
