"""The module that finds and labels spans that may overlap."""

import logging
import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from typing import Any, NamedTuple, cast

import torch
from torch import Tensor
from torch.nn.functional import logsigmoid

import postprocess
from datamodules.features import Batch, EncodedCorpus
from datamodules.nested_features import NestedFeaturizer, NestedSentence
from datamodules.sentence_features import gather_words, is_cut_as_treebank, labels_to_find
from lightning_modules.base import SpanModule
from lightning_modules.layers.span_head import SpanHead
from postprocess import Prediction
from postprocess.prediction import SCORE_DIGITS
from postprocess.selection import LEAST_SCORE, Selection, Structure, learn_selection
from standoff import UNTYPED, Document, Span
from standoff.document import Range

logger = logging.getLogger(__name__)

_LEAST_LOGIT = math.log(LEAST_SCORE / (1 - LEAST_SCORE))
_FEWEST_ENDS = 8


class Candidate(NamedTuple):
    """A run of words, the logit of its being a span, and its labels' probabilities if it is."""

    first: int
    last: int
    logit: float
    labels: list[float]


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
        return Selection(**self.blueprint.learned["selection"])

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

    def decode(self, scores: Tensor, batch: Batch) -> list[list[Candidate]]:
        ends = self.blueprint.learned["ends_per_start"]
        logits, lasts = self.head.best_ends(scores, batch["word_mask"], ends)
        sentences, firsts, _ = likely = torch.where(logits >= _LEAST_LOGIT)
        return self._candidates(scores, sentences, firsts, lasts[likely], logits[likely])

    def assess(self, scores: Tensor, batch: Batch) -> list[list[Candidate]]:
        """Return each sentence's gold spans as the model sees them, however unlikely."""
        firsts, lasts = batch["firsts"], batch["lasts"]
        logits = self.head.span_logits(scores, batch["word_mask"], firsts, lasts)
        sentences, _ = given = torch.where(batch["span_mask"])
        return self._candidates(scores, sentences, firsts[given], lasts[given], logits[given])

    def _candidates(
        self, scores: Tensor, sentences: Tensor, firsts: Tensor, lasts: Tensor, logits: Tensor
    ) -> list[list[Candidate]]:
        """Label spans, given as ``(spans,)`` columns, and group them by sentence."""
        label_logits = self.head.label_logits(scores, sentences, firsts, lasts)
        labels = self.head.label_log_probabilities(label_logits).exp()
        columns = (column.tolist() for column in (sentences, firsts, lasts, logits, labels))
        found: list[list[Candidate]] = [[] for _ in range(len(scores))]
        for sentence, *candidate in zip(*columns, strict=True):
            found[sentence].append(Candidate(*candidate))
        return found

    def choices(self, scores: Tensor, batch: Batch) -> list[Tensor]:
        """For each word: no span, or the likeliest that starts there, with each of the labels."""
        mask = batch["word_mask"]
        logits, lasts = (best.squeeze(2)[mask] for best in self.head.best_ends(scores, mask, 1))
        sentences, firsts = torch.where(mask)
        label_logits = self.head.label_logits(scores, sentences, firsts, lasts)
        joint = logsigmoid(logits).unsqueeze(1) + self.head.label_log_probabilities(label_logits)
        nothing = joint.new_full((len(joint), 1), math.log(self.selection.threshold))
        return list(torch.cat([nothing, joint], dim=1).split_with_sizes(mask.sum(dim=1).tolist()))

    def assemble(
        self, corpus: EncodedCorpus, outputs: Mapping[int, list[Candidate]]
    ) -> list[Prediction]:
        found: list[dict[Range, Candidate]] = [{} for _ in corpus.documents]
        for index, candidates in outputs.items():
            sentence = cast(NestedSentence, corpus.examples[index])
            text = corpus.documents[sentence.document].text
            # Blank words can give two candidates the same offsets. The likelier stays.
            for candidate in sorted(candidates, key=lambda each: each.logit):
                if offsets := sentence.offsets(text, candidate.first, candidate.last + 1):
                    found[sentence.document][offsets] = candidate
        predictions, selection = [], self.selection
        for document, by_offsets in zip(corpus.documents, found, strict=True):
            ordered = sorted(by_offsets.items())
            spans = tuple(
                Span(*offsets, UNTYPED, round(1 / (1 + math.exp(-each.logit)), SCORE_DIGITS))
                for offsets, each in ordered
            )
            rows = [each.labels for _, each in ordered]
            predictions.append(Prediction(replace(document, spans=spans), rows, selection))
        return predictions

    def tune(self, gold: Sequence[Document], proposed: Sequence[Prediction]) -> list[Prediction]:
        known = self.blueprint
        best = postprocess.tune_threshold(gold, proposed, known.labels, self.hparams["metric"])
        selection = replace(self.selection, threshold=best)
        self.blueprint = replace(known, learned={**known.learned, "selection": asdict(selection)})
        return [replace(each, selection=selection) for each in proposed]

    def extra_figures(
        self, gold: Sequence[Document], predicted: Sequence[Document]
    ) -> dict[str, float]:
        return {"threshold": self.min_score or self.selection.threshold}
