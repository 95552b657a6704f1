"""Training on several corpora, each with labels of its own."""

from dataclasses import replace
from pathlib import Path

import spanwright
from standoff import formats
from tests.runs import results
from tests.toy_corpus import found, make_documents


def test_each_corpus_teaches_its_own_labels_and_says_nothing_of_the_others(cli, toy_options):
    documents = make_documents(200)
    for label, part in (("Metal", documents[:40]), ("Place", documents[40:])):
        # Both files count their ids from 0.
        own = (
            replace(d, id=str(at), spans=tuple(s for s in d.spans if s.label == label))
            for at, d in enumerate(part)
        )
        formats.write(own, f"{label}.jsonl")
    fit = cli("fit", *toy_options, "--data.train", "[Metal.jsonl, Place.jsonl]", "--run_dir=run")
    assert "Place.jsonl has no Metal" in fit.err
    unseen = make_documents(30, seed=3)
    predicted = spanwright.load("run").predict(unseen, threshold=0.5)
    assert list(map(found, predicted)) == list(map(found, unseen))

    cli("test", "--ckpt_path=run/checkpoints/best.ckpt", "--threshold=0.5")
    assert results("run/test")["f1"] == 1
    assert "Metal.jsonl, Place.jsonl" in Path("run/model/README.md").read_text().replace("\\", "")
    cli("fit", "--run_dir=run", "--resume")
    cli("export", "run", "exported")
    pool = [document.with_spans(()) for document in (documents[0], documents[-1], unseen[0])]
    assert [d.text for d in spanwright.suggest("run", pool, 3)] == [unseen[0].text]
