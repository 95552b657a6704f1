"""The last step of every prediction: from a model's proposal to the final spans."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from postprocess.kinds import ModelKind
from postprocess.proposals import (
    Candidates,
    FoundSpans,
    GivenSpans,
    Proposal,
    best_first,
    likely_spans,
)
from postprocess.rules.knowledge import Knowledge
from postprocess.rules.labelling import Labelling, gather_mentions
from postprocess.rules.parsing import moves_borders, parse_rules, term_rules
from postprocess.rules.rule import BorderRule, LabelRule, Rule, RuleSpec
from postprocess.selection import SCORE_DIGITS, Selection, join_pieces
from standoff.document import Document, Span
from standoff.errors import ConfigError


@dataclass(frozen=True)
class Finisher:
    """Chooses among a model's proposed spans, drops the unlikely ones and applies the rules.

    A rule adds its name to each span that it changes. Scores remain the model's probabilities,
    for the labels that were chosen in the end.

    Attributes:
        labels: The model's, in the order of its probabilities.
        selection: The threshold and the overlaps allowed, for a model that proposes candidates.
        knowledge: What the rules learned from the training and validation data.
        min_score: Spans less probable than this are dropped, before the rules.
    """

    kind: ModelKind
    labels: Sequence[str]
    selection: Selection | None = None
    rules: Sequence[Rule] = ()
    knowledge: Knowledge = field(default_factory=Knowledge)
    min_score: float = 0.0

    def __post_init__(self) -> None:
        if not 0 <= self.min_score <= 1:
            raise ConfigError(
                f"--min_score is {self.min_score}. Scores are probabilities: give 0 to 1."
            )

    def with_options(
        self,
        *,
        threshold: float | None = None,
        min_score: float | None = None,
        rules: Sequence[RuleSpec] | None = None,
    ) -> "Finisher":
        """Return a copy with the options that are given. The others stay as they are."""
        changed = self if min_score is None else replace(self, min_score=min_score)
        if rules is not None:
            changed = replace(changed, rules=parse_rules(rules, self.labels, self.kind))
            for rule in changed.rules:
                changed = replace(changed, knowledge=rule.read(changed.knowledge, self.labels))
        if threshold is None:
            return changed
        if self.selection is None:
            raise ConfigError(
                "Only finders, and taggers trained with --model.decoding marginals, have a "
                "threshold. To drop unlikely spans, use --min_score."
            )
        return replace(changed, selection=self.selection.at(threshold))

    @property
    def all_labels(self) -> list[str]:
        """The model's labels, and then any others that its terms have."""
        terms = self.knowledge.terms if term_rules(self.rules) else None
        return list(dict.fromkeys([*self.labels, *(terms.labels if terms else ())]))

    def check_rules(self) -> None:
        """Raise a `ConfigError` if a rule needs something that the model did not learn."""
        for rule in self.rules:
            rule.check(self.knowledge)

    def finish(self, proposals: Iterable[Proposal]) -> list[Document]:
        """Return each proposal's document, with the final spans."""
        proposals = list(proposals)
        candidates = [each for each in proposals if isinstance(each, Candidates)]
        # Chosen for all the documents at once, which is far faster than one by one.
        chosen = iter(likely_spans(candidates, self._selection, self.labels) if candidates else ())
        finished = []
        for proposal in proposals:
            if isinstance(proposal, FoundSpans):
                spans = self._move_borders(proposal.document)
            elif isinstance(proposal, GivenSpans):
                spans = self._label_given(proposal)
            else:
                spans = self._refine(next(chosen), proposal)
            document = proposal.document
            is_final = spans is document.spans and not (document.is_partial or document.rejected)
            finished.append(document if is_final else document.with_spans(spans))
        for rule in term_rules(self.rules):
            finished = [rule.apply(each, self.knowledge, self.selection) for each in finished]
        return finished

    @property
    def _selection(self) -> Selection:
        assert self.selection, "a model that proposes candidates learns a selection"
        return self.selection

    def _keeps(self, score: float | None) -> bool:
        # With no minimum nothing is dropped, not even the NaN scores of a diverged model.
        return not self.min_score or (score or 0) >= self.min_score

    def _likely(self, spans: Sequence[Span]) -> Sequence[Span]:
        return [span for span in spans if self._keeps(span.score)] if self.min_score else spans

    def _move_borders(self, document: Document) -> Sequence[Span]:
        if self.min_score:
            document = replace(document, spans=tuple(self._likely(document.spans)))
        for rule in self.rules:
            if isinstance(rule, BorderRule):
                document = rule.apply(document)
        return document.spans

    def _label_given(self, given: GivenSpans) -> Sequence[Span]:
        if any(len(row) != len(self.labels) for row in given.probabilities):
            raise ValueError(
                f"Each span needs a probability for each of {len(self.labels)} labels."
            )
        # Rounded as it is written, so that a span with a score of exactly the minimum stays.
        best = (round(max(row), SCORE_DIGITS) for row in given.probabilities)
        kept = [at for at, score in enumerate(best) if self._keeps(score)]
        spans = [given.document.spans[at] for at in kept]
        mentions = gather_mentions(spans, [given.probabilities[at] for at in kept])
        return self._label(spans, Labelling(given.document.text, self.labels, mentions))

    def _refine(self, spans: Sequence[Span], candidates: Candidates) -> Sequence[Span]:
        """Finish the chosen candidates. Rules change their labels, and lastly their borders."""
        document, selection = candidates.document, self._selection
        spans = self._likely(join_pieces(document.text, spans) if selection.unites else spans)
        if not self.rules:
            return spans
        spans = spans if selection.unites else best_first(spans)
        if any(isinstance(rule, LabelRule) for rule in self.rules):
            spans = self._relabel(spans, candidates)
        for rule in self.rules:
            if isinstance(rule, BorderRule):
                layers = (replace(document, spans=layer) for layer in _flat_layers(spans))
                moved = [span for layer in layers for span in rule.apply(layer).spans]
                spans = selection.admit(best_first(moved))
        return sorted(spans, key=lambda span: (span.start, -span.end))

    def _relabel(self, spans: Sequence[Span], candidates: Candidates) -> list[Span]:
        """Treat chosen candidates as a classifier's spans, each keeping its number of labels."""
        document = candidates.document
        offsets = zip(candidates.starts.tolist(), candidates.ends.tolist(), strict=True)
        row_of = {each: row for row, each in enumerate(offsets)}
        rows = [row_of[span.start, span.end] for span in spans]
        mentions = gather_mentions(spans, candidates.probabilities[rows].tolist())
        for mention in mentions:
            mention.places = len(mention.copies)

        def score(span: Span) -> float:
            row = row_of[span.start, span.end]
            share = candidates.probabilities[row, self.labels.index(span.label)]
            return round(float(candidates.scores[row] * share), SCORE_DIGITS)

        labelling = Labelling(document.text, self.labels, mentions, are_given=False)
        return [replace(span, score=score(span)) for span in self._label(spans, labelling)]

    def _label(self, spans: Sequence[Span], labelling: Labelling) -> list[Span]:
        """Apply the label rules, and give each span the label that its mention ends with."""
        # The offsets are kept, and so is what moved them. What chose an earlier label is not.
        changed_by = [list(filter(moves_borders, span.rules)) for span in spans]
        choices = [mention.choose() for mention in labelling.mentions]
        for rule in (rule for rule in self.rules if isinstance(rule, LabelRule)):
            rule.apply(labelling, self.knowledge)
            earlier, choices = choices, [mention.choose() for mention in labelling.mentions]
            for mention, old, new in zip(labelling.mentions, earlier, choices, strict=True):
                for copy, position in enumerate(mention.copies):
                    if old[copy] != new[copy] or len(old) != len(new):
                        changed_by[position].append(rule.name)
        labelled = {
            position: replace(
                spans[position],
                label=self.labels[label],
                score=round(mention.probabilities[label], SCORE_DIGITS),
                rules=tuple(changed_by[position]),
            )
            for mention, chosen in zip(labelling.mentions, choices, strict=True)
            for position, label in zip(mention.copies, chosen, strict=True)
        }
        return [labelled[position] for position in sorted(labelled)]


def _flat_layers(spans: Sequence[Span]) -> list[tuple[Span, ...]]:
    """Divide spans into few groups, within which none overlap."""
    layers: list[list[Span]] = []
    for span in sorted(spans, key=lambda span: (span.start, -span.end)):
        if free := next((layer for layer in layers if layer[-1].end <= span.start), None):
            free.append(span)
        else:
            layers.append([span])
    return list(map(tuple, layers))
