import random
from dataclasses import replace

import pytest

from datamodules.splits import data_hash, make_splits
from standoff import Document, Span
from standoff.errors import DataError
from standoff.fingerprints import fingerprint
from tests.toy_corpus import make_documents

DOCUMENTS = make_documents(100)


def split(train=DOCUMENTS, val=None, test=None, seed=0, test_fraction=0.1):
    return make_splits(train, val, test, val_fraction=0.1, test_fraction=test_fraction, seed=seed)


def texts(documents):
    return {document.text for document in documents}


def test_one_file_is_divided_80_10_10():
    parts = split()
    assert [len(parts.train), len(parts.val), len(parts.test)] == [80, 10, 10]
    assert texts([*parts.train, *parts.val, *parts.test]) == texts(DOCUMENTS)


def test_what_is_held_out_depends_only_on_texts_and_the_split_seed():
    others = [replace(d, id=f"x{d.id}", spans=()) for d in random.Random(1).sample(DOCUMENTS, 100)]
    assert texts(split(others).val) == texts(split().val)
    assert texts(split(others).test) == texts(split().test)
    assert texts(split(seed=1).val) != texts(split().val)


def test_with_one_part_given_only_the_other_is_held_out():
    given = [Document("g", "something else")]
    with_test, with_val = split(test=given), split(val=given)
    assert (len(with_test.train), with_test.val, with_test.test) == (90, split().val, given)
    assert (len(with_val.train), with_val.val, with_val.test) == (90, given, split().test)
    assert split(test_fraction=0).test == []


def test_copies_of_a_text_stay_in_one_part():
    parts = split([*DOCUMENTS, *(replace(d, id=f"copy{d.id}") for d in DOCUMENTS)])
    assert not texts(parts.train) & texts([*parts.val, *parts.test])
    assert len(parts.val) == 20


def test_training_texts_that_evaluation_shares_are_dropped_and_reported(caplog):
    leaked = [split().train[0], split().val[0]]
    parts = split(test=[Document(d.id, f"\ufeff{d.text}\r\n") for d in leaked])
    assert not texts(leaked) & texts([*parts.train, *parts.val])
    assert "Dropped 2 training document(s)" in caplog.text


def test_fingerprints_never_change_because_models_store_them():
    assert fingerprint("abc") == "ba7816bf8f01cfea"
    assert fingerprint("Cafe\u0301  au\r\nlait") == fingerprint("Café au lait")


@pytest.mark.parametrize(
    ("options", "message"),
    [({"train": DOCUMENTS[:2]}, "too few"), ({"val": DOCUMENTS}, "Nothing is left to train")],
)
def test_nothing_to_train_on_is_explained(options, message):
    with pytest.raises(DataError, match=message):
        split(**options)


def test_a_validation_part_that_the_test_data_takes_away_is_refused():
    with pytest.raises(DataError, match="Nothing is left to validate"):
        split(test=split().val)


def test_annotated_labels_and_rejected_spans_are_part_of_the_data_hash():
    marks = [{}, {"annotated_labels": ()}, {"annotated_labels": ("A",)}]
    marks.append({"rejected": (Span(0, 1, "A"),)})
    assert len({data_hash([Document("d", "a b", **each)]) for each in marks}) == len(marks)
