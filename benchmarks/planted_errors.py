"""How many of 100 planted annotation errors `check --model` ranks among its top 300 suspects.

    python benchmarks/planted_errors.py MODEL GOLD [SEED]

Half of the errors swap a span's label for another of the corpus, and half remove a span.
"""

import json
import random
import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

from standoff import formats

PLANTED, TOP = 100, 300


def main(model: str, path: str, seed: str = "0") -> None:
    generator, documents = random.Random(int(seed)), formats.read(path)
    labels = sorted({span.label for document in documents for span in document.spans})
    places = [(at, span) for at, document in enumerate(documents) for span in document.spans]
    planted = generator.sample(places, PLANTED)
    for number, (at, span) in enumerate(planted):
        spans = [other for other in documents[at].spans if other != span]
        if number % 2:
            wrong = generator.choice([label for label in labels if label != span.label])
            spans.append(replace(span, label=wrong))
        documents[at] = replace(documents[at], spans=tuple(spans))

    with tempfile.TemporaryDirectory() as folder:
        noisy = Path(folder, "noisy.jsonl")
        formats.write(documents, noisy)
        command = [sys.executable, "-m", "cli", "check", noisy, "--model", model, "--json"]
        suspects = json.loads(subprocess.check_output(command))["suspects"]
    for top in (PLANTED, TOP):
        found = sum(
            any(
                s["id"] == documents[at].id and s["start"] < span.end and span.start < s["end"]
                for s in suspects[:top]
            )
            for at, span in planted
        )
        print(f"{found} of {PLANTED} are among the top {top} of {len(suspects)} suspects")


if __name__ == "__main__":
    main(*sys.argv[1:])
