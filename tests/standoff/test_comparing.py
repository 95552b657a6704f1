import json
import random
from dataclasses import replace

import numpy as np
import pytest

from standoff import Document, Span, formats
from standoff.errors import DataError
from standoff.scoring import METRICS, score
from standoff.scoring.bootstrap import bootstrap
from standoff.scoring.comparing import compare
from tests.toy_corpus import make_documents

GOLD = make_documents(80)


def spoiled(share, seed):
    generator = random.Random(seed)

    def spoil(span):
        wrong = [replace(span, end=span.end - 1), replace(span, label="Foreign"), None]
        return generator.choice(wrong) if generator.random() < share else span

    return [replace(d, spans=tuple(filter(None, map(spoil, d.spans)))) for d in GOLD]


def simulated(generator, seeds, seed_spread, document_spread, gain=0.0):
    """Two systems on 60 documents. Each suits some documents, and each run has its own luck."""
    gold, difficulty = generator.integers(5, 30, (60, 1)), generator.normal(0, 0.1, (60, 1))
    sides = []
    for advantage in (0, gain):
        suits = generator.normal(0, document_spread, (60, 1))
        chance = 0.6 + advantage + difficulty + suits + generator.normal(0, seed_spread, seeds)
        hits = generator.binomial(gold, chance.clip(0, 1))
        predicted = hits + generator.binomial(gold, 0.3, hits.shape)
        sides.append(np.stack(np.broadcast_arrays(predicted, gold, hits, hits), axis=2) * 1.0)
    return sides


@pytest.mark.parametrize(
    ("seeds", "seed_spread", "document_spread"),
    [(1, 0, 0.05), (3, 0, 0), (3, 0, 0.1), (3, 0.02, 0.03), (3, 0.1, 0), (5, 0.05, 0.05)],
)
def test_equally_good_systems_are_called_different_about_one_time_in_twenty(
    seeds, seed_spread, document_spread
):
    generator = np.random.default_rng(0)
    called = [
        bootstrap(
            *simulated(generator, seeds, seed_spread, document_spread), resamples=299, seed=trial
        ).is_real
        for trial in range(1000)
    ]
    assert 0.02 <= np.mean(called) <= 0.075


def test_a_real_gain_is_found_and_its_interval_holds_it():
    generator = np.random.default_rng(0)
    found = [
        bootstrap(*simulated(generator, 3, 0.01, 0.03, gain=0.1), resamples=299, seed=trial)
        for trial in range(200)
    ]
    truth = np.mean([each.difference for each in found])
    assert np.mean([each.is_real and each.difference > 0 for each in found]) > 0.9
    assert np.mean([each.interval[0] < truth < each.interval[1] for each in found]) > 0.9


def test_pairing_shows_a_small_gain_that_every_model_makes():
    models, _ = simulated(np.random.default_rng(0), 3, 0.1, 0)
    improved = models.copy()
    improved[::3, :, 2:] += 1
    assert bootstrap(models, improved, paired_seeds=True).is_real
    assert not bootstrap(models, improved).is_real


@pytest.mark.parametrize("metric", METRICS)
def test_the_difference_is_that_of_the_scores(metric):
    a, b = [spoiled(0.6, 1), spoiled(0.6, 2)], [spoiled(0.1, 3)[5:]]
    found = compare(GOLD, a, b, metric)
    assert found.a == pytest.approx(np.mean([score(GOLD, run, metric).f1 for run in a]))
    assert found.b == pytest.approx(score(GOLD, b[0], metric).f1)
    assert found.interval[0] < found.difference == found.b - found.a < found.interval[1]
    assert found == compare(GOLD[::-1], a, [b[0][::-1]], metric)


def test_a_system_does_not_differ_from_itself():
    found = compare(GOLD, [spoiled(0.3, 1)], [spoiled(0.3, 1)], "exact")
    assert (found.difference, found.interval, found.p_value) == (0, (0, 0), 1)


def test_one_document_cannot_be_resampled():
    gold = [Document("a", "iron tin", (Span(0, 4), Span(5, 8)))]
    with pytest.raises(DataError, match="nothing to resample"):
        compare(gold, [gold], [[replace(gold[0], spans=())]], "exact")


def test_the_command(cli):
    for name, documents in {"gold": GOLD, "a": spoiled(0.5, 1), "b": spoiled(0.1, 2)}.items():
        formats.write(documents, f"{name}.jsonl")
    files = ["gold.jsonl", "a.jsonl", "b.jsonl"]
    found = json.loads(cli("compare", *files, "--json", "--metric", "overlap").out)
    assert 0 < found["interval"][0] < found["difference"] < found["interval"][1] < 1
    assert found["p_value"] < 0.001
    assert "A is better" in cli("compare", "gold.jsonl", "b.jsonl", "a.jsonl").out
    mixed = cli("compare", *files, "--against", "b.jsonl", "a.jsonl").out
    assert "mean of 2 runs" in mixed
    assert "cannot be told from noise" in mixed
    untyped = [replace(d, spans=tuple(Span(s.start, s.end) for s in d.spans)) for d in GOLD]
    formats.write(untyped, "untyped.jsonl")
    assert "Only one side's spans have types" in cli("compare", *files[:2], "untyped.jsonl").err
    assert "--against" in cli("compare", *files, "a.jsonl", status=1).err
    assert "as many" in cli("compare", *files, "--against", "a.jsonl", "--paired", status=1).err
