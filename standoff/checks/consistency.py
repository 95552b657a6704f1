"""Checks across documents and files: copies of a text, and labels that disagree."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence

from standoff.checks.findings import Findings, Place, quote
from standoff.checks.structure import labels_by_range
from standoff.document import Document
from standoff.fingerprints import fingerprint
from standoff.openness import judged_spans

RARE_BELOW = 10

Corpora = Mapping[str, Sequence[Document]]


def check_texts(corpora: Corpora, findings: Findings) -> None:
    """Find blank texts, and texts that training would take for copies of each other."""
    by_text: defaultdict[str, list[tuple[Place, Document]]] = defaultdict(list)
    for file, document in _documents(corpora):
        place = Place(file, document.id)
        if document.text.strip():
            by_text[fingerprint(document.text)].append((place, document))
        else:
            findings["blank_documents"].add(quote(document.text), place)

    # Short texts, such as headings, recur by chance, so the longest are shown first.
    repeated = [copies for copies in by_text.values() if len(copies) > 1]
    for copies in sorted(repeated, key=lambda copies: -len(copies[0][1].text)):
        description = quote(copies[0][1].text.strip())
        by_file: defaultdict[str, list[Place]] = defaultdict(list)
        for place, _ in copies:
            by_file[place.file].append(place)
        if len(by_file) > 1:
            findings["shared_texts"].add(description, *(each[0] for each in by_file.values()))
        for places in by_file.values():
            if len(places) > 1:
                findings["repeated_texts"].add(description, *places)
        if len(places := _conflicting(copies)) > 1:
            findings["conflicting_copies"].add(description, *places)


def check_phrases(corpora: Corpora, findings: Findings) -> None:
    """Find phrases with one label here and another there, the most lopsided first."""
    uses: defaultdict[str, dict[str, list[Place]]] = defaultdict(dict)
    for file, document in _documents(corpora):
        for (start, end), labels in labels_by_range(document).items():
            if phrase := _phrase(document, start, end):
                places = uses[phrase].setdefault(" + ".join(sorted(set(labels))), [])
                places.append(Place(file, document.id, start, end))

    disputed = [
        (phrase, sorted(ways.items(), key=lambda way: -len(way[1])))
        for phrase, ways in uses.items()
        if len(ways) > 1
    ]
    disputed.sort(key=lambda dispute: len(dispute[1][1][1]) / len(dispute[1][0][1]))
    for phrase, ways in disputed:
        tally = ", ".join(f"{label} {len(places)}" for label, places in ways)
        exceptions = [place for _, places in reversed(ways[1:]) for place in places]
        findings["inconsistent_phrases"].add(f"{quote(phrase)} {tally}", *exceptions)


def check_labels(corpora: Corpora, findings: Findings) -> None:
    """Find labels that are too rare to learn, and those that look like slips of the keyboard."""
    counts: Counter[str] = Counter()
    first_use: dict[str, Place] = {}
    for file, document in _documents(corpora):
        for span in document.spans:
            counts[span.label] += 1
            if span.label not in first_use:
                first_use[span.label] = Place(file, document.id, span.start, span.end)

    spellings: defaultdict[str, list[str]] = defaultdict(list)
    for label in sorted(counts, key=counts.__getitem__):
        spellings[label.strip().casefold()].append(label)
        if counts[label] < RARE_BELOW:
            findings["rare_labels"].add(f"{label} {counts[label]}", first_use[label])
    for labels in spellings.values():
        if len(labels) > 1:
            tally = ", ".join(f"{quote(label)} {counts[label]}" for label in labels)
            findings["similar_labels"].add(tally, *(first_use[label] for label in labels))


def _conflicting(copies: Sequence[tuple[Place, Document]]) -> list[Place]:
    """List one copy of each version. A partial one differs only where it contradicts another."""
    first_of: dict[object, tuple[Place, Document]] = {}
    for place, copy in copies:
        marks = (copy.unannotated, copy.annotated_labels, copy.rejected) if copy.is_partial else ()
        first_of.setdefault((_annotation(copy), marks), (place, copy))
    versions = list(first_of.values())
    return [
        place
        for place, one in versions
        if any(one is not other and _disagree(one, other) for _, other in versions)
    ]


def _disagree(one: Document, other: Document) -> bool:
    if not one.is_partial and not other.is_partial:
        return True
    if one.text != other.text:
        return False
    for gold, copy in ((one, other), (other, one)):
        right = {(span.start, span.end, span.label) for span in gold.spans}
        judged = judged_spans(gold, [*gold.spans, *copy.spans])
        if any((span.start, span.end, span.label) not in right for span in judged):
            return True
    return False


def _documents(corpora: Corpora) -> Iterator[tuple[str, Document]]:
    return ((file, document) for file, documents in corpora.items() for document in documents)


def _phrase(document: Document, start: int, end: int) -> str:
    return " ".join(document.text[start:end].split())


def _annotation(document: Document) -> tuple[tuple[str, str], ...]:
    """List phrases and labels, since copies that differ in spacing have different offsets."""
    spans = {(span.start, span.end, span.label) for span in document.spans}
    return tuple((_phrase(document, start, end), label) for start, end, label in sorted(spans))
