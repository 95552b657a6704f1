"""A task's two directions: from documents to arrays, and from its network's outputs to spans."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Generic, Literal

from datamodules.encoding.padding import Arrays
from datamodules.encoding.subwords import Subwords
from datamodules.encoding.tokenizer import Tokenize
from datamodules.settings import Settings
from datamodules.spec import Learned, LearnedT, ModelSpec, SettingsT
from postprocess import Finisher, ModelKind, Proposal
from postprocess.rules.terms import without_files
from standoff import Document
from standoff.startup import collection_paused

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


@dataclass(frozen=True)
class EncodedCorpus:
    """Documents and their examples."""

    documents: Sequence[Document]
    examples: Sequence[Any]

    @property
    def lengths(self) -> list[int]:
        return [example.subwords for example in self.examples]

    def followed_by(self, other: "EncodedCorpus") -> "EncodedCorpus":
        moved = (replace(e, document=e.document + len(self.documents)) for e in other.examples)
        return EncodedCorpus([*self.documents, *other.documents], [*self.examples, *moved])


class Featurizer(ABC, Generic[SettingsT, LearnedT]):
    """All that a task does around its network. Training, evaluation and prediction share it.

    It uses no torch, so that it also serves an exported model.
    """

    kind: ClassVar[ModelKind]
    settings_class: ClassVar[type[Settings]] = Settings
    learned_class: ClassVar[type[Learned]] = Learned

    def __init__(self, spec: ModelSpec[SettingsT, LearnedT]) -> None:
        self.settings, self.learned = spec.settings, spec.learned
        self.labels = spec.learned.labels
        self.subwords = Subwords(
            Tokenize(spec.encoder), spec.input_format, lowercase=spec.settings.lowercase
        )

    @classmethod
    def finisher(cls, spec: ModelSpec[SettingsT, LearnedT]) -> Finisher:
        """Make the finisher with the spec's own threshold and rules."""
        bare = Finisher(cls.kind, spec.learned.labels, spec.learned.selection, (), spec.knowledge)
        # A model holds its own terms. One from a stranger must not make us read a file.
        return bare.with_options(rules=without_files(spec.rules))

    @collection_paused()
    def encode(self, documents: Sequence[Document], purpose: Purpose) -> EncodedCorpus:
        return EncodedCorpus(documents, self.examples(documents, purpose))

    @abstractmethod
    def examples(self, documents: Sequence[Document], purpose: Purpose) -> Sequence[Example]:
        """Cut the documents into examples, with targets unless the purpose is prediction."""

    @abstractmethod
    def collate(self, examples: Sequence[Any]) -> Arrays:
        """Pad some of those examples into a batch."""

    @abstractmethod
    def decode(self, outputs: Arrays, examples: Sequence[Any]) -> Sequence[Any]:
        """Turn the network's outputs for a batch into one result for each of its examples."""

    @abstractmethod
    def assemble(self, corpus: EncodedCorpus, results: Mapping[int, Any]) -> Sequence[Proposal]:
        """Gather the examples' results, given by index, into a proposal for each document."""
