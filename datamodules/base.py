"""A corpus's way from its files to batches, which is the same for every task."""

import logging
import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any, ClassVar, Generic, Literal, NamedTuple, get_args

from pytorch_lightning import LightningDataModule, Trainer
from torch.utils.data import DataLoader

from datamodules.batching import BatchDataset, EvaluationBatches, IndexedBatch, TrainingBatches
from datamodules.encoding.batches import prediction_batches
from datamodules.encoding.featurizer import EncodedCorpus, Featurizer
from datamodules.loading import make_loader
from datamodules.reading import Split, each_path, has_words, read_splits
from datamodules.spec import LearnedT, ModelSpec, SettingsT
from datamodules.splits import Splits, make_splits, without_test_texts
from standoff import Document, formats
from standoff.errors import ConfigError, DataError

logger = logging.getLogger(__name__)


class Position(NamedTuple):
    """Where training stands: the epochs that are done, and the steps of the next one.

    Attributes:
        batch_size: The size of those steps, which a resumed run keeps on any number of devices.
    """

    epochs: int = 0
    steps: int = 0
    batch_size: int | None = None


class SpanDataModule(LightningDataModule, ABC, Generic[SettingsT, LearnedT]):
    """A corpus in three parts.

    Args:
        train: The training data: a file or folder in any readable format. Of a list of them,
            each counts as annotated for the labels that it has.
        val: The validation data. With null, it is held out of the training data.
        test: The test data. With null, it is held out of the training data.
        val_fraction: The share of training documents held out when val is null; 0 to train on
            them all and keep the last epoch.
        test_fraction: The share held out when test is null; 0 for no test set.
        split_seed: Decides what is held out. No other seed does.
        format: The files' format, where path and content do not show it.
        encoding: The files' character encoding.
        articles: The folder of texts for PTC labels, where it is not beside them.
        text_column: The column or field of the text or words, by name or number from 1.
        tag_column: The column, field or layer of the tags or spans, likewise.
        tag_names: What tags that are numbers stand for, in order from 0.
        offsets: What the offsets in JSON or a table count.
        ends: Whether an end offset there is part of its span.
        labels: Rules for the labels: [PER, LOC] keeps only those, GPE=LOC renames or merges,
            MISC= drops, and * matches anything.
        batch_size: Examples in one optimizer step, over all devices and accumulated batches.
        eval_batch_size: Examples in one validation or test batch on one device.
        unlabelled: Raw text for a teacher to label, which is then trained on as well.
        unlabelled_format: Its format, where path and content do not show it; lines for a
            document on each line.
        silver_ratio: How many of the teacher's examples an epoch has for each annotated one.
        silver_weight: The weight of such an example in the loss.
    """

    #: How the task's documents become examples.
    featurizer_class: ClassVar[type[Featurizer[Any, Any]]]

    def __init__(
        self,
        train: str | list[str] | None = None,
        val: str | None = None,
        test: str | None = None,
        val_fraction: float = 0.1,
        test_fraction: float = 0.1,
        split_seed: int = 0,
        format: formats.Format | None = None,
        encoding: str = "utf-8",
        articles: str | None = None,
        text_column: str | int | None = None,
        tag_column: str | int | None = None,
        tag_names: list[str] | None = None,
        offsets: formats.Offsets | None = None,
        ends: formats.Ends | None = None,
        labels: str | list[str] | None = None,
        batch_size: int = 16,
        eval_batch_size: int = 32,
        unlabelled: str | None = None,
        unlabelled_format: formats.Format | None = None,
        silver_ratio: float = 1.0,
        silver_weight: float = 1.0,
    ) -> None:
        super().__init__()
        if not 0 <= val_fraction < 1 or not 0 <= test_fraction < 1:
            raise ConfigError(
                f"--data.val_fraction is {val_fraction} and --data.test_fraction {test_fraction}. "
                "Both must be at least 0 and less than 1."
            )
        if min(batch_size, eval_batch_size) < 1:
            raise ConfigError("--data.batch_size and --data.eval_batch_size must be at least 1.")
        if min(silver_ratio, silver_weight) <= 0:
            raise ConfigError("--data.silver_ratio and --data.silver_weight must be above 0.")
        self.paths: dict[Split, list[str]] = {
            "train": each_path(train),
            "val": each_path(val),
            "test": each_path(test),
        }
        self.val_fraction = val_fraction
        self.test_fraction = test_fraction
        self.split_seed = split_seed
        self.reading = formats.ReadOptions(
            format=format,
            encoding=encoding,
            articles=articles,
            text_column=text_column,
            tag_column=tag_column,
            tag_names=tag_names,
            offsets=offsets,
            ends=ends,
            labels=labels,
        )
        self.batch_size = batch_size
        self.eval_batch_size = eval_batch_size
        #: A path, or the documents themselves.
        self.unlabelled: str | list[Document] | None = unlabelled
        self.unlabelled_format = unlabelled_format
        self.silver_ratio, self.silver_weight = silver_ratio, silver_weight
        #: Where a resumed run starts.
        self.start = Position()
        #: How many decisions the loss of an average training batch is summed over.
        self.decisions_per_step = 1.0
        #: Lets a caller that knows where data comes from say how to get a missing file.
        self.missing_data_hint: Callable[[Path], str | None] = _no_hint
        self._documents: dict[Split, list[Document]] = {}
        self._splits: Splits | None = None
        self._learned: tuple[Splits, SettingsT, LearnedT] | None = None
        self._featurizer: Featurizer[Any, Any] | None = None
        self._corpora: dict[Split | Literal["with silver"], EncodedCorpus] = {}
        self._silver: Sequence[Document] = ()

    @abstractmethod
    def learn(
        self, settings: SettingsT, earlier: ModelSpec[SettingsT, LearnedT] | None
    ) -> LearnedT:
        """Return the labels, and whatever else a model takes from the training documents.

        Args:
            earlier: The model that is being continued, if there is one.
        """

    def needs_gazetteer(self, settings: SettingsT) -> bool:
        """Whether the task's examples, apart from any rule, look training phrases up."""
        return False

    def setup(self, stage: str) -> None:
        if stage == "fit":
            self.splits()

    def provide(self, split: Split, documents: list[Document]) -> None:
        """Use these documents in place of a split's file."""
        self._documents[split] = documents
        self._splits = None
        self._corpora = {}

    def provide_silver(self, documents: Sequence[Document]) -> None:
        """Also train on these documents, which a teacher has labelled."""
        self._silver = documents
        self._corpora.pop("with silver", None)

    def change(self, val_fraction: float | None = None, batch_size: int | None = None) -> None:
        """Change the options that depend on the corpus, before training starts."""
        self.batch_size = batch_size or self.batch_size
        if val_fraction is not None:
            self.val_fraction, self._splits = val_fraction, None

    def is_available(self) -> bool:
        """Whether there is training data, and no file is missing."""
        unread = [p for s, paths in self.paths.items() if s not in self._documents for p in paths]
        has_training_data = bool(self.paths["train"]) or "train" in self._documents
        return has_training_data and all(Path(path).exists() for path in unread)

    def given(self) -> Mapping[Split, list[Document]]:
        """Read all the data, once, and return it as it was given: before any is held out."""
        # Options that came with a run or are meant for a replaced file need not apply.
        self._read_files(get_args(Split), optional=self.reading if self._documents else ())
        return self._documents

    def learned(self, settings: SettingsT) -> LearnedT:
        """Return what `learn` does for a new model, worked out once for these splits."""
        splits = self.splits()
        if not (self._learned and self._learned[0] is splits and self._learned[1] == settings):
            self._learned = splits, settings, self.learn(settings, None)
        return self._learned[2]

    def count_examples(self, settings: SettingsT, enough: int) -> int:
        """Count the training examples, with no tokenizer and closely enough to plan by.

        Counting may stop at `enough`.
        """
        cutter, by_line = self.learned(settings).cutter, settings.line_breaks_end_sentences
        count = 0
        for document in self.splits().train:
            cut = cutter.segment(document, line_breaks_end_sentences=by_line)
            count += len(cutter.pieces(cut, is_training=True))
            if count >= enough:
                break
        return count

    def relabelled(self, documents: list[Document]) -> list[Document]:
        """Apply the option `labels` to documents that were not read from a file."""
        return list(map(formats.LabelMap(self.reading["labels"] or ()).apply, documents))

    def splits(self) -> Splits:
        """Read all the data, once, and divide it."""
        if self._splits is None:
            train = self.given().get("train")
            if train is None:
                raise ConfigError("There is no training data. Give it with --data.train PATH.")
            usable = [document for document in train if has_words(document)]
            if len(usable) < len(train):
                logger.warning(
                    "Skipped %d training document(s) with no text.", len(train) - len(usable)
                )
            self._splits = make_splits(
                usable,
                self.read("val"),
                self.read("test"),
                val_fraction=self.val_fraction,
                test_fraction=self.test_fraction,
                seed=self.split_seed,
            )
            if not any(document.spans for document in self._splits.train):
                source = ", ".join(self.paths["train"]) or "The training data"
                raise DataError(
                    f"{source}: every span is in the part that is held out. Annotate more "
                    "documents, or try another --data.split_seed."
                )
        return self._splits

    def read(self, split: Split, required: Collection[str] = ()) -> list[Document] | None:
        """Read the file given for a split, once, if there is one.

        Args:
            required: The reading options that must apply to it. Others may be for other splits.
        """
        self._read_files([split], optional=self.reading.keys() - required)
        return self._documents.get(split)

    def _read_files(self, splits: Iterable[Split], optional: Collection[str]) -> None:
        paths = {s: self.paths[s] for s in splits if self.paths[s] and s not in self._documents}
        self._documents |= read_splits(paths, self.reading, optional, self.missing_data_hint)

    def documents(self, split: Split) -> list[Document]:
        """Return a split. One that has a file of its own needs no training data."""
        if split == "train" or (given := self.read(split)) is None:
            return list(getattr(self.splits(), split))
        return without_test_texts(given, self.read("test") or ()) if split == "val" else given

    def use(self, featurizer: Featurizer[Any, Any]) -> None:
        """Encode with this featurizer from now on. A saved model brings its own."""
        if not isinstance(featurizer, self.featurizer_class):
            raise ConfigError(
                f"{type(self).__name__} is not the data module for a {featurizer.kind.name}. "
                "Correct data.class_path."
            )
        if featurizer is not self._featurizer:
            self._featurizer, self._corpora = featurizer, {}

    @property
    def featurizer(self) -> Featurizer[Any, Any]:
        if self._featurizer is None:
            raise ConfigError(
                "The model is untrained. Give ckpt_path, or use load_from_checkpoint."
            )
        return self._featurizer

    def corpus(self, split: Split) -> EncodedCorpus:
        """Return a split's examples, which are encoded once. Silver ones follow the gold."""
        gold = self._gold_corpus(split)
        if split != "train" or not self._silver:
            return gold
        if "with silver" not in self._corpora:
            silver = self.featurizer.encode(self._silver, "training")
            self._corpora["with silver"] = gold.followed_by(silver)
        return self._corpora["with silver"]

    def _gold_corpus(self, split: Split) -> EncodedCorpus:
        if split not in self._corpora:
            self._corpora[split] = self.featurizer.encode(
                self.documents(split), "training" if split == "train" else "evaluation"
            )
        return self._corpora[split]

    def loss_weights(self, indices: Sequence[int]) -> list[float] | None:
        """Return the weights of some training examples, or None if all are 1."""
        if not self._silver or self.silver_weight == 1:
            return None
        gold = len(self._gold_corpus("train").examples)
        return [1.0 if index < gold else self.silver_weight for index in indices]

    @property
    def step_size(self) -> int:
        """The batch size, as a multiple of the number of devices that the run began on."""
        devices = self._attached_trainer().world_size
        return self.start.batch_size or max(1, round(self.batch_size / devices)) * devices

    def accumulation(self) -> int:
        """How many parts each device's share of a batch is run in: at most one for each example."""
        trainer = self._attached_trainer()
        return min(trainer.accumulate_grad_batches, max(1, self.step_size // trainer.world_size))

    def train_dataloader(self) -> DataLoader[IndexedBatch]:
        if self.unlabelled is not None and not self._silver:
            raise ConfigError(
                "Only `spanwright fit` and `spanwright.fit` have unlabelled text labelled. With a "
                "Trainer of your own, give a teacher's predictions to `provide_silver`."
            )
        trainer, examples = self._attached_trainer(), self.corpus("train").examples
        devices = trainer.world_size
        if self.step_size != self.batch_size and not self.start.batch_size:
            logger.warning(
                "The batch of %d is rounded to %d, a multiple of the %d devices.",
                *(self.batch_size, self.step_size, devices),
            )
        trainer.accumulate_grad_batches = self.accumulation()
        gold = self._gold_corpus("train").examples
        self.decisions_per_step = self.step_size * fmean(e.decisions for e in gold)
        batches = TrainingBatches(
            examples,
            self.step_size,
            seed=run_seed(),
            rank=trainer.global_rank,
            world_size=devices,
            accumulation=trainer.accumulate_grad_batches,
            start=(self.start.epochs, self.start.steps),
            silver=len(examples) - len(gold),
            silver_ratio=self.silver_ratio,
        )
        return self._loader("train", batches)

    def val_dataloader(self) -> DataLoader[IndexedBatch]:
        return self._evaluation_loader("val")

    def test_dataloader(self) -> DataLoader[IndexedBatch]:
        return self._evaluation_loader("test")

    def predict_dataloader(self) -> DataLoader[Document]:
        """Batch the test documents whole, as `predict_step` takes them."""
        documents: Any = self.documents("test")
        return DataLoader(documents, batch_size=self.eval_batch_size, collate_fn=iter)

    def _evaluation_loader(self, split: Split) -> DataLoader[IndexedBatch]:
        trainer = self._attached_trainer()
        batches = prediction_batches(self.corpus(split).lengths, self.eval_batch_size)
        dealt = EvaluationBatches(batches, trainer.global_rank, trainer.world_size)
        return self._loader(split, dealt)

    def _loader(
        self, split: Split, batches: TrainingBatches | EvaluationBatches
    ) -> DataLoader[IndexedBatch]:
        dataset = BatchDataset(self.corpus(split).examples, self.featurizer.collate)
        return make_loader(dataset, batches, self._attached_trainer().strategy.root_device)

    def _attached_trainer(self) -> Trainer:
        assert self.trainer is not None, "Lightning attaches the trainer before it asks for loaders"
        return self.trainer


def run_seed() -> int:
    """The seed that `seed_everything` was given, which Lightning also passes to other processes."""
    return int(os.environ.get("PL_GLOBAL_SEED", 0))


def _no_hint(path: Path) -> None:
    return None
