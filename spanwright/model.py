"""A trained model, ready to predict."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import torch

from postprocess import RuleSpec, divide_rules
from spanwright.ensemble import Combination, Ensemble
from standoff import Document
from standoff.errors import ConfigError, DataError, ModelError
from standoff.formats.limits import check_document
from standoff.progress import progress_bar

logger = logging.getLogger(__name__)

# How much is read ahead and sorted by length: enough for full batches, and no more memory.
_BUFFERED_CHARACTERS = 200_000
_BUFFERED_DOCUMENTS = 2000

Input = str | Sequence[str] | Document


class Model:
    """What `spanwright.load` returns, and documents the arguments of.

    Attributes:
        stages: A model of any kind, and perhaps a classifier after it. Each may be an ensemble.
    """

    def __init__(
        self,
        members: Sequence[Path],
        combine: Combination | None,
        classifiers: Sequence[Path],
        rules: Sequence[RuleSpec] | None,
        min_score: float,
        threshold: float | None,
        device: str | None,
    ) -> None:
        target = _choose_device(device)
        self.stages = [Ensemble(members, target, combine, min_score)]
        if threshold is not None:
            self.stages[0].use_threshold(threshold)
        if classifiers:
            self.stages.append(Ensemble(classifiers, target, None, min_score))
            if [stage.kind == "classifier" for stage in self.stages] != [False, True]:
                raise ModelError(
                    f"With --classifier, {members[0]} must be a tagger or a finder and "
                    f"{classifiers[0]} a classifier, and they are not. To combine models of one "
                    "kind, use --ensemble."
                )
        if rules is not None:
            shares = divide_rules(rules) if classifiers else (rules,)
            for stage, share in zip(self.stages, shares, strict=True):
                stage.use_rules(share)

    @property
    def labels(self) -> list[str]:
        return list(self.stages[-1].labels)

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
                or Document. A Document keeps everything but its spans, which a classifier
                labels and other models replace.
            batch_size: Examples run at once.
            progress: Whether long work shows progress on standard error.
        """
        return list(self.stream(inputs, batch_size=batch_size, progress=progress))

    def stream(
        self,
        inputs: str | Document | Iterable[Input],
        *,
        batch_size: int = 32,
        progress: bool = False,
    ) -> Iterator[Document]:
        """Yield what `predict` returns, reading the inputs only a little ahead."""
        if batch_size < 1:
            raise ConfigError(f"The batch size is {batch_size}; it must be at least 1.")
        items = [inputs] if isinstance(inputs, str | Document) else inputs
        first, *later = self.stages
        documents = given_spans = 0
        with progress_bar("Predicting", None, "document", shown=progress) as bar:
            for buffer in _buffers(_to_document(item, index) for index, item in enumerate(items)):
                if first.kind == "classifier":
                    _check_given_spans(buffer)
                documents += len(buffer)
                given_spans += sum(len(document.spans) for document in buffer)
                # One huge document would otherwise show no progress until it is done.
                huge = progress and len(buffer[-1].text) > _BUFFERED_CHARACTERS
                predicted = first.predict(buffer, batch_size, huge)
                for stage in later:
                    predicted = stage.predict(list(map(_once_each, predicted)), batch_size, huge)
                bar.update(len(buffer))
                yield from predicted
        if first.kind == "classifier" and documents and not given_spans:
            logger.warning(
                "The input has no spans for this classifier to label. To find them first: "
                "spanwright predict TAGGER INPUT --classifier CLASSIFIER"
            )


def _buffers(documents: Iterable[Document]) -> Iterator[list[Document]]:
    buffer: list[Document] = []
    characters = 0
    for document in documents:
        check_document(len(document.text), f"Document {document.id!r}")
        buffer.append(document)
        characters += len(document.text)
        if characters >= _BUFFERED_CHARACTERS or len(buffer) == _BUFFERED_DOCUMENTS:
            yield buffer
            buffer, characters = [], 0
    if buffer:
        yield buffer


def _check_given_spans(documents: Sequence[Document]) -> None:
    for document in documents:
        for span in document.spans:
            if not 0 <= span.start < span.end <= len(document.text):
                raise DataError(
                    f"Document {document.id!r}: ({span.start}, {span.end}) is not a span of its "
                    f"{len(document.text)} characters. Offsets count characters, end exclusive."
                )


def _once_each(document: Document) -> Document:
    """A found span gets one label, though a finder or a union of taggers can list it twice."""
    return replace(document, spans=tuple({(s.start, s.end): s for s in document.spans}.values()))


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
