"""Reading, splitting and batching, which are the same for every task."""

import logging
import os
from collections.abc import Callable
from pathlib import Path
from statistics import fmean
from typing import Literal

import torch
from pytorch_lightning import LightningDataModule, Trainer
from torch.utils.data import DataLoader

from datamodules.batching import TrainingBatches, deal, prediction_batches
from datamodules.features import EncodedCorpus, Featurizer, IndexedBatch
from datamodules.splits import Splits, make_splits
from standoff import Document, formats
from standoff.errors import ConfigError, DataError
from standoff.formats.ptc import UNLABELLED
from standoff.segmentation import trim

logger = logging.getLogger(__name__)

Split = Literal["train", "val", "test"]


class SpanDataModule(LightningDataModule):
    """A corpus in three parts.

    Args:
        train: The training data: a file or folder in any readable format.
        val: The validation data. With null, it is held out of the training data.
        test: The test data. With null, it is held out of the training data.
        val_fraction: The share of training documents held out when val is null; 0 to train on
            them all and keep the last epoch.
        test_fraction: The share held out when test is null; 0 for no test set.
        split_seed: Decides what is held out. No other seed does.
        format: The files' format, where path and content do not show it.
        encoding: The files' character encoding.
        articles: The folder of texts for PTC labels, where it is not beside them.
        text_column: The column or field that holds the text, if it is not "text".
        tag_column: A Hugging Face dataset's column of tags, if it is not "ner_tags".
        tag_names: What the numbers in that column stand for.
        offsets: What a doccano export's offsets count, if not UTF-16 units.
        batch_size: Examples in one optimizer step, over all devices and accumulated batches.
        eval_batch_size: Examples in one validation or test batch on one device.
    """

    def __init__(
        self,
        train: str | None = None,
        val: str | None = None,
        test: str | None = None,
        val_fraction: float = 0.1,
        test_fraction: float = 0.1,
        split_seed: int = 0,
        format: formats.Format | None = None,
        encoding: str = "utf-8",
        articles: str | None = None,
        text_column: str | None = None,
        tag_column: str | None = None,
        tag_names: list[str] | None = None,
        offsets: formats.Offsets | None = None,
        batch_size: int = 16,
        eval_batch_size: int = 32,
    ) -> None:
        super().__init__()
        if not 0 <= val_fraction < 1 or not 0 <= test_fraction < 1:
            raise ConfigError(
                f"--data.val_fraction is {val_fraction} and --data.test_fraction {test_fraction}. "
                "Both must be at least 0 and less than 1."
            )
        if min(batch_size, eval_batch_size) < 1:
            raise ConfigError("--data.batch_size and --data.eval_batch_size must be at least 1.")
        self.paths: dict[Split, str | None] = {"train": train, "val": val, "test": test}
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
        )
        self.batch_size = batch_size
        self.eval_batch_size = eval_batch_size
        self.corpora: dict[Split, EncodedCorpus] = {}
        self.decisions_per_step = 1.0
        #: Set on resuming. A loader's worker draws batches before Lightning says which epoch it is.
        self.epochs_done = 0
        #: Lets a caller that knows where data comes from say how to get a missing file.
        self.missing_data_hint: Callable[[Path], str | None] = _no_hint
        self._splits: Splits | None = None

    def splits(self) -> Splits:
        """Read all the data, once, and divide it."""
        if self._splits is None:
            train = self.read("train")
            if train is None:
                raise ConfigError("There is no training data. Give it with --data.train PATH.")
            usable = [document for document in train if _has_words(document)]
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
        return self._splits

    def read(self, split: Split) -> list[Document] | None:
        """Read the file given for a split, if there is one."""
        path = self.paths[split]
        if path is None:
            return None
        if not Path(path).exists():
            remedy = self.missing_data_hint(Path(path)) or f"Correct --data.{split}."
            raise DataError(f"{path}: no such file or folder. {remedy}")
        documents = formats.read(path, purpose="training", **self.reading)
        labels = {s.label for document in documents if _has_words(document) for s in document.spans}
        if not labels - {UNLABELLED}:
            raise DataError(
                f"{path}: {len(documents)} document(s) and no labelled spans. --data.{split} needs "
                "annotated text; if this is, name its format with --data.format."
            )
        return documents

    def encode(self, split: Split, documents: list[Document], featurizer: Featurizer) -> None:
        """Turn a split's documents into the examples that its loader will batch."""
        purpose: Literal["training", "evaluation"] = (
            "training" if split == "train" else "evaluation"
        )
        self.corpora[split] = EncodedCorpus.of(documents, featurizer, purpose)

    def train_dataloader(self) -> DataLoader[IndexedBatch]:
        trainer, corpus = self._attached_trainer(), self.corpora["train"]
        devices = trainer.world_size
        batch_size = max(1, round(self.batch_size / devices)) * devices
        if batch_size != self.batch_size:
            logger.warning(
                "The batch of %d is rounded to %d, a multiple of the %d devices.",
                self.batch_size,
                batch_size,
                devices,
            )
        # Accumulation divides the batch, so it can go no further than single examples.
        trainer.accumulate_grad_batches = min(
            trainer.accumulate_grad_batches, batch_size // devices
        )
        self.decisions_per_step = batch_size * fmean(e.decisions for e in corpus.examples)
        batches = TrainingBatches(
            corpus.examples,
            batch_size,
            seed=run_seed(),
            rank=trainer.global_rank,
            world_size=devices,
            accumulation=trainer.accumulate_grad_batches,
        )
        batches.set_epoch(self.epochs_done)
        return self._loader(corpus, batches)

    def val_dataloader(self) -> DataLoader[IndexedBatch]:
        return self._evaluation_loader(self.corpora["val"])

    def test_dataloader(self) -> DataLoader[IndexedBatch]:
        return self._evaluation_loader(self.corpora["test"])

    def _evaluation_loader(self, corpus: EncodedCorpus) -> DataLoader[IndexedBatch]:
        trainer = self._attached_trainer()
        batches = prediction_batches(corpus.lengths, self.eval_batch_size)
        return self._loader(corpus, deal(batches, trainer.global_rank, trainer.world_size))

    def _loader(
        self, corpus: EncodedCorpus, batches: TrainingBatches | list[list[int]]
    ) -> DataLoader[IndexedBatch]:
        on_gpu = self._attached_trainer().strategy.root_device.type == "cuda"
        return DataLoader(
            corpus,
            sampler=batches,
            batch_size=None,
            # A worker pads the next batches while the GPU runs. On a CPU it would take a core.
            num_workers=int(on_gpu),
            pin_memory=on_gpu,
            # With its own generator, a loader does not shift the numbers that dropout draws.
            generator=torch.Generator(),
        )

    def _attached_trainer(self) -> Trainer:
        assert self.trainer is not None, "Lightning attaches the trainer before it asks for loaders"
        return self.trainer


def run_seed() -> int:
    """The seed that `seed_everything` was given, which Lightning also passes to other processes."""
    return int(os.environ.get("PL_GLOBAL_SEED", 0))


def _no_hint(path: Path) -> None:
    return None


def _has_words(document: Document) -> bool:
    start, end = trim(document.text, 0, len(document.text))
    return start < end
