"""Having teachers label unlabelled text, with all of a run's processes."""

import logging
from collections.abc import Sequence
from itertools import chain, zip_longest
from pathlib import Path
from typing import Any, cast

import torch.distributed
from pytorch_lightning import Callback, LightningModule, Trainer

from datamodules.encoding.sentences import SentenceFeaturizer
from lightning_modules.base import SpanModule
from spanwright.inference.ensemble import Ensemble
from spanwright.inference.model import Model
from spanwright.selftraining.consistency import made_consistent
from spanwright.selftraining.silver import as_silver
from standoff import Document, formats

logger = logging.getLogger(__name__)


class Labelling(Callback):
    """Gives the data module its silver documents, once the trainer has started the processes.

    Args:
        texts: What the teachers label. Each process takes a share of the first one's.
        file: Where the result is kept, so that a resumed run needs neither pool nor teachers.
    """

    def __init__(self, teachers: Sequence[str], texts: Sequence[Document], file: Path) -> None:
        self.teachers, self.texts, self.file = teachers, texts, file

    def setup(self, trainer: Trainer, module: LightningModule, stage: str) -> None:
        student = cast(SpanModule[Any, Any], module)
        featurizer, gold = student.featurizer, student.data.splits().train
        assert isinstance(featurizer, SentenceFeaturizer), "see check_options"
        texts = trainer.strategy.broadcast(self.texts)[trainer.global_rank :: trainer.world_size]
        teacher = Ensemble.load(self.teachers, str(trainer.strategy.root_device), None)
        found = Model([teacher]).predict(texts, progress=trainer.is_global_zero)
        share = as_silver(found, teacher.finisher.labels, featurizer, gold)
        shares = [share] * trainer.world_size
        if trainer.world_size > 1:
            torch.distributed.all_gather_object(shares, share)
        silver = list(filter(None, chain.from_iterable(zip_longest(*shares))))
        # As the student sees them: cut into its words and, if it is untyped, with no labels.
        gold = featurizer.with_known_labels(list(map(featurizer.segment, gold)))
        silver = made_consistent(silver, gold, nests=featurizer.kind.nests)
        student.data.provide_silver(silver)
        if not trainer.is_global_zero:
            return
        formats.write(silver, self.file)
        words = sum(len(document.words or ()) for document in silver)
        spans = sum(len(document.spans) for document in silver)
        logger.info("The teacher marked %s spans in %s words.", f"{spans:,}", f"{words:,}")
        for tracker in trainer.loggers:
            tracker.log_metrics({"silver/words": words, "silver/spans": spans}, step=0)
