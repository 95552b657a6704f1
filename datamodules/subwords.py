"""Words to subword ids, and subword ids to padded encoder input."""

import re
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor

_SURROGATE = re.compile("[\ud800-\udfff]")


class Window(NamedTuple):
    """One encoder input, special tokens included."""

    ids: list[int]
    types: list[int]


class Subwords:
    """A pretrained tokenizer, applied word by word.

    One word at a time is the only way that works for every family: XLM's tokenizer gives no
    offsets, and lower-casing can change a text's length.

    Args:
        tokenizer: A transformers tokenizer.
        max_length: The most subwords in one encoder input, special tokens included.
        lowercase: Whether words are lower-cased first.
        fixed_length: Pad every input to `max_length`, for encoders that padding affects.
        token_types: Whether the encoder takes token type ids.
    """

    def __init__(
        self,
        tokenizer: Any,
        *,
        max_length: int,
        lowercase: bool,
        fixed_length: bool,
        token_types: bool,
    ) -> None:
        self.tokenizer = tokenizer
        self.max_length = max_length
        self.lowercase = lowercase
        self.fixed_length = fixed_length
        self.token_types = token_types
        self._special_ids = set(tokenizer.all_special_ids)
        self._unknown_id = _first_set(tokenizer.unk_token_id, tokenizer.eos_token_id)
        self._pad_id = _first_set(tokenizer.pad_token_id, tokenizer.eos_token_id)

        # Families differ in which special tokens go where (XLNet ends with its CLS), so read
        # the layout off a sample.
        sample = tokenizer("a", return_token_type_ids=True, return_special_tokens_mask=True)
        ids, types = sample["input_ids"], sample["token_type_ids"]
        own = [at for at, special in enumerate(sample["special_tokens_mask"]) if not special]
        self._before = Window(ids[: own[0]], types[: own[0]])
        self._after = Window(ids[own[-1] + 1 :], types[own[-1] + 1 :])
        self._text_type: int = types[own[0]]

    @property
    def text_start(self) -> int:
        """The position in a window of the text's first subword."""
        return len(self._before.ids)

    @property
    def capacity(self) -> int:
        """How many of the text's subwords fit in one window."""
        return self.max_length - len(self._before.ids) - len(self._after.ids)

    def split(self, words: Iterable[str]) -> dict[str, list[int]]:
        """Map each distinct word to its ids: at least one, and no special token but unknown."""
        distinct = list(set(words))
        forms = [_SURROGATE.sub("\ufffd", w.lower() if self.lowercase else w) for w in distinct]
        # The space marks a word's start for byte-level vocabularies; the others ignore it.
        encoded = self._encode([" " + form for form in forms])
        pieces = {}
        for word, form, ids in zip(distinct, forms, encoded, strict=True):
            if any(id in self._special_ids and id != self._unknown_id for id in ids):
                # Unigram vocabularies hold "<s>" as an ordinary piece, so spell it out.
                ids = [id for letter in self._encode(list(form)) for id in letter]
            pieces[word] = ids or [self._unknown_id]
        return pieces

    def window(self, ids: Sequence[int]) -> Window:
        """Put the encoder's special tokens around at most `capacity` ids."""
        return Window(
            [*self._before.ids, *ids, *self._after.ids],
            [*self._before.types, *[self._text_type] * len(ids), *self._after.types],
        )

    def pad(self, windows: Sequence[Window]) -> dict[str, Tensor]:
        """Pad on the right, whatever the tokenizer prefers, to ``(windows, subwords)`` tensors."""
        width = self.max_length if self.fixed_length else max(len(w.ids) for w in windows)

        def padded(rows: Iterable[list[int]], value: int) -> Tensor:
            return torch.tensor([row + [value] * (width - len(row)) for row in rows])

        inputs = {
            "input_ids": padded((w.ids for w in windows), self._pad_id),
            "attention_mask": padded(([1] * len(w.ids) for w in windows), 0),
        }
        if self.token_types:
            inputs["token_type_ids"] = padded((w.types for w in windows), 0)
        return inputs

    def _encode(self, texts: list[str]) -> list[list[int]]:
        if not texts:
            return []
        encoded = self.tokenizer(
            texts, add_special_tokens=False, split_special_tokens=True, verbose=False
        )
        return list(encoded["input_ids"])


def _first_set(*ids: int | None) -> int:
    return next((id for id in ids if id is not None), 0)
