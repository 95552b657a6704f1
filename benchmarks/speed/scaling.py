"""How time and memory grow with ten times the corpus, and with ten times the sentence length."""

import tempfile
from pathlib import Path

from benchmarks.speed.measuring import MINILM, measure, print_table
from benchmarks.speed.workload import Job, Sentence, corpus

SENTENCES = 800


def joined(sentences: list[Sentence], count: int) -> list[Sentence]:
    """Run `count` sentences together, with commas where they would be split again."""
    groups = (sentences[at : at + count] for at in range(0, len(sentences), count))
    return [
        [("," if word in (".", "?", "!") else word, tag) for each in group for word, tag in each]
        for group in groups
    ]


def main() -> None:
    sentences = corpus("train")
    cases = {
        f"{SENTENCES} sentences": joined(sentences[:SENTENCES], 1),
        "Ten times as many": joined(sentences[: 10 * SENTENCES], 1),
        "The same words, ten times as long": joined(sentences[:SENTENCES], 10),
    }
    rows = []
    for title, own in cases.items():
        with tempfile.TemporaryDirectory() as folder:
            job = Job(Path(folder), Path(folder, "run"), MINILM, "cpu")
            job.lay_out(own, own)
            runs = [measure("with_spanwright", task, job) for task in ("train", "predict")]
        figures = (text for r in runs for text in (f"{r['seconds']:.1f}", f"{r['megabytes']:,.0f}"))
        rows.append([title, f"{sum(map(len, own)):,}", *figures])
    print_table(["Corpus", "Words", "An epoch, s", "Peak MB", "Prediction, s", "Peak MB"], rows)


if __name__ == "__main__":
    main()
