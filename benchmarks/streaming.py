"""How `predict` grows in time and memory with the number of documents and with their length.

    python benchmarks/streaming.py MODEL

The text is the shipped sample: its first six words for a short document, and its sentences run
together, with or without full stops, for a long one. Start-up is measured apart and subtracted.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable
from itertools import cycle, islice
from pathlib import Path

from spanwright.locations import find_data
from standoff import formats


def measure(model: str, texts: Iterable[str]) -> tuple[float, float]:
    """Return the seconds and the peak megabytes of one `predict` on the CPU."""
    with tempfile.TemporaryDirectory() as folder:
        source, target = Path(folder, "in.jsonl"), Path(folder, "out.jsonl")
        with source.open("w") as file:
            file.writelines(json.dumps({"text": text}) + "\n" for text in texts)
        command = [sys.executable, "-m", "cli", "predict", model, source, "-o", target]
        started = time.perf_counter()
        _, status, usage = os.wait4(subprocess.Popen([*command, "--device", "cpu"]).pid, 0)
        if status:
            sys.exit("predict failed")
        return time.perf_counter() - started, usage.ru_maxrss / 1024


def main(model: str) -> None:
    sentences = [document.text for document in formats.read(find_data("sample:science"))]
    short = [" ".join(sentence.split()[:6]) for sentence in sentences]
    prose = " ".join(sentences) * 40
    start_up, megabytes = measure(model, short[:1])
    print("| Input | Seconds | Peak MB |\n|---|--:|--:|")
    print(f"| Start-up | {start_up:.1f} | {megabytes:.0f} |")
    cases: dict[str, Iterable[str]] = {
        f"{n:,} documents": islice(cycle(short), n) for n in (10_000, 100_000)
    }
    for name, text in (("prose", prose), ("one sentence", prose.replace(".", ","))):
        cases |= {f"{n:,} characters, {name}": [text[:n]] for n in (100_000, 1_000_000)}
    for name, texts in cases.items():
        seconds, megabytes = measure(model, texts)
        print(f"| {name} | {seconds - start_up:.1f} | {megabytes:.0f} |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
