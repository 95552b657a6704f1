"""What is drawn from a pool of unlabelled text."""

import random
from functools import partial

from datamodules.batching import TrainingBatches
from datamodules.encoding.featurizer import Example
from datamodules.splits import Splits
from spanwright.selftraining.pool import draw
from standoff import Document
from standoff.segmentation import segment

cut = partial(segment, line_breaks_end_sentences=False)
NO_SPLITS = Splits([], [], [])


def drawn(texts, characters=10**9, splits=NO_SPLITS):
    pool = (Document(str(at), text) for at, text in enumerate(texts))
    return [document.text for document in draw(pool, characters, splits, cut, "pool")]


def test_the_sample_has_the_wanted_size_in_any_order_and_with_any_repeats():
    texts = [f"This is sentence number {at}." for at in range(2000)]
    sample = drawn(texts, 3000)
    assert 3000 <= sum(map(len, sample)) < 3030 and len(set(sample)) == len(sample)
    assert drawn(random.Random(0).sample(texts * 2, 4000), 3000) == sample
    assert {texts.index(text) // 500 for text in sample} == {0, 1, 2, 3}


def test_one_long_document_is_drawn_from_in_parts():
    book = " ".join(f"This is sentence number {at}." for at in range(10_000))
    assert 30_000 <= sum(map(len, drawn([book], 30_000))) < 50_100
    assert sum(len(part.split()) for part in drawn([book])) == len(book.split())


def test_a_tokenised_test_sentence_is_cut_out_of_a_raw_document():
    tokenised = "Dr. Lee did n't see the ( new ) tower in Oslo ."
    tested = [tokenised.split()]
    splits = Splits([], [Document("v", "It rained.")], [Document.from_words("t", tested)])
    text = "We came home. Dr. Lee didn't see the (new) tower in Oslo. It snowed. It rained."
    assert drawn([text], splits=splits) == ["We came home.", "It snowed."]


def test_each_epoch_has_all_gold_examples_and_the_next_silver_ones():
    batches = TrainingBatches([Example(0, 1, 1, 1)] * 40, 4, seed=0, silver=30, silver_ratio=1.5)
    silver = []
    for batches.epoch in range(2):
        indices = sorted(index for batch in batches for index in batch)
        assert indices[:10] == list(range(10)) and len(indices) == 25 and len(batches) == 7
        silver += indices[10:]
    assert sorted(silver) == list(range(10, 40))
