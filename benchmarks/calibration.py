"""How well span scores match the share of spans that are right.

    python benchmarks/calibration.py GOLD PREDICTIONS

Labels are ignored if the predictions are untyped. The expected calibration error is the mean
gap between score and accuracy over ten bins of equal width, weighted by their sizes.
"""

import sys
from collections import defaultdict
from statistics import fmean

from standoff import UNTYPED, formats

BINS = 10


def main(gold_path: str, predicted_path: str) -> None:
    right = {
        (document.id, span.start, span.end, label)
        for document in formats.read(gold_path)
        for span in document.spans
        for label in (span.label, UNTYPED)
    }
    bins: defaultdict[int, list[tuple[float, bool]]] = defaultdict(list)
    for document in formats.read(predicted_path):
        for span in document.spans:
            score = span.score or 0.0
            hit = (document.id, span.start, span.end, span.label) in right
            bins[min(BINS - 1, int(score * BINS))].append((score, hit))

    gaps = 0.0
    print("| Scores | Spans | Mean score | Right |\n|---|--:|--:|--:|")
    for at, spans in sorted(bins.items()):
        score, accuracy = (fmean(column) for column in zip(*spans, strict=True))
        gaps += len(spans) * abs(score - accuracy)
        scores = f"{at / BINS:.1f}-{(at + 1) / BINS:.1f}"
        print(f"| {scores} | {len(spans)} | {score:.3f} | {accuracy:.3f} |")
    print(f"Expected calibration error: {gaps / sum(map(len, bins.values())):.3f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
