"""How a document's spans lie among its words and among one another."""

from bisect import bisect_left, bisect_right, insort
from collections import Counter

from standoff.alignment import align
from standoff.checks.findings import Findings, Place, quote
from standoff.document import Document, Range
from standoff.scoring.counts import Counts
from standoff.segmentation import trim, words_by_sentence


def labels_by_range(document: Document) -> dict[Range, list[str]]:
    labels: dict[Range, list[str]] = {}
    for span in document.spans:
        labels.setdefault((span.start, span.end), []).append(span.label)
    return labels


def check_copies(file: str, document: Document, findings: Findings) -> None:
    """Find ranges that are listed more than once."""
    for (start, end), labels in labels_by_range(document).items():
        if len(labels) == 1:
            continue
        distinct = sorted(set(labels))
        description = f"{quote(document.text, start, end)} {' + '.join(distinct)}"
        place = Place(file, document.id, start, end)
        if len(distinct) > 1:
            findings["several_labels"].add(description, place)
        if extra := len(labels) - len(distinct):
            findings["duplicate_spans"].add(description, place, count=extra)


def check_overlaps(file: str, document: Document, findings: Findings) -> None:
    """Count the pairs of ranges that nest or cross, without visiting every pair."""
    text = document.text
    open_ranges: list[tuple[int, int]] = []  # As (end, start), so that they sort by their ends.
    for start, end in sorted(labels_by_range(document), key=lambda range: (range[0], -range[1])):
        del open_ranges[: bisect_left(open_ranges, (start + 1,))]
        crossing = bisect_left(open_ranges, (end,))
        for finding, count, partner, relation in (
            (findings["nested"], len(open_ranges) - crossing, crossing, "in"),
            (findings["crossing"], crossing, crossing - 1, "across"),
        ):
            if count:
                other_end, other_start = open_ranges[partner]
                finding.add(
                    f"{quote(text, start, end)} {relation} {quote(text, other_start, other_end)}",
                    Place(file, document.id, start, end),
                    Place(file, document.id, other_start, other_end),
                    count=count,
                )
        insort(open_ranges, (end, start))


def check_borders(file: str, document: Document, findings: Findings) -> dict[Range, int]:
    """Find spans that do not start and end with a word. Returns each range's length in words."""
    text = document.text
    starts, ends = _word_borders(document)
    lengths = {}
    for given, labels in labels_by_range(document).items():
        start, end = trim(text, *given)
        first, stop = bisect_right(ends, start), bisect_left(starts, end)
        lengths[given] = max(stop - first, 0) if start < end else 0
        place, count = Place(file, document.id, *given), len(labels)
        if not lengths[given]:
            findings["wordless_spans"].add(quote(text, *given), place, count=count)
            continue
        if (start, end) != given:
            findings["whitespace_borders"].add(quote(text, *given), place, count=count)
        # By the given borders, because a word from a file may itself end in invisible characters.
        if starts[first] < given[0] or given[1] < ends[stop - 1]:
            description = (
                f"{quote(text, start, end)} in {quote(text, starts[first], ends[stop - 1])}"
            )
            findings["borders_inside_words"].add(description, place, count=count)
    return lengths


def best_flat_counts(document: Document) -> Counts:
    """Score the largest set of gold spans that lie on word borders and do not overlap.

    No tag sequence does better: a span that is not in the gold can only lower precision.
    """
    starts, ends = map(set, _word_borders(document))
    kept = free_from = 0
    for start, end in sorted(labels_by_range(document), key=lambda range: range[1]):
        if free_from <= start < end and start in starts and end in ends:
            kept, free_from = kept + 1, end
    return Counts(kept, len(_triples(document)), kept, kept)


def training_tag_counts(document: Document) -> Counts:
    """Score the tags that the tagger trains on, as if it predicted every one of them."""
    sentences = words_by_sentence(document)
    chunks_by_sentence = align(document, sentences, "longest", Counter())
    tagged = {
        (words[chunk.start][0], words[chunk.end - 1][1], chunk.label)
        for words, chunks in zip(sentences, chunks_by_sentence, strict=True)
        for chunk in chunks
    }
    gold = _triples(document)
    hits = len(tagged & gold)
    return Counts(len(tagged), len(gold), hits, hits)


def _word_borders(document: Document) -> tuple[list[int], list[int]]:
    words = document.words or ()
    return [start for start, _ in words], [end for _, end in words]


def _triples(document: Document) -> set[tuple[int, int, str]]:
    return {(span.start, span.end, span.label) for span in document.spans}
