"""A trained model, ready to predict."""

import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from postprocess import RuleSpec
from postprocess.rules.parsing import divide_rules
from postprocess.rules.rule_file import read_rule_file
from spanwright.inference.ensemble import Ensemble
from standoff import Document
from standoff.errors import ConfigError, DataError
from standoff.formats import check_document
from standoff.progress import progress_bar
from standoff.startup import collection_paused

if TYPE_CHECKING:
    import pandas

logger = logging.getLogger(__name__)

# How much is read ahead and sorted by length: enough for full batches, and no more memory.
_BUFFERED_CHARACTERS = 200_000
_BUFFERED_DOCUMENTS = 2000
_COLUMNS = {"start": "int64", "end": "int64", "label": "str", "score": "float64", "text": "str"}

Input = str | Sequence[str] | Document
Rules = Sequence[RuleSpec] | Path


@dataclass(frozen=True)
class Model:
    """A trained model, as `spanwright.load` returns it.

    Attributes:
        stages: A model of any kind, and perhaps a classifier after it. Each may be an ensemble.
    """

    stages: Sequence[Ensemble]

    def __repr__(self) -> str:
        # The default would print every tokenizer file and gazetteer.
        stages = (f"{len(stage.members)} x {stage.finisher.kind.name}" for stage in self.stages)
        return f"<Model: {', then '.join(stages)}, with the labels {self.labels}>"

    @property
    def labels(self) -> list[str]:
        """The labels that its spans can have."""
        return self.stages[-1].finisher.all_labels

    @property
    def depends_on_batch(self) -> bool:
        """Whether a text's scores change with the texts beside it, as in 0.1's int8 exports."""
        return any(member.depends_on_batch for stage in self.stages for member in stage.members)

    def predict(
        self,
        inputs: str | Document | Iterable[Input],
        *,
        threshold: float | None = None,
        min_score: float | None = None,
        rules: Rules | None = None,
        batch_size: int | None = None,
        progress: bool = False,
    ) -> list[Document]:
        """Return one document for each input, in order, with the model's spans.

        Args:
            inputs: Texts, such as a pandas Series, or lists of words (one sentence each) or
                Documents; or a single text or Document. A Document keeps everything but its
                spans, which a classifier labels and other models replace. Those also add the
                sentences, if it has none.
            threshold: For this call, in place of the model's; a lower one finds more spans.
            min_score: For this call, drop spans less probable than this.
            rules: For this call, post-processing in place of the model's; `[]` for none.
            batch_size: The most examples run at once. By default, as many as suit their length.
            progress: Whether long work shows progress on standard error.
        """
        changed = self.with_options(threshold=threshold, min_score=min_score, rules=rules)
        return list(changed.stream(inputs, batch_size=batch_size, progress=progress))

    def stream(
        self,
        inputs: str | Document | Iterable[Input],
        *,
        threshold: float | None = None,
        min_score: float | None = None,
        rules: Rules | None = None,
        batch_size: int | None = None,
        progress: bool = False,
    ) -> Iterator[Document]:
        """Yield what `predict` returns, reading the inputs only a little ahead."""
        check_batch_size(batch_size)
        changed = self.with_options(threshold=threshold, min_score=min_score, rules=rules)
        return changed._stream(to_documents(inputs), batch_size, progress)

    def predict_table(self, texts: "pandas.Series", **options: Any) -> "pandas.DataFrame":
        """Return a table with a row for each span, under the index of the text that it is in.

        Its columns are `start`, `end`, `label`, `score` and `text`.

        Args:
            texts: A pandas Series, such as a DataFrame's column. Missing values have no spans.
            **options: Those of `predict`.
        """
        import pandas

        documents = self.stream(texts, **options)
        found = [(row, span) for row, document in enumerate(documents) for span in document.spans]
        rows = pandas.Index([row for row, _ in found], dtype="int64")
        columns = {
            name: pandas.array([getattr(span, name) for _, span in found], dtype)
            for name, dtype in _COLUMNS.items()
        }
        return pandas.DataFrame(
            columns, index=texts.index[rows] if isinstance(texts, pandas.Series) else rows
        )

    def with_options(
        self,
        *,
        threshold: float | None = None,
        min_score: float | None = None,
        rules: Rules | None = None,
    ) -> Self:
        """Return a copy with those of `predict`'s options built in. It shares the networks."""
        knowledge = None
        if isinstance(rules, Path):
            rules, knowledge = read_rule_file(rules)
        shares = divide_rules(rules) if rules is not None and self.stages[1:] else (rules, rules)
        stages = [
            stage.with_options(threshold=own, min_score=min_score, rules=share, knowledge=knowledge)
            for stage, own, share in zip(self.stages, (threshold, None), shares, strict=False)
        ]
        return replace(self, stages=stages)

    def _stream(
        self, inputs: Iterable[Document], batch_size: int | None, progress: bool
    ) -> Iterator[Document]:
        needs_spans = not self.stages[0].finisher.kind.finds_spans
        documents = given_spans = 0
        with progress_bar("Predicting", None, "document", shown=progress) as bar:
            for buffer in in_buffers(inputs):
                if needs_spans:
                    _check_given_spans(buffer)
                documents += len(buffer)
                given_spans += sum(len(document.spans) for document in buffer)
                # One huge document would otherwise show no progress until it is done.
                huge = progress and len(buffer[-1].text) > _BUFFERED_CHARACTERS
                predicted = self._predict(buffer, batch_size, huge)
                bar.update(len(buffer))
                yield from predicted
        if needs_spans and documents and not given_spans:
            logger.warning(
                "The input has no spans for this classifier to label. To find them first: "
                "spanwright predict TAGGER INPUT --classifier CLASSIFIER"
            )

    @collection_paused()
    def _predict(
        self, documents: Sequence[Document], batch_size: int | None, progress: bool
    ) -> list[Document]:
        first, *later = self.stages
        predicted = first.predict(documents, batch_size, progress)
        for stage in later:
            # Each stage cuts the input in its own way.
            spans = list(map(_once_each, documents, predicted))
            labelled = stage.predict(spans, batch_size, progress)
            predicted = [
                found.with_spans(own.spans) for found, own in zip(predicted, labelled, strict=True)
            ]
        return predicted


def check_batch_size(batch_size: int | None) -> None:
    if batch_size is not None and batch_size < 1:
        raise ConfigError(f"The batch size is {batch_size}; it must be at least 1.")


def in_buffers(documents: Iterable[Document]) -> Iterator[list[Document]]:
    """Group documents into as many as are worth predicting at once."""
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


def _once_each(given: Document, found: Document) -> Document:
    """A found span gets one label, though a finder or a union of taggers can list it twice."""
    return given.with_spans({(s.start, s.end): s for s in found.spans}.values())


def to_documents(inputs: object) -> Iterator[Document]:
    """Refuse at once what would be iterated as something other than its texts."""
    if isinstance(inputs, str | Document):
        inputs = [inputs]
    remedy = None
    if isinstance(inputs, PathLike):
        remedy = "To predict on a file, give spanwright.read(path, purpose='input')."
    elif isinstance(inputs, Mapping) or hasattr(inputs, "columns"):
        remedy = "Give the column that holds the texts, such as table['text']."
    if remedy or isinstance(inputs, bytes) or not isinstance(inputs, Iterable):
        remedy = remedy or "Give a text, or a list of texts or Documents."
        raise DataError(f"The input is a {type(inputs).__name__}. {remedy}")
    if hasattr(inputs, "isna"):  # A pandas Series, in which an empty cell is None, NaN or NA.
        inputs = (
            "" if missing else text for text, missing in zip(inputs, inputs.isna(), strict=True)
        )
    return (_to_document(item, index) for index, item in enumerate(inputs))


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
