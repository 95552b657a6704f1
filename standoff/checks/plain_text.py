"""A report's parts as lines of plain text."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from textwrap import wrap

from standoff.checks.advice import Advice
from standoff.checks.consistency import RARE_BELOW
from standoff.checks.findings import Findings, Kind, Place
from standoff.checks.profile import Profile
from standoff.display import printable
from standoff.tables import format_table

_EXAMPLES = 3
_PLACES = 2
_LABELS = 30
_WIDTH = 100

_TITLES: dict[Kind, str] = {
    "nested": "Pairs of nested spans",
    "crossing": "Pairs of spans that overlap in part",
    "several_labels": "Spans with several labels",
    "duplicate_spans": "Extra copies of a span",
    "borders_inside_words": "Spans with a border inside a word",
    "unreachable_spans": "Spans that are cut in raw text",
    "whitespace_borders": "Spans that start or end in whitespace",
    "wordless_spans": "Spans that hold no word",
    "blank_documents": "Documents with no text",
    "shared_texts": "Texts shared between files",
    "repeated_texts": "Texts repeated within a file",
    "conflicting_copies": "Texts whose copies have different spans",
    "inconsistent_phrases": "Phrases labelled in different ways",
    "rare_labels": f"Labels with fewer than {RARE_BELOW} spans",
    "similar_labels": "Labels that differ only in case or spacing",
}


def file_table(files: Mapping[str, Profile], total: Profile) -> Iterator[str]:
    profiles = [*files.items(), *([("All", total)] if len(files) > 1 else [])]
    rows = [["File", "Documents", "Without spans", "Words", "Spans", "Best flat F1"]]
    for name, each in profiles:
        counts = (each.documents, each.documents_without_spans, each.words, each.spans)
        best = f"{100 * each.best_flat.f1:.2f}" if each.spans else "-"
        rows.append([name, *(f"{count:,}" for count in counts), best])
    yield from format_table(rows)
    if total.partial and (total.spans or total.rejected):
        yield from paragraph(
            f"Partly annotated documents: {total.partial:,} of {total.documents:,}, of which "
            f"{total.some_labels:,} are annotated for some labels only. Words that nobody "
            f"annotated: {total.unannotated_words:,} of {total.words:,}. Rejected spans: "
            f"{total.rejected:,}."
        )
    if total.training_tags.f1 < total.best_flat.f1:
        learned = 100 * total.training_tags.f1
        yield f"A tagger that learned its training tags perfectly would score {learned:.2f}."


def label_table(total: Profile) -> Iterator[str]:
    labels = total.labels
    rows = [["Label", "Spans", "Length in words: median", "90%", "longest"]]
    lost = total.unreachable
    if lost:
        rows[0].append("Unreachable")
    for label in [*list(labels)[:_LABELS], *([None] if len(labels) > 1 else [])]:
        lengths = total.span_lengths(label) or {}
        name, count = ("All", total.spans) if label is None else (label, labels[label])
        figures = [count, lengths["median"], lengths["p90"], lengths["max"]]
        if lost:
            figures.append(lost.total() if label is None else lost[label])
        rows.append([name, *(f"{figure:,}" for figure in figures)])
    if labels:
        yield from format_table(rows)
    if len(labels) > _LABELS:
        yield f"Not shown: the {len(labels) - _LABELS:,} rarest of {len(labels):,} labels."


def paragraph(text: str) -> list[str]:
    return wrap(printable(text), _WIDTH, break_long_words=False, break_on_hyphens=False)


def finding_list(findings: Findings, files: Sequence[str]) -> Iterator[str]:
    short_names = {file: Path(file).name for file in files}
    if len(set(short_names.values())) < len(files):
        short_names = {file: file for file in files}

    def show(place: Place) -> str:
        file = f"{short_names[place.file]}: " if len(files) > 1 else ""
        return file + place.document + ("" if place.start is None else f" at {place.start}")

    found = {kind: finding for kind, finding in findings.items() if finding.count}
    for kind, finding in found.items():
        yield f"{_TITLES[kind]}: {finding.count:,}"
        for description, places in finding.examples[:_EXAMPLES]:
            shown = places[: _PLACES if places[0].start is None else 1]
            yield f"  {description}  ({'; '.join(map(show, shown))})"
    if not found:
        yield "No nesting, overlaps, odd borders, repeated texts or doubtful labels."
    elif any(len(finding.examples) > _EXAMPLES for finding in found.values()):
        yield "--json lists every case."


def advice_list(advice: Advice) -> Iterator[str]:
    yield "Advice"
    for note in advice.notes:
        yield from wrap(
            printable(note),
            _WIDTH,
            initial_indent="- ",
            subsequent_indent="  ",
            break_long_words=False,
            break_on_hyphens=False,
        )
    if advice.commands:
        yield ""
        yield from (f"  {command}" for command in advice.commands)
