"""Where words begin and end, in any script and never inside a grapheme."""

from collections.abc import Sequence
from itertools import accumulate

import regex

from standoff.document import Range

INVISIBLE = r"[\s\p{Cc}\p{Cf}\p{Default_Ignorable_Code_Point}]"
"""Whitespace and the characters that print nothing, as a `regex` set."""

ABBREVIATIONS = """
    mr mrs ms messrs dr prof rev fr st jr sr gen col lt sgt capt gov sen rep hon mt
    inc corp co ltd bros dept univ ave blvd jan feb apr aug sep sept oct nov dec
    al cf vs viz etc resp approx ca incl e.g i.e i.v i.p w.r.t a.k.a a.m p.m u.s u.k u.n d.c ph.d
    fig figs eq eqs eqn eqns ref refs sec sect ch chap tab vol pp no nos suppl wt sp spp
"""
"""English words whose full stop seldom ends a sentence, lower-cased and without it."""

_VISIBLE = regex.compile(rf"[^{INVISIBLE}]", regex.V1)
# \X alone counts back through a run of flags at every step, which takes quadratic time.
_GRAPHEME = regex.compile(r"\p{GCB=RI}{2}[\p{GCB=Extend}\p{GCB=ZWJ}\p{GCB=SpacingMark}]*+|\X")

# Line-break class SA is Thai, Lao, Khmer, Burmese and their relatives.
_UNSPACED = r"[\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{Bopomofo}\p{Yi}\p{Line_Break=SA}]"
_ALPHANUMERIC = rf"[[\p{{L}}\p{{N}}]--{_UNSPACED}--{INVISIBLE}]"
_CLITIC = rf"(?i:n['’]t|['’](?:s|re|ve|ll|d|m))(?!{_ALPHANUMERIC})"
# Text that was tokenised before has a space in front of it. One in quotes is a letter.
_SPLIT_CLITIC = rf"(?<=[{_ALPHANUMERIC}.]){_CLITIC}|(?<=\s){_CLITIC}(?!['’])"
_JOINER = "|".join(
    [
        r"['’\N{SOFT HYPHEN}\N{WORD JOINER}]",
        r"(?<=\d)[.,:．\N{ARABIC DECIMAL SEPARATOR}\N{ARABIC THOUSANDS SEPARATOR}](?=\d)",
        r"(?<=\d)[\N{THIN SPACE}\N{NARROW NO-BREAK SPACE}](?=\d{3}(?!\d))",
        r"(?<=\d[eE])[-+−](?=\d)",
    ]
)
_DOTTED_ABBREVIATION = rf"(?:Ph|\p{{LC}})(?:\.\p{{LC}}(?!{_ALPHANUMERIC}))++\.?"
_DECIMAL_POINT = r"(?<![^\s(\[=<>~$+−-])\.(?=\d)"
_SIMPLE_WORD = (
    rf"(?:{_DOTTED_ABBREVIATION}"
    rf"|(?:{_DECIMAL_POINT})?{_ALPHANUMERIC}(?:(?!{_CLITIC})(?:{_JOINER})?{_ALPHANUMERIC})*+)"
)
_COMPOUND = rf"{_SIMPLE_WORD}(?:(?:[-\N{{HYPHEN}}\N{{NON-BREAKING HYPHEN}}/&]|\\/){_SIMPLE_WORD})*+"
_STATES = """
    Ala Ariz Calif Colo Conn Del Fla Ga Ill Ind Kan Ky La Md
    Mass Mich Minn Mo Neb Nev Okla Ore Pa Tenn Va Vt Wash Wis Wyo
"""
_SHORTENED = "|".join(
    [
        *(word.title() for word in ABBREVIATIONS.split() if word.isalpha()),
        *_STATES.split(),
        "Cos",
        "vs",
        "etc",
    ]
)
# A text's last full stop is a word of its own, even after an abbreviation.
_TREEBANK_WORD = (
    rf"(?:{_SHORTENED}|\p{{Lu}})\.(?!\p{{LC}}\.|\p{{Lu}}(?!\p{{L}})|[^\p{{L}}\p{{N}}]{{0,3}}$)"
    rf"|\p{{Lu}}{{1,2}}\$|--|\.\.\.|``|''|-[LR][RSC]B-|{_COMPOUND}"
)
_WORD_BY_TREEBANK = {
    treebank: regex.compile(rf"{_SPLIT_CLITIC}|{word}|{_VISIBLE.pattern}", regex.V1)
    for treebank, word in [(False, _SIMPLE_WORD), (True, _TREEBANK_WORD)]
}


def find_words(text: str, start: int, end: int, *, treebank: bool = False) -> list[Range]:
    """Cut a part of a text into words, which between them hold all its visible characters."""
    bases, offsets = _graphemes(text, start, end)
    return [
        (offsets[word.start()], offsets[word.end()])
        for word in _WORD_BY_TREEBANK[treebank].finditer(bases)
    ]


def trim(text: str, start: int, end: int) -> Range:
    """Drop invisible graphemes from both ends of a range, which is empty if it had no others."""
    if start < end and _VISIBLE.match(text, start) and _VISIBLE.match(text, end - 1):
        return start, end
    bases, offsets = _graphemes(text, start, end)
    visible = [match.start() for match in _VISIBLE.finditer(bases)]
    return (offsets[visible[0]], offsets[visible[-1] + 1]) if visible else (start, start)


def _graphemes(text: str, start: int, end: int) -> tuple[str, Sequence[int]]:
    """Stand one character in for each grapheme, so that no pattern can match half of one.

    Returns:
        Those characters, and the offset in `text` of each, followed by `end`.
    """
    part = text[start:end]
    if part.isascii() and "\r\n" not in part:
        return part, range(start, start + len(part) + 1)
    graphemes = _GRAPHEME.findall(part)
    bases = "".join([each if len(each) == 1 else _base(each) for each in graphemes])
    return bases, list(accumulate(map(len, graphemes), initial=start))


def _base(grapheme: str) -> str:
    visible = _VISIBLE.search(grapheme)
    return visible[0] if visible else " "
