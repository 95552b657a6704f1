import json
from collections import Counter
from itertools import pairwise
from pathlib import Path

import pytest

from standoff.document import Document
from standoff.segmentation import segment

SAMPLE = Path(__file__).parents[1] / "configs" / "samples" / "science.jsonl"


@pytest.fixture(scope="module")
def records():
    return [json.loads(line) for line in SAMPLE.read_text(encoding="utf-8").splitlines()]


@pytest.mark.parametrize("field", ["id", "text"])
def test_all_300_documents_are_distinct(records, field):
    assert len({record[field] for record in records}) == len(records) == 300


def test_each_text_is_one_sentence_with_spans_on_word_borders(records):
    for record in records:
        document = segment(Document(record["id"], record["text"]), line_breaks_end_sentences=False)
        assert len(document.sentences) == 1, record["id"]
        starts, ends = zip(*document.words, strict=True)
        for span in record["spans"]:
            assert span["start"] < span["end"], record["id"]
            assert span["start"] in starts and span["end"] in ends, record["id"]


def test_spans_do_not_overlap(records):
    for record in records:
        for first, second in pairwise(record["spans"]):
            assert first["end"] <= second["start"], record["id"]


def test_each_label_is_well_represented(records):
    counts = Counter(span["label"] for record in records for span in record["spans"])
    assert set(counts) == {"Task", "Process", "Material"}
    assert min(counts.values()) >= 100
