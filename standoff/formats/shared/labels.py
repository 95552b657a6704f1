"""Keeping, dropping, renaming and merging labels."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace

from standoff.document import Document, Range, Span
from standoff.errors import ConfigError
from standoff.formats.shared.losses import Losses
from standoff.formats.shared.options import flag, split_names


class LabelMap:
    """The rules of the ``labels`` option, and the labels that they have been asked about.

    Example:
        ``LabelMap(["PER", "GPE=LOC"])`` keeps PER and LOC, merges GPE into LOC and drops the rest.
    """

    def __init__(self, rules: str | Sequence[str]) -> None:
        self._rules: dict[str, str] = {}
        for rule in split_names(rules) if isinstance(rules, str) else rules:
            old, equals, new = (part.strip() for part in rule.partition("="))
            if not old or old in self._rules or "*" in new:
                raise ConfigError(
                    f"{flag('labels')} cannot use {rule!r}. Name each label once: as NAME to keep "
                    "it, as OLD=NEW to rename or merge it, or as NAME= to drop it."
                )
            self._rules[old] = new if equals else "*"  # Which stands for the label itself.
        self._seen: dict[str, str] = {}

    def apply(self, document: Document, losses: Losses | None = None) -> Document:
        if not self._rules:
            return document
        spans = []
        origins: dict[Span, str] = {}
        for span in document.spans:
            renamed = replace(span, label=self._rename(span.label))
            # Spans that merging makes equal become one.
            if renamed.label and origins.setdefault(renamed, span.label) == span.label:
                spans.append(renamed)
            elif losses and not renamed.label:
                losses.add(f"spans labelled {span.label} dropped as asked")
        if document.annotated_labels is not None or document.rejected:
            document = self._with_renamed_marks(document, spans)
        return replace(document, spans=tuple(spans))

    def check_used(self, labels: Sequence[str] = ()) -> None:
        """Refuse a rule that matches none of these labels or of those seen: it may be mistyped."""
        labels = sorted({*labels, *self._seen})
        for old in self._rules:
            if not any(_matches(old, label) for label in labels):
                found = ", ".join(map(repr, labels[:40])) or "none"
                raise ConfigError(
                    f"{flag('labels')} names {old!r}, but no span has that label. "
                    f"Correct or remove it. The labels are: {found}."
                )

    def _with_renamed_marks(self, document: Document, spans: Sequence[Span]) -> Document:
        """Keep what still holds. What is known of one label is not known of all that it joins."""

        def kept(labels: Collection[str]) -> list[str]:
            """Rename the labels that stand for all of their new label."""
            names = dict.fromkeys(filter(None, map(self._rename, labels)))
            return [new for new in names if self._is_whole(new, labels)]

        right = {(span.start, span.end, span.label) for span in spans}
        by_place: dict[Range, list[str]] = {}
        for span in document.rejected:
            by_place.setdefault((span.start, span.end), []).append(span.label)
        rejected = [
            (*place, new)
            for place, labels in by_place.items()
            for new in kept(labels)
            # The rules do not show whether GPE=LOC renames or merges, but the labels read do.
            if all(old in labels for old, to in self._seen.items() if to == new)
        ]
        looked_for = document.annotated_labels
        return replace(
            document,
            annotated_labels=None if looked_for is None else tuple(kept(looked_for)),
            rejected=tuple(Span(*fields) for fields in rejected if fields not in right),
        )

    def _is_whole(self, new: str, labels: Collection[str]) -> bool:
        """Whether these labels hold the new one itself, or all that the rules merge into it."""
        if new in labels:
            return True
        sources = [old for old, to in self._rules.items() if new == (old if to == "*" else to)]
        return all(old in labels for old in sources)

    def _rename(self, label: str) -> str:
        if label not in self._seen:
            self._seen[label] = self._new_name(label)
        return self._seen[label]

    def _new_name(self, label: str) -> str:
        # A label that others are renamed to stays, so that applying the rules twice is harmless.
        if label not in self._rules and label in self._rules.values():
            return label
        matching = (new for old, new in self._rules.items() if _matches(old, label))
        unlisted = "" if "*" in self._rules.values() else label
        new = self._rules.get(label, next(matching, unlisted))
        return label if new == "*" else new


def _matches(pattern: str, label: str) -> bool:
    return bool(re.fullmatch(".*".join(map(re.escape, pattern.split("*"))), label))
