"""Applying each variant's rules to its finished runs, scoring them and comparing them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from statistics import fmean, stdev

import postprocess
from postprocess import Prediction
from spanwright.experiments.planning import Row
from spanwright.experiments.store import Proposals, Run
from standoff import Document
from standoff.errors import DataError
from standoff.scoring import MetricName, Score, score
from standoff.scoring.bootstrap import Difference
from standoff.scoring.comparing import compare

Reader = Callable[[Run, str], list[Prediction]]


@dataclass(frozen=True)
class Trial:
    """One system's final spans: one run's, or those of an ensemble, which has no seed."""

    seed: int | None
    runs: list[Run]
    predicted: list[Document]
    score: Score


@dataclass(frozen=True)
class Result:
    row: Row
    gold: list[Document]
    trials: list[Trial]
    difference: Difference | None = None

    @property
    def scores(self) -> list[float]:
        """Each trial's F1, in percent."""
        return [100 * trial.score.f1 for trial in self.trials]

    @property
    def mean(self) -> float | None:
        return fmean(self.scores) if self.trials else None

    @property
    def deviation(self) -> float | None:
        return stdev(self.scores) if len(self.trials) > 1 else None

    @property
    def minutes(self) -> float | None:
        """What one trial took, on average."""
        seconds = [sum(run.seconds for run in trial.runs) for trial in self.trials]
        return fmean(seconds) / 60 if seconds else None


def metric_of(row: Row) -> MetricName:
    metric: MetricName = row.settings["model"]["metric"]
    return "boundaries" if row.variant.gold == "flattened" else metric


def gather(rows: Sequence[Row]) -> list[Result]:
    stored = cache(lambda path, split: Proposals(path).read(split))
    results = {row.variant.name: _result(row, lambda r, s: stored(r.path, s)) for row in rows}
    return [
        replace(own, difference=_difference(results[name], own))
        if (name := own.row.variant.baseline)
        else own
        for own in results.values()
    ]


def _result(row: Row, read: Reader) -> Result:
    variant, done = row.variant, [run for run in row.runs if run.status == "done"]
    systems = [[run] for run in done]
    if variant.ensemble:
        # With a member missing it would be another system.
        systems = [done] if done == row.runs else []
    gold = done[0].proposals.gold(variant.split, variant.gold) if done else []
    trials = []
    for members in systems:
        predicted = _final_spans(row, members, read)
        seed = None if variant.ensemble else members[0].seed
        trials.append(Trial(seed, members, predicted, score(gold, predicted, metric_of(row))))
    return Result(row, gold, trials)


def _final_spans(row: Row, members: Sequence[Run], read: Reader) -> list[Document]:
    """Finish and combine proposals in the order that `predict --ensemble` does."""
    labels, knowledge, kind = members[0].proposals.model()
    rules = postprocess.parse_rules(row.settings["rules"], labels=labels, model=kind)

    proposed = [read(run, row.variant.split) for run in members]
    combination = postprocess.default_combination(kind, labels, [p[0].selection for p in proposed])
    if combination == "average" and postprocess.needs_tuning(rules):
        gold = members[0].proposals.gold("val", "original")
        held_out = zip(*(read(run, "val") for run in members), strict=True)
        averaged = list(map(postprocess.average, held_out))
        knowledge = postprocess.tune_t(gold, averaged, rules, knowledge, labels, metric_of(row))

    def finish(own: Sequence[Prediction]) -> list[Document]:
        return [postprocess.apply_rules(each, rules, knowledge, labels) for each in own]

    return postprocess.merge(proposed, combination, [finish] * len(members))


def _difference(baseline: Result, result: Result) -> Difference | None:
    if not baseline.trials or not result.trials:
        return None
    a, b = ([trial.predicted for trial in side.trials] for side in (baseline, result))
    models = [[[r.path for r in t.runs] for t in side.trials] for side in (baseline, result)]
    try:
        return compare(
            result.gold, a, b, metric_of(result.row), paired_seeds=models[0] == models[1]
        )
    except DataError:
        # There are too few documents. The verdict says so.
        return None
