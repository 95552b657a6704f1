"""Running a list of rules on a model's prediction."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TypeGuard

from postprocess.borders import Borders
from postprocess.candidates import Ballot, gather_candidates
from postprocess.knowledge import Knowledge
from postprocess.prediction import SCORE_DIGITS, Prediction
from postprocess.rule import ClassifierRule, Rule, TaggerRule
from standoff.document import Document, Span


def apply_rules(
    prediction: Prediction, rules: Sequence[Rule], knowledge: Knowledge, labels: Sequence[str]
) -> Document:
    """Run the rules in order and return the final spans.

    A rule adds its name to each span that it changes. Scores remain the model's probabilities,
    for a classifier those of the labels that were chosen in the end.
    """
    document, probabilities = prediction.document, prediction.probabilities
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
