"""Write the corpora on which unlabelled text and partial annotation are measured.

python -m benchmarks.scarce_labels NCBI_TRAIN DANISH_TRAIN FOLDER
"""

import argparse
import random
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from standoff import Document, formats

_LABELLED_SENTENCES = 200


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("ncbi", "danish", "folder"):
        parser.add_argument(name, type=Path)
    arguments = parser.parse_args()
    ncbi, danish = formats.read(arguments.ncbi), formats.read(arguments.danish)
    random.Random(0).shuffle(ncbi)
    random.Random(0).shuffle(danish)
    half = len(danish) // 2
    corpora = {
        "ncbi-labelled": ncbi[:_LABELLED_SENTENCES],
        "ncbi-pool": _keeping(ncbi[_LABELLED_SENTENCES:], lambda label: False),
        "danish-people": _keeping(danish[:half], lambda label: label == "PER"),
        "danish-others": _keeping(danish[half:], lambda label: label != "PER"),
    }
    for name, documents in corpora.items():
        formats.write(documents, arguments.folder / f"{name}.jsonl")


def _keeping(documents: Iterable[Document], is_kept: Callable[[str], bool]) -> Iterator[Document]:
    return (d.with_spans(span for span in d.spans if is_kept(span.label)) for d in documents)


if __name__ == "__main__":
    main()
