"""Recognising a text's copies, however they were tokenised, and texts that differ little."""

import re
import unicodedata

import numpy as np
import regex

from postprocess.decoding.chain import Array

_TREEBANK_BRACKETS = re.compile(r"-[LR][RSC]B-")
_NOT_ASCII_LETTERS = re.compile(r"[^a-z0-9]+")
_NOT_LETTERS = regex.compile(r"[^\p{L}\p{N}\p{M}]+|\p{Default_Ignorable_Code_Point}+")

# A passage is counted in UTF-8 bytes, which makes it about five English or Chinese words.
PASSAGE_BYTES = 24
_SHINGLE_CHARACTERS = 6
SIGNATURE_SIZE = 128
_SHINGLES_AT_ONCE = 4096
# Any large odd numbers will do, as long as they are the same every time.
_FACTORS = np.random.PCG64(0).random_raw(PASSAGE_BYTES + SIGNATURE_SIZE) | np.uint64(1)


def letters(text: str) -> str:
    """Keep only the letters and digits, in lower case, which is what a tokeniser leaves alone."""
    text = unicodedata.normalize("NFKC", _TREEBANK_BRACKETS.sub("", text)).casefold()
    return (_NOT_ASCII_LETTERS if text.isascii() else _NOT_LETTERS).sub("", text)


def passages(text: bytes) -> Array:
    """Hash the passage that starts at each byte, ``(passages,)``. A shorter text has none."""
    return _hash_windows(np.frombuffer(text, np.uint8), PASSAGE_BYTES)


def share_within(text: bytes, known: Array) -> float:
    """Return the share of a text that lies in known passages, whose hashes are sorted."""
    own = passages(text)
    if not len(own) or not len(known):
        return 0.0
    starts = np.flatnonzero(known.take(known.searchsorted(own), mode="clip") == own)
    if not len(starts):
        return 0.0
    return (PASSAGE_BYTES + int(np.diff(starts).clip(max=PASSAGE_BYTES).sum())) / len(text)


def signature(text: str) -> Array:
    """Return a MinHash of a text's runs of characters, ``(SIGNATURE_SIZE,)``.

    The share of places in which two signatures agree estimates the share of runs that their texts
    have in common. Characters are compared, and not words, so that no spaces are needed.
    """
    codes = np.frombuffer(text.ljust(_SHINGLE_CHARACTERS).encode("utf-32-le"), "<u4")
    shingles = _hash_windows(codes, _SHINGLE_CHARACTERS)
    shingles ^= shingles >> np.uint64(32)
    blocks = (
        shingles[at : at + _SHINGLES_AT_ONCE] for at in range(0, len(shingles), _SHINGLES_AT_ONCE)
    )
    least: Array = np.min([np.outer(b, _FACTORS[PASSAGE_BYTES:]).min(axis=0) for b in blocks], 0)
    return (least >> np.uint64(24)).astype(np.uint32)


def _hash_windows(codes: Array, width: int) -> Array:
    if len(codes) < width:
        return np.empty(0, np.uint64)
    return np.correlate(codes.astype(np.uint64), _FACTORS[:width], "valid")
