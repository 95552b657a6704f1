from collections import Counter

from standoff import Document, Span
from standoff.alignment import align, flatten
from standoff.segmentation import segment, words_by_sentence
from tests.toy_corpus import found

TEXT = "thin copper wire melts\nin hot furnaces"


def document(*phrases):
    spans = [Span(TEXT.index(p), TEXT.index(p) + len(p), label) for p, label in phrases]
    return segment(Document("d", TEXT, tuple(spans)), line_breaks_end_sentences=True)


def aligned(*phrases, overlaps="longest"):
    gold, changes = document(*phrases), Counter()
    return align(gold, words_by_sentence(gold), overlaps, changes), dict(+changes)


def test_neighbours_stay_apart():
    for overlaps in ("longest", "union"):
        chunks, changes = aligned(("thin", "A"), ("copper wire", "A"), overlaps=overlaps)
        assert (chunks, changes) == ([[(0, 1, "A"), (1, 3, "A")], []], {})


def test_of_overlapping_spans_the_longest_is_kept():
    chunks, changes = aligned(("copper", "A"), ("thin copper wire", "B"), ("wire melts", "C"))
    assert chunks == [[(0, 3, "B")], []]
    assert changes == {"left out for a longer span that they overlap": 2}


def test_or_their_union():
    chunks, changes = aligned(("wire melts", "C"), ("thin copper wire", "B"), overlaps="union")
    assert chunks == [[(0, 4, "B")], []]
    assert changes == {"joined to a span that they overlap": 1}


def test_a_span_across_sentences_is_trained_as_its_pieces():
    assert aligned(("melts\nin hot", "A")) == (
        [[(3, 4, "A")], [(0, 2, "A")]],
        {"cut at a sentence's end": 1},
    )


def test_awkward_borders_are_mended_and_counted():
    chunks, changes = aligned((" copper ", "A"), ("furn", "B"), ("\n", "C"), ("copper", "A"))
    assert chunks == [[(1, 2, "A")], [(2, 3, "B")]]
    assert changes == {
        "trimmed of whitespace": 1,
        "widened to whole words": 1,
        "left out for holding no word": 1,
        "left out as duplicates": 1,
    }


def test_flattened_gold_fuses_nested_and_neighbouring_spans():
    gold = document(("thin", "A"), ("copper wire", "B"), ("wire", "A"), ("ot furnaces", "A"))
    assert [text for text, _ in found(flatten(gold))] == ["thin copper wire", "furnaces"]
