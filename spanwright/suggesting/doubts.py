"""The phrases of a document that a model is unsure of."""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from datamodules.encoding.sentences import SentenceFeaturizer
from lightning_modules.predictor import Predictor
from postprocess import Candidates, Proposal, Selection
from postprocess.decoding.chain import Array
from postprocess.ensembles import average
from spanwright.inference.ensemble import Ensemble
from spanwright.suggesting.texts import letters, signature
from standoff import Document
from standoff.errors import ModelError
from standoff.startup import collection_paused


@dataclass(frozen=True)
class Doubts:
    """What annotating a document would settle, and what it would cost.

    Attributes:
        words: How many an annotator has to read.
        phrases: The letters of each phrase that may be a span, with the entropy of that choice.
    """

    document: Document
    words: int
    phrases: dict[str, float]

    @cached_property
    def signature(self) -> Array:
        return signature(letters(self.document.text))


class DoubtFinder:
    """Reads every likely span's probability off a model, before any threshold or rule.

    An ensemble's probabilities are averaged, so a span on which its members differ is doubtful.
    """

    def __init__(self, model: Ensemble) -> None:
        featurizer, kind = model.members[0].featurizer, model.finisher.kind
        if not isinstance(featurizer, SentenceFeaturizer):
            remedy = "" if kind.finds_spans else " Give this one as --classifier, to label them."
            raise ModelError(
                "`suggest` needs a tagger or a finder, which looks for spans among a text's words, "
                f"and this model is a {kind.name}.{remedy}"
            )
        self._segment = featurizer.segment
        selection = model.finisher.selection or Selection("flat", multi_label=False)
        self._members = [_with_candidates(member, selection) for member in model.members]

    @collection_paused()
    def weigh(self, documents: Sequence[Document], batch_size: int | None) -> list[Doubts]:
        # All members get the same words, so that their candidates meet.
        segmented = list(map(self._segment, documents))
        proposals = [member.propose(segmented, batch_size) for member in self._members]
        averaged = map(average, zip(*proposals, strict=True))
        return [
            Doubts(document, len(cut.words or ()), _doubtful_phrases(candidates))
            for document, cut, candidates in zip(documents, segmented, averaged, strict=True)
        ]


def _with_candidates(member: Predictor, selection: Selection) -> Predictor:
    """Have a tagger decode marginals, since its best path does not show what it nearly found."""
    featurizer = copy(member.featurizer)
    featurizer.learned = replace(featurizer.learned, selection=selection)
    return replace(member, featurizer=featurizer)


def _doubtful_phrases(candidates: Proposal) -> dict[str, float]:
    """Count a phrase once in a document, where it is most doubtful."""
    assert isinstance(candidates, Candidates), "a model with a selection proposes candidates"
    if not len(candidates.scores):
        return {}
    # A candidate has one of the labels, or is no span at all.
    scores = candidates.scores[:, None]
    outcomes = np.hstack([scores * candidates.probabilities, 1 - scores])
    entropies = -(outcomes * np.log(outcomes.clip(min=1e-12))).sum(axis=1)
    text, phrases = candidates.document.text, dict[str, float]()
    columns = candidates.starts.tolist(), candidates.ends.tolist(), entropies.tolist()
    for start, end, entropy in zip(*columns, strict=True):
        if (phrase := letters(text[start:end])) and entropy > phrases.get(phrase, 0):
            phrases[phrase] = entropy
    return phrases
