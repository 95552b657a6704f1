"""Running a list of rules on a model's prediction."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TypeGuard

from postprocess.borders import Borders
from postprocess.candidates import Ballot, gather_candidates
from postprocess.knowledge import Knowledge
from postprocess.prediction import Prediction, best_first
from postprocess.rule import ClassifierRule, Rule, TaggerRule
from postprocess.selection import SCORE_DIGITS, Selection, join_pieces
from standoff.document import Document, Span


def apply_rules(
    prediction: Prediction, rules: Sequence[Rule], knowledge: Knowledge, labels: Sequence[str]
) -> Document:
    """Run the rules in order and return the final spans.

    A rule adds its name to each span that it changes. Scores remain the model's probabilities,
    with the labels that were chosen in the end.
    """
    document, probabilities = prediction.document, prediction.probabilities
    if prediction.selection:
        return replace(
            document, spans=_select(prediction, prediction.selection, rules, knowledge, labels)
        )
    if probabilities is None and _are_for_taggers(rules):
        for rule in rules:
            document = rule.apply(document)
        return document
    if probabilities is not None and _are_for_classifiers(rules):
        if any(len(row) != len(labels) for row in probabilities):
            raise ValueError(f"Each span needs a probability for each of {len(labels)} labels.")
        ballot = Ballot(document.text, labels, gather_candidates(document.spans, probabilities))
        return replace(document, spans=_label(document.spans, ballot, rules, knowledge))
    raise ValueError("The rules were parsed for another kind of model than made this prediction.")


def _select(
    prediction: Prediction,
    selection: Selection,
    rules: Sequence[Rule],
    knowledge: Knowledge,
    labels: Sequence[str],
) -> tuple[Span, ...]:
    """Choose among candidates. Rules then change their labels, and lastly borders."""
    document = prediction.document
    spans = prediction.likely_spans(selection, labels)
    if selection.unites:
        spans = join_pieces(document.text, spans)
    spans = [span for span in spans if (span.score or 0) >= prediction.min_score]
    if for_labels := [rule for rule in rules if isinstance(rule, ClassifierRule)]:
        spans = _relabel(spans, prediction, for_labels, knowledge, labels)
    for rule in rules:
        if isinstance(rule, TaggerRule):
            layers = (replace(document, spans=layer) for layer in _flat_layers(spans))
            moved = [span for layer in layers for span in rule.apply(layer).spans]
            spans = selection.admit(best_first(moved))
    return tuple(sorted(spans, key=lambda span: (span.start, -span.end)))


def _relabel(
    spans: Sequence[Span],
    prediction: Prediction,
    rules: Sequence[ClassifierRule],
    knowledge: Knowledge,
    labels: Sequence[str],
) -> list[Span]:
    """Treat chosen candidates as a classifier's spans, each keeping its number of labels."""
    offsets = [(span.start, span.end) for span in prediction.document.spans]
    rows = dict(zip(offsets, prediction.probabilities or (), strict=True))
    found = dict(zip(offsets, prediction.document.spans, strict=True))
    candidates = gather_candidates(spans, [rows[span.start, span.end] for span in spans])
    for candidate in candidates:
        candidate.places = len(candidate.copies)

    def score(span: Span) -> float:
        share = rows[span.start, span.end][labels.index(span.label)]
        return round((found[span.start, span.end].score or 0) * share, SCORE_DIGITS)

    ballot = Ballot(prediction.document.text, labels, candidates, are_given=False)
    return [replace(span, score=score(span)) for span in _label(spans, ballot, rules, knowledge)]


def _flat_layers(spans: Sequence[Span]) -> list[tuple[Span, ...]]:
    """Divide spans into few groups, within which none overlap."""
    layers: list[list[Span]] = []
    for span in sorted(spans, key=lambda span: (span.start, -span.end)):
        if free := next((layer for layer in layers if layer[-1].end <= span.start), None):
            free.append(span)
        else:
            layers.append([span])
    return list(map(tuple, layers))


def _label(
    spans: Sequence[Span], ballot: Ballot, rules: Sequence[ClassifierRule], knowledge: Knowledge
) -> tuple[Span, ...]:
    # The offsets are kept, and so is what moved them. What chose an earlier label is not.
    changed_by = [[name for name in span.rules if name == Borders.name] for span in spans]
    choices = [candidate.choose() for candidate in ballot.candidates]
    for rule in rules:
        rule.apply(ballot, knowledge)
        earlier, choices = choices, [candidate.choose() for candidate in ballot.candidates]
        for candidate, old, new in zip(ballot.candidates, earlier, choices, strict=True):
            for copy, position in enumerate(candidate.copies):
                if old[copy] != new[copy] or len(old) != len(new):
                    changed_by[position].append(rule.name)
    labelled = {
        position: replace(
            spans[position],
            label=ballot.labels[label],
            score=round(candidate.probabilities[label], SCORE_DIGITS),
            rules=tuple(changed_by[position]),
        )
        for candidate, chosen in zip(ballot.candidates, choices, strict=True)
        for position, label in zip(candidate.copies, chosen, strict=True)
    }
    return tuple(labelled[position] for position in sorted(labelled))


def _are_for_taggers(rules: Sequence[Rule]) -> TypeGuard[Sequence[TaggerRule]]:
    return all(isinstance(rule, TaggerRule) for rule in rules)


def _are_for_classifiers(rules: Sequence[Rule]) -> TypeGuard[Sequence[ClassifierRule]]:
    return all(isinstance(rule, ClassifierRule) for rule in rules)
