"""The share of a gold document's words that were given the right label."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Sequence

from standoff.document import Document, Range, Span
from standoff.scoring.counts import Counts, Tally


def tally_words(gold: Document, predicted: Document) -> Tally:
    """Count the annotated words. One in no span on either side is right, but in no label's row."""
    words = _words(gold)
    expected, found = _word_labels(words, gold.spans), _word_labels(words, predicted.spans)
    if gold.is_partial:
        # Where spans may be missing, a word in no span on either side is not known to be right.
        gaps = gold.unannotated if gold.annotated_labels is None else [(0, len(gold.text))]
        unknown = _word_labels(words, [Span(start, end) for start, end in gaps])
        known = [at for at, gap in enumerate(unknown) if not gap or expected[at] or found[at]]
        expected, found = [expected[at] for at in known], [found[at] for at in known]
    in_gold, in_predicted = Counter(expected), Counter(found)
    hits = Counter(one for one, other in zip(expected, found, strict=True) if one == other)
    labels = {
        label: Counts(in_predicted[label], in_gold[label], hits[label], hits[label])
        for label in in_gold | in_predicted
        if label is not None
    }
    return Tally(Counts(len(found), len(expected), hits.total(), hits.total()), labels)


def _words(gold: Document) -> Sequence[Range]:
    if gold.words is not None:
        return gold.words
    if not gold.has_text:
        return sorted({(span.start, span.end) for span in gold.spans})
    # Its patterns take a while to compile, and no other metric needs them.
    from standoff.segmentation import segment

    return segment(gold, line_breaks_end_sentences=True).words or ()


def _word_labels(words: Sequence[Range], spans: Sequence[Span]) -> list[str | None]:
    """Give each word the label of the shortest span that covers all of it; the first in a tie."""
    starts, ends = [start for start, _ in words], [end for _, end in words]
    labels: list[str | None] = [None] * len(words)
    for span in sorted(spans, key=lambda span: span.end - span.start)[::-1]:
        for index in range(bisect_left(starts, span.start), bisect_right(ends, span.end)):
            labels[index] = span.label
    return labels
