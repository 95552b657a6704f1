import json
from dataclasses import replace
from pathlib import Path

import pytest
import torch

import spanwright
from datamodules.batching import BatchDataset
from lightning_modules.saving.saved_model import open_model
from spanwright.audit import judges
from spanwright.audit.disagreements import _contradicts, find_suspects
from spanwright.audit.suspects import Suspect
from standoff import Document, Span, formats
from standoff.fingerprints import fingerprints
from tests.saved_models import load_module
from tests.toy_corpus import make_documents

OTHER = {"Metal": "Place", "Place": "Metal"}


def plant_errors(documents):
    """Swap the first document's first label, and remove the second's first span."""
    swapped, removed, *rest = documents
    wrong = replace(swapped.spans[0], label=OTHER[swapped.spans[0].label])
    return [
        replace(swapped, spans=(wrong, *swapped.spans[1:])),
        replace(removed, spans=removed.spans[1:]),
        *rest,
    ]


def listed(span):
    return [{"start": span.start, "end": span.end, "label": span.label}]


def test_a_tagger_finds_a_swapped_label_and_a_removed_span(cli, trained_run):
    clean = formats.read(trained_run / "splits/test.jsonl")
    formats.write(plant_errors(clean), "noisy.jsonl")
    suspects = json.loads(cli("check", "noisy.jsonl", "--model", trained_run, "--json").out)[
        "suspects"
    ]
    assert {s["id"]: s["suggested"] for s in suspects} == {
        d.id: listed(d.spans[0]) for d in clean[:2]
    }
    assert suspects[0]["margin"] >= suspects[1]["margin"] > 0
    text = cli("check", "noisy.jsonl", "--model", trained_run, "--top", 1).out
    assert "the first 1 of 2 suspects" in text
    assert text.count("suggested:") == 1


def test_a_classifier_finds_the_swapped_label(cli, classifier_run):
    clean = formats.read(classifier_run / "splits/test.jsonl")
    formats.write(plant_errors(clean), "noisy.jsonl")
    (suspect,) = json.loads(cli("check", "noisy.jsonl", "--model", classifier_run, "--json").out)[
        "suspects"
    ]
    assert (suspect["id"], suspect["suggested"]) == (clean[0].id, listed(clean[0].spans[0]))


def test_margins_add_up_to_the_difference_in_log_likelihood(trained_run):
    tagger, text = load_module(trained_run), "we saw zinc foil near oslo and tin"
    noisy = Document("d", text, (Span(0, 6, "Place"), Span(7, 11, "Metal"), Span(31, 34, "Place")))
    (predicted,) = spanwright.load(trained_run).predict(noisy)
    examples = tagger.featurizer.examples([noisy, predicted], "evaluation")
    batch = BatchDataset(examples, tagger.featurizer.collate)[[0, 1]].tensors
    with torch.no_grad():
        annotated, suggested = tagger.loss(tagger(batch), batch).tolist()
    margins = [suspect.margin for suspect in find_suspects(tagger.predictor, [noisy])]
    assert len(margins) == 4
    assert sum(margins) == pytest.approx(annotated - suggested, abs=1e-3)


def test_a_model_does_not_judge_what_it_trained_on(cli, trained_run, corpus):
    held_out = fingerprints(formats.read_many(sorted((trained_run / "splits").iterdir())))
    seen = [d for d in formats.read(corpus) if not fingerprints([d]) & held_out]
    formats.write(plant_errors(seen), "seen.jsonl")
    assert "--folds" in cli("check", "seen.jsonl", "--model", trained_run, status=1).err
    result = cli(
        "check", "seen.jsonl", trained_run / "splits/val.jsonl", "--model", trained_run, "--json"
    )
    assert "Not judged: 88 document(s)" in result.err
    assert json.loads(result.out)["suspects"] == []


def test_folds_judge_every_document_once_with_a_model_that_has_not_seen_it(
    cli, toy_options, monkeypatch
):
    documents, judged = plant_errors(make_documents(160)), []

    def spy(model, fold):
        assert len(seen := open_model(model).seen_texts()) > 60
        assert not seen & fingerprints(fold)
        judged.extend(document.id for document in fold)
        return judge(model, fold)

    judge = judges.judge_with_model
    monkeypatch.setattr(judges, "judge_with_model", spy)
    formats.write(documents, "noisy.jsonl")
    output = cli(
        "check", "noisy.jsonl", "--config", "tagger", "--folds", 2, "--json", *toy_options
    ).out
    assert sorted(judged) == sorted(document.id for document in documents)
    assert {suspect["id"] for suspect in json.loads(output)["suspects"][:2]} == {"d0", "d1"}
    assert not Path("runs").exists()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--folds", 1], "Give 2 to"),
        (["--folds", 2, "--model", "m"], "not both"),
        (["--jsno"], "Unknown option"),
    ],
)
def test_bad_options_are_explained(cli, corpus, options, message):
    assert message in cli("check", corpus, *options, status=1).err


@pytest.mark.parametrize(("labels", "is_suspect"), [(("PER",), False), (None, True)])
def test_a_span_around_a_gold_one_is_missing_only_if_its_label_was_annotated(labels, is_suspect):
    ann, firm = Span(0, 3, "PER"), Span(0, 7, "ORG")
    document = Document("1", "Ann Ltd", (ann,), annotated_labels=labels)
    assert _contradicts(Suspect(document, 0, 7, (ann,), (ann, firm), 1.0)) == is_suspect
    assert _contradicts(Suspect(document, 0, 7, (ann,), (firm,), 1.0))
