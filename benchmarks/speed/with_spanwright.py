"""Spanwright's own `fit` and `load`, with the settings of `--config chunking cpu`."""

import shutil
from typing import Any, ClassVar

from pytorch_lightning import Callback, Trainer

import cli
import spanwright
from benchmarks.speed import workload
from benchmarks.speed.workload import Job, Predictor, Spans


class Stopwatch(Callback):
    ticks: ClassVar[list[float]] = []

    def on_train_start(self, trainer: Trainer, module: Any) -> None:
        self.ticks.append(workload.clock())
        # `fit` has tokenised already. The peers do so inside their epoch, so it counts.
        module.featurizer.examples(module.data.splits().train, "training")

    def on_validation_start(self, *_: Any) -> None:
        self.ticks.append(workload.clock())


def train(job: Job) -> float:
    run = job.model
    shutil.rmtree(run, ignore_errors=True)
    options = {
        "run_dir": run,
        "model.encoder": job.encoder,
        "model.learning_rate": workload.LEARNING_RATE,
        "model.head_learning_rate": workload.HEAD_LEARNING_RATE,
        "data.train": job.path("train"),
        "data.val": job.path("val"),
        "data.test": "null",
        "data.batch_size": workload.TRAINING_BATCH,
        "trainer.max_epochs": 1,
        "trainer.accelerator": job.device,
        "trainer.callbacks": f"{__name__}.Stopwatch",
        "wandb.mode": "offline",
    }
    arguments = [f"--{name}={value}" for name, value in options.items()]
    if cli.main(["fit", "--config", "chunking", "cpu", *arguments]):
        raise SystemExit("fit failed")
    started, ended = Stopwatch.ticks
    return ended - started


def load(job: Job) -> Predictor:
    model = spanwright.load(job.model, device=job.device)

    def predict(texts: list[str]) -> list[Spans]:
        documents = model.predict(texts, batch_size=workload.PREDICTION_BATCH)
        return [[(span.start, span.end, span.label) for span in d.spans] for d in documents]

    return predict


if __name__ == "__main__":
    workload.serve(train, load)
