"""Flair's fine-tuning with a CRF. It runs in an environment of its own."""

from typing import Any

import flair
import torch
from flair.data import Sentence
from flair.datasets import ColumnCorpus
from flair.embeddings import TransformerWordEmbeddings
from flair.models import SequenceTagger
from flair.trainers import ModelTrainer
from flair.trainers.plugins import TrainerPlugin

from benchmarks.speed import workload
from benchmarks.speed.workload import Job, Predictor, Spans


class Stopwatch(TrainerPlugin):
    @TrainerPlugin.hook
    def before_training_epoch(self, **_: Any) -> None:
        self.started = workload.clock()

    @TrainerPlugin.hook
    def after_training_epoch(self, **_: Any) -> None:
        self.seconds = workload.clock() - self.started


def train(job: Job) -> float:
    flair.device = torch.device(job.device)
    corpus = ColumnCorpus(
        job.folder,
        {0: "text", 1: "chunk"},
        train_file="train.txt",
        dev_file="val.txt",
        test_file="val.txt",
        # Its default would drop CoNLL-2000's "#" tokens.
        comment_symbol=None,
    )
    tagger = SequenceTagger(
        TransformerWordEmbeddings(job.encoder, fine_tune=True),
        corpus.make_label_dictionary("chunk", add_unk=False),
        "chunk",
        use_crf=True,
        use_rnn=False,
        reproject_embeddings=False,
    )
    stopwatch = Stopwatch()
    ModelTrainer(tagger, corpus).fine_tune(
        job.model,
        learning_rate=workload.LEARNING_RATE,
        decoder_learning_rate=workload.HEAD_LEARNING_RATE,
        mini_batch_size=workload.TRAINING_BATCH,
        max_epochs=1,
        plugins=[stopwatch],
    )
    return stopwatch.seconds


def load(job: Job) -> Predictor:
    flair.device = torch.device(job.device)
    tagger = SequenceTagger.load(job.model / "final-model.pt")

    def predict(texts: list[str]) -> list[Spans]:
        sentences = [Sentence(text, use_tokenizer=False) for text in texts]
        tagger.predict(sentences, mini_batch_size=workload.PREDICTION_BATCH)
        return [
            [(s.start_position, s.end_position, s.tag) for s in sentence.get_spans("chunk")]
            for sentence in sentences
        ]

    return predict


if __name__ == "__main__":
    workload.serve(train, load)
