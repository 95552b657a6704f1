"""Words to subword ids, and subword ids to padded encoder input."""

import re
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from torch import Tensor

from datamodules.padding import integers, length_mask, padded

_SURROGATE = re.compile("[\ud800-\udfff]")


class Window(NamedTuple):
    """One encoder input, special tokens included."""

    ids: list[int]
    types: list[int]


class _Layout(NamedTuple):
    """The special tokens before, between and after one or two texts, and each text's type."""

    specials: list[Window]
    text_types: list[int]

    @classmethod
    def of(cls, tokenizer: Any, *texts: str) -> "_Layout":
        """Read it off a sample, since families differ: XLNet, for one, ends with its CLS."""
        sample = tokenizer(*texts, return_token_type_ids=True, return_special_tokens_mask=True)
        ids, types = sample["input_ids"], sample["token_type_ids"]
        specials, text_types, at = [], [], 0
        for text in texts:
            start = sample["special_tokens_mask"].index(0, at)
            specials.append(Window(ids[at:start], types[at:start]))
            text_types.append(types[start])
            at = start + len(tokenizer.tokenize(text))
        specials.append(Window(ids[at:], types[at:]))
        if len(texts) == 2 and not specials[1].ids:
            # GPT-2 would run the two texts together.
            specials[1] = Window([tokenizer.eos_token_id], text_types[:1])
        return cls(specials, text_types)

    @property
    def overhead(self) -> int:
        return sum(len(special.ids) for special in self.specials)

    def fill(self, *texts: Sequence[int]) -> Window:
        ids, types = map(list, self.specials[0])
        for text, text_type, after in zip(texts, self.text_types, self.specials[1:], strict=True):
            ids += [*text, *after.ids]
            types += [*[text_type] * len(text), *after.types]
        return Window(ids, types)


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

        self._single = _Layout.of(tokenizer, "a")
        self._pair = _Layout.of(tokenizer, "a", "b")

    @property
    def text_start(self) -> int:
        """The position in a window of the first text's first subword."""
        return len(self._single.specials[0].ids)

    @property
    def capacity(self) -> int:
        """How many of the text's subwords fit in one window."""
        return self.max_length - self._single.overhead

    @property
    def pair_capacity(self) -> int:
        """How many subwords of two texts together fit in one window."""
        return self.max_length - self._pair.overhead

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
        return self._single.fill(ids)

    def pair(self, first: Sequence[int], second: Sequence[int]) -> Window:
        """Put the encoder's special tokens around and between two texts' ids."""
        return self._pair.fill(first, second)

    def pad(self, windows: Sequence[Window], read: Iterable[tuple[int, int]]) -> dict[str, Tensor]:
        """Pad on the right, whatever the tokenizer prefers.

        Args:
            windows: The encoder's inputs.
            read: The subwords whose states are needed, each a window's index and a place in it.

        Returns:
            Those inputs, ``(windows, subwords)``, and ``positions``, an index into the flattened
            windows for each subword that is read.
        """
        lengths = [len(window.ids) for window in windows]
        width = self.max_length if self.fixed_length else max(lengths)
        mask = length_mask(lengths, width)
        inputs = {
            "input_ids": padded((window.ids for window in windows), mask, self._pad_id),
            "attention_mask": mask.long(),
            "positions": integers(window * width + at for window, at in read),
        }
        if self.token_types:
            inputs["token_type_ids"] = padded((window.types for window in windows), mask)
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
