"""Merging the records in which suggested spans were accepted or rejected one at a time."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace

from standoff.document import Document, Span
from standoff.fingerprints import fingerprint
from standoff.formats.shared import verdicts
from standoff.formats.shared.entries import Entry
from standoff.formats.shared.losses import Losses


def merged(entries: Iterable[Entry], losses: Losses) -> Iterator[Entry]:
    """Make one document of the judgements on each text. They follow the file's other documents.

    The document has the first record's id. The later records come out too, as not gold, so that
    predictions under their ids are left out of a score.
    """
    by_text: dict[str, list[Entry]] = {}
    complete: set[str] = set()
    for entry in entries:
        document = entry.document
        if entry.not_gold or not verdicts.has_verdict(document.extra):
            yield entry
        elif document.annotated_labels == () and document.has_text:
            by_text.setdefault(document.text, []).append(entry)
        else:
            if not document.is_partial:
                complete.add(fingerprint(document.text))
            yield entry
    for text, (first, *later) in by_text.items():
        if fingerprint(text) in complete:
            reason = "judged suggestions for texts that another record annotates in full"
            yield from (entry._replace(not_gold=reason) for entry in (first, *later))
            continue
        yield Entry(first.place, _vote([entry.document for entry in (first, *later)], losses))
        reason = "records whose answers were merged into an earlier record of the same text"
        yield from (entry._replace(not_gold=reason) for entry in later)


def _vote(documents: list[Document], losses: Losses) -> Document:
    """Give each span its more frequent answer. A suggestion's score goes, as it is now judged."""
    accepted, rejected = (
        Counter(Span(s.start, s.end, s.label) for d in documents for s in getattr(d, side))
        for side in ("spans", "rejected")
    )
    losses.add(
        "spans both accepted and rejected, which take the more frequent answer, or none in a tie",
        len(accepted & rejected),
    )

    def in_text_order(spans: Iterable[Span]) -> tuple[Span, ...]:
        return tuple(sorted(spans, key=lambda span: (span.start, -span.end, span.label)))

    return replace(
        documents[0],
        spans=in_text_order(accepted - rejected),
        rejected=in_text_order(rejected - accepted),
        extra=verdicts.without_verdict(documents[0].extra),
    )
