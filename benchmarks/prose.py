"""What a model trained on Treebank words loses when the same sentences come as ordinary prose.

python benchmarks/prose.py MODEL CONLL_FILE
"""

import re
import sys
from dataclasses import replace

import spanwright
from standoff import Document, formats
from standoff.scoring import score

_SPELLING = {"``": '"', "''": '"', "`": "'", "-LRB-": "(", "-RRB-": ")", "-LCB-": "{", "-RCB-": "}"}
_NO_SPACE_AFTER = re.compile(r"``|`|-L[RC]B-|[A-Z]*\$|#")
_NO_SPACE_BEFORE = re.compile(r"[.,;:?!%]|''|-R[RC]B-|(?i:n't|'(?:s|re|ve|ll|d|m)?)")


def as_prose(document: Document) -> Document:
    """Write a sentence's words as people do, and move its spans along."""
    text, previous = "", "``"
    starts, ends = {}, {}
    for start, end in document.words or ():
        word = document.text[start:end]
        if not _NO_SPACE_AFTER.fullmatch(previous) and not _NO_SPACE_BEFORE.fullmatch(word):
            text += " "
        starts[start] = len(text)
        text += _SPELLING.get(word, word).replace("\\/", "/")
        ends[end], previous = len(text), word
    spans = (replace(s, start=starts[s.start], end=ends[s.end]) for s in document.spans)
    return Document(document.id, text, tuple(spans))


def main(model_path: str, path: str) -> None:
    model, split = spanwright.load(model_path), formats.read(path)
    for name, gold in (("Split words", split), ("Prose", list(map(as_prose, split)))):
        print(f"{name}: F1 {100 * score(gold, model.predict(gold), 'exact').f1:.2f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
