"""One pass over a pool: leave out what is labelled, weigh the rest, and pre-annotate the best."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Self

from spanwright.inference.model import Model, check_batch_size, in_buffers
from spanwright.locations import find_data
from spanwright.suggesting.annotations import annotated_in_pool, read_quietly, shows_annotation
from spanwright.suggesting.doubts import DoubtFinder
from spanwright.suggesting.labelled import LeftOut, Reason, run_at
from spanwright.suggesting.shortlist import Shortlist
from standoff import Document, formats
from standoff.errors import ConfigError, DataError
from standoff.formats import ReadOptions
from standoff.formats.shared.source import check_exists
from standoff.progress import progress_bar

logger = logging.getLogger(__name__)

Excluded = str | PathLike[str] | Document
"""A file or folder, a run's folder, or a document."""


@dataclass(frozen=True)
class Request:
    """What `suggest` is asked for. It is checked as it is made, so before a model is loaded.

    Attributes:
        pool: It is read once, and only a little ahead.
        files: Those that the pool comes from, if any, and `reading` their options.
    """

    pool: Iterable[Document]
    count: int
    exclude: Sequence[Excluded] = ()
    ignore_annotations: bool = False
    files: Sequence[Path] = ()
    reading: ReadOptions = field(default_factory=ReadOptions)

    def __post_init__(self) -> None:
        if self.count < 1:
            raise ConfigError(f"--count is {self.count}. It must be at least 1.")
        for path in self.excluded_paths:
            check_exists(path)
            if path in self.files:
                raise ConfigError(f"{path} is both the pool and excluded, which leaves nothing.")

    @classmethod
    def from_files(
        cls,
        pool: Sequence[str | PathLike[str]],
        count: int,
        exclude: Sequence[Excluded],
        ignore_annotations: bool,
        reading: ReadOptions,
    ) -> Self:
        files = [Path(find_data(str(name))) for name in pool]
        documents = formats.stream(files, purpose="input", **reading)
        return cls(documents, count, exclude, ignore_annotations, files, reading)

    @property
    def excluded_paths(self) -> list[Path]:
        return [Path(find_data(str(e))) for e in self.exclude if not isinstance(e, Document)]

    def answer(self, model: Model, batch_size: int | None, progress: bool) -> list[Document]:
        """Return the chosen documents, best first, with the spans that `predict` gives them."""
        check_batch_size(batch_size)
        finder, shortlist = DoubtFinder(model.stages[0]), Shortlist(self.count)
        with closing(LeftOut()) as left_out:
            self._gather_labelled(model, left_out)
            for buffer in in_buffers(self._unlabelled(left_out, progress)):
                shortlist.add(finder.weigh(buffer, batch_size))
        chosen = shortlist.best()
        self._report(left_out, shortlist.offered, [each.words for each in chosen])
        return model.predict([each.document for each in chosen], batch_size=batch_size)

    def _gather_labelled(self, model: Model, left_out: LeftOut) -> None:
        has_run = any(map(run_at, self.excluded_paths))
        for source in (source for stage in model.stages for source in stage.sources):
            if not left_out.add_model(source) and not has_run:
                logger.warning(
                    "%s has no run folder around it, so the texts that it was trained on are left "
                    "out only if --exclude names them or its run.",
                    source.path,
                )
        left_out.add((e for e in self.exclude if isinstance(e, Document)), Reason.EXCLUDED)
        suffixes = {file.suffix for file in self.files}
        for path in self.excluded_paths:
            if run := run_at(path):
                left_out.add_run(run, Reason.EXCLUDED)
                continue
            # The options describe the pool, and so would misread a file of another kind.
            entries = read_quietly(path, self.reading if path.suffix in suffixes else {}, "input")
            left_out.add((entry.document for entry in entries), Reason.EXCLUDED)

    def _gather_annotated(self, left_out: LeftOut) -> bool:
        """Read the pool's files ahead for their annotations, and return whether all could be."""
        is_complete = bool(self.files)
        for file in self.files:
            if file == formats.STANDARD_STREAM or not (file.is_file() or file.is_dir()):
                is_complete = False  # A pipe can be read only once.
                continue
            try:
                left_out.add_annotated(annotated_in_pool(file, self.reading))
            except DataError:
                # Annotations that `fit` would refuse are no reason to refuse the texts.
                is_complete = False
        return is_complete

    def _unlabelled(self, left_out: LeftOut, progress: bool) -> Iterator[Document]:
        goes_by_spans = not (self.ignore_annotations or self._gather_annotated(left_out))
        with progress_bar("Reading the pool", None, "document", shown=progress) as bar:
            for document in self.pool:
                bar.update()
                is_annotated = goes_by_spans and shows_annotation(document)
                if not left_out.leaves_out(document.text, is_annotated=is_annotated):
                    yield document.with_spans(())

    def _report(self, left_out: LeftOut, weighed: int, lengths: Sequence[int]) -> None:
        counts = left_out.counts
        notes = []
        if counts:
            listed = "; ".join(f"{counts[each]:,} {each}" for each in Reason if counts[each])
            total = weighed + counts.total()
            notes.append(f"Left out of the pool's {total:,} document(s): {listed}.")
        if counts[Reason.ANNOTATED]:
            notes.append("If those annotations are not a person's, give --ignore_annotations.")
        if not lengths:
            raise DataError(" ".join(["The pool has no document to suggest.", *notes]))
        if notes:
            logger.info(" ".join(notes))
        logger.info(f"Chose {len(lengths):,} of {weighed:,} document(s): {sum(lengths):,} words.")
        if len(lengths) < self.count:
            why = "The others are nearly the same as these" if weighed > len(lengths) else None
            logger.warning(
                "That is fewer than --count %d. %s.", self.count, why or "The pool has no more"
            )
