"""Preparing documents for people to annotate."""

from collections.abc import Iterable, Mapping
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Literal, Unpack

from spanwright.api.loading import load
from spanwright.api.training import Run
from spanwright.console import as_library
from standoff import Document, formats
from standoff.errors import ConfigError
from standoff.formats import ReadOptions

if TYPE_CHECKING:
    from spanwright.inference.model import Input, Model


def match(
    terms: str | PathLike[str] | Mapping[str, str],
    inputs: "str | Document | Iterable[Input]",
    *,
    case: Literal["auto", "exact", "ignore"] = "auto",
    structure: Literal["flat", "nested", "crossing"] = "flat",
) -> list[Document]:
    """Mark terms and patterns with no model, as `spanwright match` does.

    Example:
        spanwright.match({"graphene oxide": "Material"}, ["Graphene oxide is brown."])

    Args:
        terms: A CSV file or spaCy's pattern JSONL, or a mapping from each term to its label.
        inputs: As for `Model.predict`. A Document's spans are replaced.
        case: With "auto", a term's capitals must be capitals and its other letters may be
            either, and spaCy's phrases match exactly.
        structure: How matches may overlap. Of two that may not, the one with more words stays.
    """
    from postprocess.rules.terms import mark_terms
    from spanwright.inference.model import to_documents
    from standoff.terms.reading import read_terms, terms_from_mapping

    with as_library():
        listed = terms_from_mapping(terms) if isinstance(terms, Mapping) else read_terms(terms)
        return list(mark_terms(listed, to_documents(inputs), case, structure))


def suggest(
    model: "str | Path | Run | Model",
    pool: "str | PathLike[str] | Iterable[Input]",
    count: int,
    *,
    exclude: str | PathLike[str] | Iterable[str | PathLike[str] | Document] = (),
    ignore_annotations: bool = False,
    batch_size: int | None = None,
    progress: bool = False,
    **options: Unpack[ReadOptions],
) -> list[Document]:
    """Choose the documents most worth annotating next, as `spanwright suggest` does.

    They are uncertain, unlike one another and not yet labelled. They come best first, with the
    model's spans.

    Example:
        spanwright.write(spanwright.suggest(run, "pool.jsonl", 50), "next.jsonl")

    Args:
        model: A tagger or a finder: a run, a path for `load`, or what `load` returns.
        pool: A file or folder, or texts, lists of words or Documents, which are read only once.
        count: How many to choose. There are fewer if the pool has no more that differ.
        exclude: Files, runs or Documents whose texts are left out, besides the model's own data.
        ignore_annotations: Also choose among the pool's annotated documents.
        batch_size: As for `Model.predict`.
        progress: Whether long work shows progress on standard error.
        **options: How to read a pool that is a file. `labels` applies to the model's spans.
    """
    from spanwright.inference.model import to_documents
    from spanwright.suggesting.request import Request

    with as_library():
        labels = formats.LabelMap(options.pop("labels", None) or ())
        excluded = [exclude] if isinstance(exclude, str | PathLike | Document) else list(exclude)
        if isinstance(pool, str | PathLike):
            request = Request.from_files([pool], count, excluded, ignore_annotations, options)
        elif options:
            raise ConfigError(f"The pool is not a file, so leave out {', '.join(options)}.")
        else:
            request = Request(to_documents(pool), count, excluded, ignore_annotations)
        if isinstance(model, Run):
            model = model.model
        elif isinstance(model, str | PathLike):
            model = load(model)
        labels.check_used(model.labels)
        return list(map(labels.apply, request.answer(model, batch_size, progress)))
