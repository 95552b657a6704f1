"""The data module for finding spans that may overlap."""

import logging
from collections import Counter
from dataclasses import replace

from datamodules.base import SpanDataModule
from datamodules.encoding.nested import FinderLearned, FinderSettings, NestedFeaturizer
from datamodules.learning import learn_context, learn_cutting, learn_labels, learn_treebank
from datamodules.spec import ModelSpec
from postprocess.selection import learn_selection
from standoff import Span
from standoff.openness import with_pooled_spans

logger = logging.getLogger(__name__)

_FEWEST_ENDS = 8


class NestedSpanDataModule(SpanDataModule[FinderSettings, FinderLearned]):
    """A corpus for `NestedSpanFinder`, batched by sentence."""

    featurizer_class = NestedFeaturizer

    def learn(
        self, settings: FinderSettings, earlier: ModelSpec[FinderSettings, FinderLearned] | None
    ) -> FinderLearned:
        documents = self.splits().train
        labels = learn_labels(documents, settings, earlier)
        if not settings.typed:
            documents = [
                replace(d, spans=tuple(Span(s.start, s.end) for s in d.spans)) for d in documents
            ]
        before = earlier.learned.selection if earlier else None
        pooled = with_pooled_spans(documents)
        selection = learn_selection(pooled, settings.structure, settings.multi_label, before)
        labelling = "one or more labels" if selection.multi_label else "one label"
        note = f"The model will output {selection.structure} spans with {labelling} each."
        if lost := selection.losses(pooled):
            note += (
                f" That rules out {lost} of the training spans; see --model.structure and "
                "--model.multi_label."
            )
        logger.info("%s", note)

        starts = Counter(
            (at, start)
            for at, document in enumerate(pooled)
            for start, _ in {(span.start, span.end) for span in document.spans}
        )
        fewest_ends = earlier.learned.ends_per_start if earlier else _FEWEST_ENDS
        cutter = learn_cutting(documents, settings, earlier)
        return FinderLearned(
            labels=labels,
            context=learn_context(documents, settings, earlier, cutter),
            cutter=cutter,
            treebank=learn_treebank(documents, earlier),
            selection=selection,
            ends_per_start=max(fewest_ends, 2 * max(starts.values(), default=0)),
        )
