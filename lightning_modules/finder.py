"""The module that finds and labels spans that may overlap."""

import logging
import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from typing import Any, cast

import torch
from torch import Tensor
from torch.nn.functional import logsigmoid, pad

from datamodules.features import Batch, EncodedCorpus
from datamodules.nested_features import NestedFeaturizer
from datamodules.sentence_features import gather_words, is_cut_as_treebank, labels_to_find
from lightning_modules.base import SpanModule
from lightning_modules.candidates import CandidateSpan, by_sentence, propose_candidates
from lightning_modules.layers.span_head import SpanHead
from postprocess import Prediction
from postprocess.selection import LEAST_SCORE, Selection, Structure, learn_selection
from standoff import Document, Span

logger = logging.getLogger(__name__)

_LEAST_LOGIT = math.log(LEAST_SCORE / (1 - LEAST_SCORE))
_FEWEST_ENDS = 8
_CHECKED_LENGTHS = 8


class NestedSpanFinder(SpanModule):
    """Scores every run of words in a sentence from one pass of the encoder, and labels the likely.

    Args:
        typed: Whether spans keep their labels. With false, all are labelled SPAN.
        structure: How output spans may overlap: not at all, by lying inside one another, or in
            any way. With null, as they do in the training data.
        multi_label: Whether a span may have several labels. With null, as in the training data.
    """

    KIND = "finder"
    ARCHITECTURE = (*SpanModule.ARCHITECTURE, "typed")

    featurizer: NestedFeaturizer
    head: SpanHead

    def __init__(
        self,
        typed: bool = True,
        structure: Structure | None = None,
        multi_label: bool | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)

    @property
    def selection(self) -> Selection:
        return cast(Selection, super().selection)

    def learn(self, documents: Sequence[Document]) -> tuple[list[str], dict[str, Any]]:
        typed = self.hparams["typed"]
        labels = labels_to_find(documents, typed=typed, metric=self.hparams["metric"])
        if not typed:
            documents = [
                replace(d, spans=tuple(Span(s.start, s.end) for s in d.spans)) for d in documents
            ]
        selection = learn_selection(
            documents, self.hparams["structure"], self.hparams["multi_label"]
        )
        starts = Counter(
            (at, start)
            for at, document in enumerate(documents)
            for start, _ in {(span.start, span.end) for span in document.spans}
        )
        return labels, {
            "treebank": is_cut_as_treebank(documents),
            "selection": asdict(selection),
            "unreachable_spans": selection.losses(documents),
            "ends_per_start": max(_FEWEST_ENDS, 2 * max(starts.values(), default=0)),
        }

    def on_fit_start(self) -> None:
        selection, lost = self.selection, self.blueprint.learned["unreachable_spans"]
        logger.info(
            "The model will output %s spans with %s each.%s",
            selection.structure,
            "one or more labels" if selection.multi_label else "one label",
            f" That rules out {lost} of the training spans; see --model.structure and "
            "--model.multi_label." * bool(lost),
        )

    def label_axes(self) -> dict[str, list[Sequence[object]]]:
        labels, inputs = self.blueprint.labels, range(self.head.output.in_features)
        return {"output.weight": [labels, inputs], "output.bias": [labels]}

    def build_head(self) -> None:
        self.featurizer = NestedFeaturizer(
            self.encoder.subwords,
            self.blueprint.labels,
            typed=self.hparams["typed"],
            line_breaks_end_sentences=self.hparams["line_breaks_end_sentences"],
            treebank=self.blueprint.learned["treebank"],
            context=self.blueprint.learned["context"],
        )
        self.head = SpanHead(
            self.encoder.hidden_size,
            len(self.blueprint.labels),
            dropout=self.hparams["dropout"],
            multi_label=self.selection.multi_label,
        )

    def forward(self, batch: Batch) -> Tensor:
        """Return what the head scores spans from, ``(sentences, words, features)``."""
        words = gather_words(self.encoder(batch)[0], batch)
        features: Tensor = self.head(words, batch["word_mask"])
        return features

    def loss(self, scores: Tensor, batch: Batch) -> Tensor:
        return self.head.loss(scores, batch)

    def decode(self, scores: Tensor, batch: Batch) -> list[list[CandidateSpan]]:
        ends = self.blueprint.learned["ends_per_start"]
        logits, lasts = self.head.best_ends(scores, batch["word_mask"], ends)
        sentences, firsts, _ = likely = torch.where(logits >= _LEAST_LOGIT)
        return self._candidates(scores, sentences, firsts, lasts[likely], logits[likely])

    def assess(self, scores: Tensor, batch: Batch) -> list[list[CandidateSpan]]:
        """Return each sentence's gold spans as the model sees them, however unlikely."""
        firsts, lasts = batch["firsts"], batch["lasts"]
        logits = self.head.span_logits(scores, batch["word_mask"], firsts, lasts)
        sentences, _ = given = torch.where(batch["span_mask"])
        return self._candidates(scores, sentences, firsts[given], lasts[given], logits[given])

    def _candidates(
        self, scores: Tensor, sentences: Tensor, firsts: Tensor, lasts: Tensor, logits: Tensor
    ) -> list[list[CandidateSpan]]:
        """Label spans, given as ``(spans,)`` columns, and group them by sentence."""
        label_logits = self.head.label_logits(scores, sentences, firsts, lasts)
        labels = self.head.label_log_probabilities(label_logits).exp()
        # In double precision, so that an audit can tell a likely span from a certain one.
        columns = (sentences, firsts, lasts, logits.cpu().double().sigmoid(), labels)
        return by_sentence(len(scores), zip(*(each.tolist() for each in columns), strict=True))

    def choices(self, scores: Tensor, batch: Batch) -> list[Tensor]:
        """For each word: no span, or a short one that starts there, by length and label."""
        mask, extents = batch["word_mask"], torch.arange(_CHECKED_LENGTHS, device=scores.device)
        sentences, words = mask.shape
        firsts = torch.arange(words, device=scores.device).repeat_interleave(len(extents))
        firsts = firsts.expand(sentences, -1)
        wanted = firsts + extents.repeat(words)
        lasts = wanted.minimum(mask.sum(dim=1, keepdim=True) - 1).maximum(firsts)
        found = logsigmoid(self.head.span_logits(scores, mask, firsts, lasts)).unsqueeze(2)
        label_logits = self.head.padded_label_logits(scores, firsts, lasts)
        joint = found + self.head.label_log_probabilities(label_logits)
        # Past the sentence's end there is no span.
        joint = joint.where((lasts == wanted).unsqueeze(2), _LEAST_LOGIT).view(sentences, words, -1)
        rows = pad(joint, (1, 0), value=math.log(self.selection.threshold))
        return [own[present] for own, present in zip(rows, mask, strict=True)]

    def assemble(
        self, corpus: EncodedCorpus, outputs: Mapping[int, list[CandidateSpan]]
    ) -> list[Prediction]:
        return propose_candidates(corpus, outputs, self.selection)
