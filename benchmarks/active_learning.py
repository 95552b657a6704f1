"""How many words of annotation `suggest` saves over random choice.

    python -m benchmarks.active_learning TRAIN SCORED --seeds 1 2 3

It plays the annotator with TRAIN's own spans. The baseline is a model of 400 random documents. The
other starts from the first 50 of those, and adds the 50 that `suggest` chooses until it scores as
well on SCORED. Each model is trained anew, as `fit --config tagger cpu` does. The words that it
took are interpolated between the last two rounds.
"""

import json
import logging
import random
import shutil
import tempfile
from argparse import ArgumentParser, Namespace
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import spanwright
from standoff import Document, scoring
from standoff.segmentation import segment


class Point(NamedTuple):
    words: int
    f1: float


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("train", help="an annotated corpus, with a sentence to a document")
    add("scored", help="the split to score on")
    add("--seeds", nargs="+", type=int, default=[1])
    add("--round", type=int, default=50, help="documents in a round (default: 50)")
    add("--baseline", type=int, default=400, help="random documents to match (default: 400)")
    add("--pool", type=int, help="choose among only this many random documents")
    add("--fit", type=json.loads, default={}, help="more of fit's options, as a JSON object")
    options = parser.parse_args()
    logging.basicConfig(level=logging.ERROR)

    train, scored = spanwright.read(options.train), spanwright.read(options.scored)
    print("| Seed | Choice | Documents | Words | F1 |\n|--:|---|--:|--:|--:|", flush=True)
    with tempfile.TemporaryDirectory() as folder:
        savings = [simulate(train, scored, s, Path(folder, "run"), options) for s in options.seeds]
    print()
    for seed, saved in zip(options.seeds, savings, strict=True):
        print(f"Seed {seed}: {saved:.1%} fewer words." if saved else f"Seed {seed}: none saved.")
    print(f"Mean: {fmean(savings):.1%} fewer words.")


def simulate(
    train: list[Document], scored: list[Document], seed: int, folder: Path, options: Namespace
) -> float:
    """Return the share of words saved: 0 if as many words as the baseline's do not reach its F1."""
    shuffled = random.Random(seed).sample(train, len(train))
    gold = {document.id: document for document in shuffled[: options.pool]}
    pool = [document.with_spans(()) for document in gold.values()]

    def fit(choice: str, documents: list[Document]) -> tuple[spanwright.Run, Point]:
        shutil.rmtree(folder, ignore_errors=True)
        # The score comes from elsewhere, so no annotated document is held out for a test.
        settings = {"seed_everything": seed, "data.test_fraction": 0.0} | options.fit
        run = spanwright.fit("tagger", "cpu", train=documents, run_dir=folder, **settings)
        words = sum(len(segment(d, line_breaks_end_sentences=False).words or ()) for d in documents)
        f1 = scoring.score(scored, run.model.predict(scored), "exact").f1
        print(f"| {seed} | {choice} | {len(documents)} | {words} | {100 * f1:.2f} |", flush=True)
        return run, Point(words, f1)

    _, baseline = fit("random", shuffled[: options.baseline])
    annotated = shuffled[: options.round]
    run, point = fit("random", annotated)
    before = point
    while point.f1 < baseline.f1:
        if point.words >= baseline.words:
            return 0.0
        annotated += [gold[each.id] for each in spanwright.suggest(run, pool, options.round)]
        before, (run, point) = point, fit("suggest", annotated)
    return max(0.0, 1 - words_to_reach(baseline.f1, before, point) / baseline.words)


def words_to_reach(f1: float, before: Point, after: Point) -> float:
    if before == after:
        return after.words
    return before.words + (after.words - before.words) * (f1 - before.f1) / (after.f1 - before.f1)


if __name__ == "__main__":
    main()
