"""The data module for labelling given spans."""

from datamodules.base import SpanDataModule
from datamodules.encoding.classification import ClassificationFeaturizer
from datamodules.encoding.classifier_settings import ClassifierLearned, ClassifierSettings
from datamodules.encoding.recurrence import highest_recurrence
from datamodules.learning import learn_context, learn_cutting, learn_labels
from datamodules.spec import ModelSpec
from standoff.errors import DataError


class SpanClassificationDataModule(SpanDataModule[ClassifierSettings, ClassifierLearned]):
    """A corpus for `SpanClassifier`, batched by span."""

    featurizer_class = ClassificationFeaturizer

    def learn(
        self,
        settings: ClassifierSettings,
        earlier: ModelSpec[ClassifierSettings, ClassifierLearned] | None,
    ) -> ClassifierLearned:
        documents = self.splits().train
        labels = learn_labels(documents, settings, earlier)
        if len(labels) < 2:
            raise DataError(
                f"Every training span has the label {labels[0]!r}, so there is nothing to choose "
                "between. Give --data.train labelled spans, or train a tagger to find them."
            )
        most_recurrences = None
        if settings.recurrence:
            before = earlier.learned.most_recurrences if earlier else None
            most_recurrences = max(highest_recurrence(documents), before or 0)
        cutter = learn_cutting(documents, settings, earlier)
        return ClassifierLearned(
            labels=labels,
            context=learn_context(documents, settings, earlier, cutter),
            cutter=cutter,
            most_recurrences=most_recurrences,
        )

    def count_examples(self, settings: ClassifierSettings, enough: int) -> int:
        return sum(len({(s.start, s.end) for s in d.spans}) for d in self.splits().train)

    def needs_gazetteer(self, settings: ClassifierSettings) -> bool:
        return settings.gazetteer
