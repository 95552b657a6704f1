"""Matching predicted documents to gold ones."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from standoff.document import Document
from standoff.errors import DataError
from standoff.openness import judged_spans

logger = logging.getLogger(__name__)

Pair = tuple[Document, Document]


def pair_documents(gold: Iterable[Document], predicted: Iterable[Document]) -> list[Pair]:
    """Match documents by id, as (gold, predicted). One with no partner gets an empty one."""
    gold_by_id = _by_id(gold, "gold")
    predicted_by_id = _by_id(line_up(list(gold_by_id.values()), list(predicted)), "predicted")
    pairs = []
    past_the_end = 0
    for id in gold_by_id | predicted_by_id:
        empty = Document(id, "", has_text=False)
        expected, found = gold_by_id.get(id, empty), predicted_by_id.get(id, empty)
        if expected.has_text and found.has_text and expected.text != found.text:
            raise DataError(_explain_difference(expected, found, gold_by_id, predicted_by_id))
        if expected.has_text:
            past_the_end += sum(span.end > len(expected.text) for span in found.spans)
        pairs.append((expected, found))

    # A document with no spans changes no figure, and PTC rows have no way to list one.
    if missing := [id for id, d in gold_by_id.items() if d.spans and id not in predicted_by_id]:
        logger.warning(
            "Gold documents missing from the predictions, whose spans count as misses: %s.",
            count_with_examples(missing),
        )
    if extra := [id for id, d in predicted_by_id.items() if d.spans and id not in gold_by_id]:
        logger.warning(
            "Predicted documents that are not in the gold, whose spans count as spurious: %s.",
            count_with_examples(extra),
        )
    if past_the_end:
        logger.warning("Predicted spans that end after their gold text does: %d.", past_the_end)
    return pairs


def _by_id(documents: Iterable[Document], side: str) -> dict[str, Document]:
    by_id = {}
    for document in documents:
        if document.id in by_id:
            raise DataError(f"Two {side} documents have the id {document.id!r}. Rename one.")
        by_id[document.id] = document
    return by_id


def _explain_difference(
    gold: Document,
    predicted: Document,
    gold_by_id: Mapping[str, Document],
    predicted_by_id: Mapping[str, Document],
) -> str:
    characters = enumerate(zip(gold.text, predicted.text, strict=False))
    shorter = min(len(gold.text), len(predicted.text))
    position = next((index for index, (one, other) in characters if one != other), shorter)
    around = slice(max(0, position - 20), position + 30)
    problem = (
        f"The texts of document {gold.id!r} differ from character {position}: the gold has "
        f"{gold.text[around]!r}, the predictions have {predicted.text[around]!r}."
    )
    moved = any(other.text == predicted.text for other in gold_by_id.values()) or any(
        other.text == gold.text for other in predicted_by_id.values()
    )
    if moved or len(gold_by_id) != len(predicted_by_id):
        return (
            f"{problem} The gold has {len(gold_by_id)} documents and the predictions have "
            f"{len(predicted_by_id)}. Files without ids, such as CoNLL, are matched by position: "
            "look for a sentence or -DOCSTART- line that is missing, added or moved here."
        )
    return f"{problem} Offsets compare only within the same text: predict on the gold file itself."


def count_with_examples(names: Sequence[str]) -> str:
    examples = ", ".join(map(repr, names[:3])) + (", ..." if len(names) > 3 else "")
    return f"{len(names):,} ({examples})"


def without_unannotated(gold: Document, predicted: Document) -> Document:
    """Drop the predictions of which the gold does not say whether they are right."""
    if not gold.is_partial:
        return predicted
    return replace(predicted, spans=tuple(judged_spans(gold, predicted.spans)))


def line_up(gold: Sequence[Document], predicted: Sequence[Document]) -> list[Document]:
    """Move predictions onto the gold's words, where the rows match but for a few retyped words."""
    by_id = {document.id: document for document in gold}
    texts = {document.text for document in gold}
    few = sum(len(document.words or ()) for document in gold) / 20
    lined_up = list(predicted)
    retyped: list[tuple[str, str]] = []
    for index, found in enumerate(predicted):
        expected = by_id.get(found.id, found)
        ours, theirs = expected.words or (), found.words or ()
        # A text that another gold document has is a sentence out of place.
        if expected is found or found.text in texts or not 0 < len(ours) == len(theirs):
            continue
        rows = list(zip(ours, theirs, strict=True))
        starts, ends = ({other[side]: own[side] for own, other in rows} for side in (0, 1))
        words = [(expected.text[slice(*own)], found.text[slice(*other)]) for own, other in rows]
        differing = [(own, other) for own, other in words if own != other]
        is_close = 2 * len(differing) <= len(rows) or len(retyped) + len(differing) <= few
        if is_close and all(span.start in starts and span.end in ends for span in found.spans):
            retyped += differing
            spans = (replace(s, start=starts[s.start], end=ends[s.end]) for s in found.spans)
            lined_up[index] = expected.with_spans(spans)
    if retyped:
        logger.warning(
            "The rows of the two sides line up and are scored, but %d word(s) differ: the gold has "
            "%r where the predictions have %r.",
            len(retyped),
            *retyped[0],
        )
    return lined_up
