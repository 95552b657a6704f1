"""transformers and pytorch-crf in a plain loop, with shuffled, padded batches."""

import random

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence
from torchcrf import CRF
from transformers import AutoModel, AutoTokenizer, get_linear_schedule_with_warmup

from benchmarks.speed import workload
from benchmarks.speed.workload import Job, Predictor, Spans


class Tagger(nn.Module):
    def __init__(self, job: Job) -> None:
        super().__init__()
        self.tags = sorted({tag for sentence in job.sentences("train") for _, tag in sentence})
        self.device = job.device
        self.tokenizer = AutoTokenizer.from_pretrained(job.encoder, add_prefix_space=True)
        self.encoder = AutoModel.from_pretrained(job.encoder)
        self.head = nn.Sequential(
            nn.Dropout(0.1), nn.Linear(self.encoder.config.hidden_size, len(self.tags))
        )
        self.crf = CRF(len(self.tags), batch_first=True)

    def forward(self, sentences: list[list[str]]) -> tuple[Tensor, Tensor]:
        """Return emissions ``(sentences, words, tags)`` and their mask ``(sentences, words)``."""
        inputs = self.tokenizer(
            sentences, is_split_into_words=True, padding=True, return_tensors="pt"
        )
        states = self.encoder(**inputs.to(self.device)).last_hidden_state
        words = []
        for row, sentence in enumerate(sentences):
            owners = inputs.word_ids(row)
            words.append(states[row, [owners.index(word) for word in range(len(sentence))]])
        mask = pad_sequence([torch.ones(len(s), dtype=torch.bool) for s in sentences], True)
        return self.head(pad_sequence(words, batch_first=True)), mask.to(self.device)


def train(job: Job) -> float:
    sentences, model = job.sentences("train"), Tagger(job).to(job.device).train()
    head = [*model.head.parameters(), *model.crf.parameters()]
    optimizer = torch.optim.AdamW(
        [
            {"params": model.encoder.parameters(), "lr": workload.LEARNING_RATE},
            {"params": head, "lr": workload.HEAD_LEARNING_RATE},
        ]
    )
    starts = range(0, len(sentences), workload.TRAINING_BATCH)
    schedule = get_linear_schedule_with_warmup(optimizer, len(starts) // 10, len(starts))
    ids = {tag: at for at, tag in enumerate(model.tags)}

    started = workload.clock()
    random.Random(0).shuffle(sentences)
    for start in starts:
        batch = sentences[start : start + workload.TRAINING_BATCH]
        emissions, mask = model([[word for word, _ in sentence] for sentence in batch])
        tags = pad_sequence([torch.tensor([ids[tag] for _, tag in s]) for s in batch], True)
        loss = -model.crf(emissions, tags.to(job.device), mask, reduction="mean")
        optimizer.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
        schedule.step()
    seconds = workload.clock() - started
    torch.save(model.state_dict(), job.model)
    return seconds


def load(job: Job) -> Predictor:
    model = Tagger(job).to(job.device).eval()
    model.load_state_dict(torch.load(job.model))

    @torch.inference_mode()
    def predict(texts: list[str]) -> list[Spans]:
        spans = []
        for start in range(0, len(texts), workload.PREDICTION_BATCH):
            batch = [text.split() for text in texts[start : start + workload.PREDICTION_BATCH]]
            for words, path in zip(batch, model.crf.decode(*model(batch)), strict=True):
                tags = [model.tags[tag] for tag in path]
                spans.append(workload.spans_of(list(zip(words, tags, strict=True))))
        return spans

    return predict


if __name__ == "__main__":
    workload.serve(train, load)
