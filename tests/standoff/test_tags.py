from itertools import pairwise, product

import pytest

from standoff.spans import merge_overlapping
from standoff.tags import Chunk, decode_tags, encode_tags, may_follow, tag_names


@pytest.mark.parametrize(
    ("scheme", "names", "tags"),
    [
        ("IO", "O I-X", "I-X I-X I-X O"),
        ("BIO", "O B-X I-X", "B-X I-X B-X O"),
        ("BIOES", "O B-X I-X E-X S-X", "B-X E-X S-X O"),
    ],
)
def test_schemes(scheme, names, tags):
    assert tag_names(["X"], scheme) == names.split()
    assert encode_tags([Chunk(2, 3, "X"), Chunk(0, 2, "X")], 4, scheme) == tags.split()


@pytest.mark.parametrize(
    ("tags", "chunks"),
    [
        ("O I-NP I-NP I-VP", [(1, 3, "NP"), (3, 4, "VP")]),
        ("E-X E-X I-X S-X I-X", [(n, n + 1, "X") for n in range(5)]),
        ("B-X L-X U-X", [(0, 2, "X"), (2, 3, "X")]),
        ("B-creative-work I-creative-work", [(0, 2, "creative-work")]),
        ("NAME NAME ORG O Flag-Waving", [(0, 2, "NAME"), (2, 3, "ORG"), (4, 5, "Flag-Waving")]),
        ("B-O I-O O", [(0, 2, "O")]),
        ("", []),
    ],
)
def test_decoding_is_lenient(tags, chunks):
    assert decode_tags(tags.split()) == chunks


@pytest.mark.parametrize("scheme", ["IO", "BIO", "BIOES"])
def test_the_allowed_sequences_are_exactly_those_that_encoding_gives(scheme):
    for tags in product(tag_names(["X", "Y-Z"], scheme), repeat=3):
        allowed = all(may_follow(*pair, scheme) for pair in pairwise([None, *tags, None]))
        assert allowed == (encode_tags(decode_tags(tags), 3, scheme) == list(tags)), tags


@pytest.mark.parametrize("second", [Chunk(1, 3, "X"), Chunk(2, 4, "X"), Chunk(2, 2, "X")])
def test_chunks_that_cannot_be_encoded_are_refused(second):
    with pytest.raises(ValueError, match="Chunk"):
        encode_tags([Chunk(0, 2, "X"), second], 3, "BIO")


def test_touching_ranges_merge_only_on_request():
    ranges = [(8, 9), (12, 14), (0, 5), (1, 2), (3, 8)]
    assert merge_overlapping(ranges) == [(0, 8), (8, 9), (12, 14)]
    assert merge_overlapping(ranges, touching=True) == [(0, 9), (12, 14)]
