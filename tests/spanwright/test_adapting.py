"""What `fit` chooses from the corpus, and what `check` advises for the machine."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import pytest
import yaml

from spanwright import machine
from spanwright.training.schedule import Schedule
from standoff import Document, Span, formats
from standoff.language import other_language
from tests.runs import assert_same_weights, kill_training, validated_steps
from tests.toy_corpus import make_documents

SENTENCES = {
    "en": "{} went to the market on day {} and bought some bread for the children.",
    "da": "{} gik på markedet på dag {} og købte noget brød til børnene.",
    "de": "{} ging am Tag {} auf den Markt und kaufte etwas Brot für die Kinder.",
    "zh": "{}在第{}天去了市场，给孩子们买了一些面包。",
}
SMALL, MULTILINGUAL = "all-MiniLM-L6-v2", "paraphrase-multilingual-MiniLM-L12-v2"


def documents(count, language="en", first=0):
    return [
        Document(f"{n}", SENTENCES[language].format("Ann", n), (Span(0, 3, "AB"[n % 2]),))
        for n in range(first, first + count)
    ]


@pytest.fixture
def resolved(cli):
    def resolve(*arguments, train, val=None):
        for name, corpus in (("train", train), ("val", val)):
            if corpus:
                formats.write(corpus, Path(f"{name}.jsonl"))
                arguments += (f"--data.{name}", f"{name}.jsonl")
        return yaml.safe_load(cli("fit", "--print_config", "--config", *arguments).out)

    return resolve


@pytest.mark.parametrize("language", SENTENCES)
def test_the_language_is_told_from_the_text(language):
    assert other_language(documents(30, language)) == (None if language == "en" else language)


def test_a_second_language_counts_but_a_stray_sentence_does_not():
    assert other_language(documents(70) + documents(30, "de")) == "de"
    assert other_language(documents(98) + documents(2, "de")) is None
    assert other_language([]) is None


def test_english_in_capitals_is_english():
    note = "THE PATIENT WAS ADMITTED WITH CHEST PAIN AND GIVEN ASPIRIN 5 mg. "
    assert other_language([Document("d", note * 20)]) is None


@pytest.mark.parametrize(
    ("arguments", "language", "encoder"),
    [
        (["tagger"], "en", "roberta-base"),
        (["tagger"], "da", "xlm-roberta-base"),
        (["tagger", "cpu"], "en", SMALL),
        (["nested", "cpu"], "zh", MULTILINGUAL),
        (["classifier", "cpu"], "de", MULTILINGUAL),
        (["tagger", "roberta_base"], "da", "roberta-base"),
        (["tagger", "--model.encoder", "FacebookAI/roberta-base"], "da", "roberta-base"),
    ],
)
def test_the_encoder_suits_the_language_unless_one_is_named(resolved, arguments, language, encoder):
    config = resolved(*arguments, train=documents(20, language))
    assert config["model"]["encoder"].split("/")[1] == encoder


def test_a_small_corpus_is_trained_on_for_enough_steps_and_not_validated_on(resolved):
    config = resolved("tagger", train=documents(100))
    assert config["data"]["val_fraction"] == config["checkpoint_every"] == 0
    assert config["threshold"] is not None
    schedule = Schedule(config["data"]["batch_size"], config["trainer"]["max_epochs"])
    assert 0 <= schedule.steps(90) - config["adapt"]["least_steps"] < 12


def test_only_a_corpus_that_gets_more_epochs_gets_the_options_for_few_examples(resolved):
    few = resolved("tagger", "--model.dropout=0.2", train=documents(100))["model"]
    assert (few["read_label_names"], few["head_learning_rate"], few["dropout"]) == (True, 7e-4, 0.2)
    more = resolved("tagger", train=documents(400))
    assert more["data"]["batch_size"] == 8 and not more["model"]["read_label_names"]


def test_spans_that_were_accepted_one_by_one_choose_no_epoch(resolved):
    accepted = [replace(document, annotated_labels=()) for document in documents(2500)]
    assert resolved("tagger", train=accepted)["data"]["val_fraction"] == 0


def test_a_large_corpus_keeps_the_configs_settings(resolved, cli):
    config = resolved("tagger", train=documents(2500))
    plain = yaml.safe_load(cli("fit", "--print_config").out)
    plain["data"]["train"] = config["data"]["train"]
    assert config == plain


def test_options_that_are_given_win(resolved):
    Path("mine.yaml").write_text("data: {batch_size: 32}\nthreshold: 0.7\n")
    options = ("--data.val_fraction=0.2", "--patience", "2")
    config = resolved("tagger", "mine.yaml", *options, train=documents(100))
    assert (config["data"]["batch_size"], config["data"]["val_fraction"]) == (32, 0.2)
    assert (config["threshold"], config["patience"]) == (0.7, 2)
    assert config["trainer"]["check_val_every_n_epoch"] == 1
    config = resolved("tagger", "--trainer.max_epochs", "3", train=documents(100))
    assert (config["trainer"]["max_epochs"], config["data"]["batch_size"]) == (3, 16)


def test_options_that_are_given_as_a_whole_section_win(resolved):
    Path("trainer.yaml").write_text("max_epochs: 3\n")
    options = ("--trainer", "trainer.yaml", '--model={"encoder": "FacebookAI/roberta-base"}')
    config = resolved("tagger", *options, train=documents(20, "da"))
    assert config["trainer"]["max_epochs"] == 3
    assert config["model"]["encoder"] == "FacebookAI/roberta-base"


def test_asking_for_a_tuned_threshold_keeps_the_validation_data(resolved):
    config = resolved("tagger", "--threshold", "null", train=documents(100))
    assert (config["data"]["val_fraction"], config["threshold"]) == (0.1, None)


def test_one_of_three_long_documents_is_not_spent_on_validation(resolved):
    spans = [Span(4 * at, 4 * at + 3, "A") for at in range(600)]
    train = [Document(str(n), "Ann " * 600 + str(n), spans) for n in range(3)]
    assert resolved("tagger", train=train)["data"]["val_fraction"] == 0


def test_a_few_validation_spans_choose_nothing_and_many_are_not_read_every_epoch(resolved):
    few = resolved("nested", train=documents(100), val=documents(10, first=100))
    assert few["trainer"]["check_val_every_n_epoch"] == few["trainer"]["max_epochs"]
    assert few["threshold"] is not None
    many = resolved("nested", train=documents(100), val=documents(300, first=100))
    assert 1 < many["trainer"]["check_val_every_n_epoch"] < many["trainer"]["max_epochs"]
    assert many["threshold"] is None


def test_a_sweep_keeps_the_validation_that_it_compares_by(resolved, monkeypatch):
    monkeypatch.setenv("WANDB_SWEEP_ID", "abc")
    assert resolved("tagger", train=documents(100))["data"]["val_fraction"] == 0.1


def test_a_benchmark_is_never_adapted(resolved):
    config = resolved("chunking", "cpu", "--data.test=null", train=documents(20, "da"))
    assert config["model"]["encoder"].endswith(SMALL)
    assert (config["trainer"]["max_epochs"], config["data"]["val_fraction"]) == (3, 0.1)


def test_an_adapted_run_resumes_tests_and_predicts(cli, encoder):
    formats.write(make_documents(20), Path("toy.jsonl"))
    fit = ["fit", "--config", "tagger", "--data.train", "toy.jsonl", "--trainer.logger", "false"]
    fit += ["--model.encoder", encoder(), "--model.learning_rate", "0.01"]
    fit += ["--adapt.least_steps", "80", "--checkpoint_every", "0"]
    assert "Chosen: --data.batch_size 8" in cli(*fit, "--run_dir", "whole").err
    kill_training(cli, [*fit, "--run_dir", "cut"], lambda module: module.current_epoch == 8)
    cli(*fit, "--run_dir", "cut", "--resume")
    assert_same_weights("cut", "whole")
    assert not Path("whole/splits/val.jsonl").exists()
    assert "95% interval" in cli("test", "--ckpt_path", "whole/checkpoints/best.ckpt").out
    assert json.loads(Path("whole/test/metrics.json").read_text())["f1"] > 0.5

    formats.write(make_documents(24)[20:], Path("val.jsonl"))
    cli(*fit, "--data.val", "val.jsonl", "--run_dir", "validated")
    assert len(validated_steps("validated")) == 1


@pytest.mark.parametrize(
    ("count", "has_gpu", "configs"),
    [(100, False, "tagger"), (5000, False, "tagger cpu"), (5000, True, "tagger")],
)
def test_check_advises_what_the_machine_can_train(cli, monkeypatch, count, has_gpu, configs):
    monkeypatch.setattr(shutil, "which", lambda name: has_gpu)
    monkeypatch.setattr(machine, "_core_equivalents", lambda: 2)
    formats.write(documents(count, "da"), Path("my.jsonl"))
    advice = json.loads(cli("check", "my.jsonl", "--json").out)["advice"]
    assert advice["commands"] == [f"spanwright fit --config {configs} --data.train my.jsonl"]
    assert ("minutes" in advice["notes"][-1] and "xlm-roberta" in advice["notes"][-1]) != has_gpu
