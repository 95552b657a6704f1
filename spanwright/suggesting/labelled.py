"""The texts that must not be suggested, since they are labelled already."""

import hashlib
import logging
from collections import Counter
from collections.abc import Iterable, Iterator
from enum import StrEnum
from pathlib import Path
from typing import cast

import numpy as np

from datamodules.reading import each_path
from lightning_modules.saving.run_folder import RunFolder
from lightning_modules.saving.saved_model import SavedModel
from postprocess.decoding.chain import Array
from spanwright.suggesting.annotations import is_gold, read_quietly
from spanwright.suggesting.texts import PASSAGE_BYTES, letters, passages, share_within
from spanwright.training.config_files import read_config
from standoff import Document
from standoff.errors import DataError
from standoff.fingerprints import fingerprint
from standoff.formats import ReadOptions
from standoff.formats.shared.entries import Ids

logger = logging.getLogger(__name__)

# With this much of its text in labelled passages, a document is a copy or a part of one.
_LABELLED_SHARE = 0.95


class Reason(StrEnum):
    """Why a document is left out, as the count of them is worded."""

    SEEN = "that the model was trained, validated or tested on"
    EXCLUDED = "excluded as asked"
    ANNOTATED = "annotated already"
    COPY = "repeating an earlier one"
    BLANK = "with no letter or digit"


class LeftOut:
    """Decides which documents of a pool are left out, and counts them.

    Whole texts are remembered on disk, so memory grows with the labelled data but not the pool.
    """

    def __init__(self) -> None:
        self.counts: Counter[Reason] = Counter()
        self._texts = Ids()
        self._fingerprints: dict[str, Reason] = {}
        self._passages: dict[Reason, Array] = {}
        self._runs: set[Path] = set()

    def add(self, documents: Iterable[Document], reason: Reason) -> None:
        """Leave out these texts, and any that are cut or joined from them."""
        hashes = [self._passages.get(reason, passages(b""))]
        before = b""
        for document in documents:
            text = document.text
            sentences = (text[start:end] for start, end in document.sentences or ())
            for part in {text, *text.splitlines(), *sentences}:
                self._claim(letters(part), reason)
            # A file of sentences may have been cut from one text, so passages run across them.
            before = before[1 - PASSAGE_BYTES :] + letters(text).encode()
            hashes.append(passages(before))
        self._passages[reason] = np.sort(np.concatenate(hashes))

    def add_annotated(self, documents: Iterable[Document]) -> None:
        """Leave out these texts of the pool itself, wherever else they are in it."""
        for document in documents:
            self._claim(letters(document.text), Reason.ANNOTATED)

    def add_model(self, model: SavedModel) -> bool:
        """Leave out the texts that a model has seen, and return whether those are known."""
        if run := RunFolder.containing(model.path):
            self.add_run(run, Reason.SEEN)
        if is_format_1 := model.saved.get("format_version") == 1:
            self._fingerprints |= dict.fromkeys(model.seen_texts(), Reason.SEEN)
        return bool(run) or is_format_1

    def add_run(self, run: RunFolder, reason: Reason) -> None:
        """Leave out a run's data, and the training texts of the models that it started from."""
        if run.path.resolve() in self._runs:
            return
        self._runs.add(run.path.resolve())
        self.add(_documents_of(run), reason)
        if run.seen_texts.is_file():
            seen = run.seen_texts.read_text(encoding="utf-8").split()
            self._fingerprints = dict.fromkeys(seen, reason) | self._fingerprints

    def leaves_out(self, text: str, *, is_annotated: bool) -> bool:
        """Judge and count the pool's next document. From now on, its copies are left out."""
        reason = self._reason(text, is_annotated)
        if reason:
            self.counts[reason] += 1
        return reason is not None

    def close(self) -> None:
        self._texts.close()

    def _reason(self, text: str, is_annotated: bool) -> Reason | None:
        if not (own_letters := letters(text)):
            return Reason.BLANK
        if self._fingerprints and (seen := self._fingerprints.get(fingerprint(text))):
            self._claim(own_letters, seen)
            return seen
        earlier = self._claim(own_letters, Reason.ANNOTATED if is_annotated else Reason.COPY)
        if earlier and earlier is not Reason.COPY:
            return earlier
        for reason, known in self._passages.items():
            if share_within(own_letters.encode(), known) >= _LABELLED_SHARE:
                return reason
        return Reason.ANNOTATED if is_annotated else earlier

    def _claim(self, own_letters: str, reason: Reason) -> Reason | None:
        """Give a text its reason, unless it has one, which is then returned."""
        digest = hashlib.blake2b(own_letters.encode(), digest_size=10).hexdigest()
        earlier = self._texts.claim(digest, reason.name)
        return Reason[earlier] if earlier else None


def run_at(path: Path) -> RunFolder | None:
    """Return the run that a path is, or whose model or checkpoint it is."""
    run = RunFolder(path.expanduser())
    return run if run.config.is_file() and run.provenance.is_file() else run.containing(run.path)


def data_files(paths: Iterable[Path]) -> list[Path]:
    """List the data of those of the paths that belong to a run. It is read, so it is an input."""
    return [file for run in map(run_at, paths) if run for file, _ in _data_of(run)]


def _data_of(run: RunFolder) -> Iterator[tuple[Path, ReadOptions]]:
    """Yield the files of a run's training, validation and test data, and how to read each."""
    data = read_config(str(run.config)).get("data", {})
    options = cast(ReadOptions, {n: data[n] for n in ReadOptions.__annotations__ if n in data})
    for split in ("train", "val", "test"):
        for path in filter(Path.is_file, (run.split(split), run.given(split))):
            yield path, {}
        if not run.given(split).is_file():
            yield from ((Path(name), options) for name in each_path(data.get(split)))


def _documents_of(run: RunFolder) -> Iterator[Document]:
    for path, options in _data_of(run):
        try:
            # The file may also hold the tasks that are waiting, and so be the pool itself.
            yield from (entry.document for entry in read_quietly(path, options) if is_gold(entry))
        except DataError as error:
            logger.warning(
                "A part of the data of %s cannot be read, so some of its texts may be suggested. "
                "If the file has moved, give it to --exclude. The reason: %s",
                run.path,
                error,
            )
