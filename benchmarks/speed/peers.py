"""Training and prediction against Flair and a plain loop, one after another, on CoNLL-2000."""

import argparse
import subprocess
import sys
import tempfile
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from statistics import median

from benchmarks.speed.measuring import MINILM, ROOT, Figures, measure, print_table, spread
from benchmarks.speed.workload import Job, corpus

PEERS = ("Flair", "Plain loop")
EXPORTS = {"Spanwright, ONNX": [], "Spanwright, ONNX int8": ["--int8"]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--flair", required=True, help="the Python of an environment with Flair")
    parser.add_argument("--encoder", default=MINILM)
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--sentences", type=int, default=1024, help="how many to train on")
    parser.add_argument("--repeats", type=int, default=3)
    given = parser.parse_args()
    contenders = {
        "Flair": ("with_flair", str(Path(given.flair).absolute())),
        "Plain loop": ("with_plain_loop", sys.executable),
        "Spanwright": ("with_spanwright", sys.executable),
    }
    runs: dict[str, dict[str, list[Figures]]] = defaultdict(lambda: defaultdict(list))
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        job = Job(folder, folder, given.encoder, given.device)
        job.lay_out(corpus("train")[: given.sentences], corpus("test"))

        def take_turns(task: str) -> None:
            # In turns, so that a slow spell of the machine hits all alike.
            for _ in range(given.repeats):
                for title, (module, python) in contenders.items():
                    own = replace(job, model=folder / title)
                    runs[task][title].append(measure(module, task, own, python))

        take_turns("train")
        for title, options in EXPORTS.items() if given.device == "cpu" else ():
            export = ["-m", "cli", "export", folder / "Spanwright", folder / title, *options]
            subprocess.run([sys.executable, *export], cwd=ROOT, check=True, stdout=sys.stderr)
            contenders[title] = contenders["Spanwright"]
        take_turns("predict")

    for task, by_contender in runs.items():
        report(task, by_contender)


def report(task: str, runs: dict[str, list[Figures]]) -> None:
    def middle(title: str, figure: str) -> float:
        return median(run[figure] for run in runs[title])

    best_peer = max(middle(peer, "words_per_second") for peer in PEERS)
    columns = {
        "megabytes": ("Peak MB", ",.0f"),
        "gpu_megabytes": ("Peak GPU MB", ",.0f"),
        "other_seconds": ("Start-up and end, s", ".0f"),
        "f1": ("F1", ".1f"),
    }
    columns = {name: column for name, column in columns.items() if name in runs["Flair"][0]}
    print_table(
        [task.title(), "Words/s", "Ratio", *(title for title, _ in columns.values())],
        (
            [
                title,
                spread(run["words_per_second"] for run in own),
                f"{middle(title, 'words_per_second') / best_peer:.2f}",
                *(format(middle(title, name), form) for name, (_, form) in columns.items()),
            ]
            for title, own in runs.items()
        ),
    )


if __name__ == "__main__":
    main()
