import subprocess
import sys
from itertools import accumulate, chain, pairwise
from pathlib import Path

import pytest
import regex
from hypothesis import given, settings
from hypothesis import strategies as st

from standoff.document import Document, Span
from standoff.segmentation import segment, trim, words_by_sentence

SCIENTIST = "\U0001f469\u200d\U0001f52c"
NORWAY, SWEDEN = "\U0001f1f3\U0001f1f4", "\U0001f1f8\U0001f1ea"


def segmented(text, *, lines=False, treebank=False, **fields):
    document = Document("a", text, **fields)
    return segment(document, line_breaks_end_sentences=lines, treebank=treebank)


def words(text, **options):
    return [text[start:end] for start, end in segmented(text, **options).words]


def sentences(text, **options):
    return [text[start:end] for start, end in segmented(text, **options).sentences]


@pytest.mark.parametrize("lines", [True, False])
@pytest.mark.parametrize("text", ["", "  \n", "\ufeff\u200b \u200c\x00"])
def test_blank_text_has_no_words_or_sentences(text, lines):
    document = segmented(text, lines=lines)
    assert (document.words, document.sentences, words_by_sentence(document)) == ((), (), [])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("the \u200b copper \u200c wire", ((0, 3), (6, 12), (15, 19))),
        ("\ufeffIce\xa0melts", ((1, 4), (5, 10))),
        ("Cafe\u0301 prices", ((0, 5), (6, 12))),
        (f"{SCIENTIST} tests", ((0, 3), (4, 9))),
        (f"{NORWAY}{SWEDEN}", ((0, 2), (2, 4))),
        ("İSTANBUL Straße ports", ((0, 8), (9, 15), (16, 21))),
        ("ice \ud83d melts", ((0, 3), (4, 5), (6, 11))),
        ("a" * 3000 + " b", ((0, 3000), (3001, 3002))),
    ],
    ids=["zero-width", "bom", "accent", "emoji", "flags", "case", "surrogate", "long"],
)
def test_words_are_at_the_offsets_of_the_original_text(text, expected):
    document = segmented(text)
    assert document.words == expected
    assert document.sentences == ((expected[0][0], len(text)),)


@pytest.mark.parametrize(
    "expected",
    [
        "It| |cost| |4.210,55| |euros",
        "At| |10:30|,| |p|<|.05| |or| |1.5e-3| |in| |1\u202f000| |in| |2020|.",
        "(|H2O|)|,| |“|ice|”|!|?",
        "do|n't| |ca|n’t| |it|'s| |WE|’RE| |should|n't|'ve",
        "it| |'s| |we| |’re| |do| |n't| |'|sing|'",
        "O'Shea|'s| |dogs|'| |'|s|'| |key",
        "the| |U.S.|'s|,| |e.g.|,| |a| |Ph.D.| |ends|.|Then",
        "X|-|ray| |3|-|5",
        "co\xadoperate| |می\u200cخواهم| |हिन्दी| |한국어",
        "冰|在|25.5|度|用|DNA|。",
        "コ|ー|ヒ|ー|か\u3099|好|き",
        "น้ำ|ดี",
        "<|s|>| |[|SEP|]",
    ],
)
def test_word_borders(expected):
    pieces = expected.split("|")
    assert words("".join(pieces)) == [piece for piece in pieces if piece != " "]


def test_compounds_can_be_kept_whole():
    text = "U.S.-based X-ray's 2.5-fold pre- and--so"
    expected = ["U.S.-based", "X-ray", "'s", "2.5-fold", "pre", "-", "and", "--", "so"]
    assert words(text, treebank=True) == expected


def test_text_that_the_treebank_has_tokenised_keeps_its_words():
    text = r"`` We 're Acme 's 1\/2 -LRB- -LCB- not -RCB- all -RRB- , '' I 'd say ."
    assert words(text, treebank=True) == text.split()


def test_repeated_sentences_are_each_at_their_own_offsets():
    assert segmented("  Go.  Go.").sentences == ((2, 5), (7, 10))


@pytest.mark.parametrize(
    "expected",
    [
        ["See Fig. 3 and Eq.\xa0(2).", "Li et al. [6] used metals, e.g. Iron."],
        ["Mr. Li met J. R. Smith in the U.S. Senate.", "Was it 3.5?", "Yes!"],
        ["It froze at 5 K.", "The E. coli died in the U.S.", "However, we went on."],
        ['"Why?" he asked.', "“Go.”", "It (no adapt.), too, failed."],
        ["ice melts.", "water boils."],
        ["Ice \ud83d melts.", "Water boils."],
        ["बर्फ पिघलती है।", "पानी उबलता है।"],
    ],
)
def test_sentence_borders_in_prose(expected):
    assert sentences(" ".join(expected)) == expected


def test_chinese_and_japanese_sentences_need_no_spaces():
    expected = ["冰融化了。", "真的吗？！", "「はい。」", "３．５です．", "次"]
    assert sentences("".join(expected)) == expected


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r", "\u2028"])
def test_only_a_blank_line_ends_a_sentence_in_wrapped_prose(newline):
    text = newline.join(["Title", " \u200b", "See Fig.", "3 now.", "Go on."])
    assert sentences(text) == ["Title", f"See Fig.{newline}3 now.", "Go on."]


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r", "\u2028"])
def test_a_line_can_be_exactly_one_sentence(newline):
    text = newline.join(["\ufeffTitle ", "", "Go. Go。Go", "on", ""])
    assert sentences(text, lines=True) == ["Title", "Go. Go。Go", "on"]


def test_long_text_with_no_full_stop_is_one_whole_sentence():
    document = segmented("ice " * 2000)
    assert document.sentences == ((0, 7999),)
    assert len(document.words) == 2000


def test_given_words_and_sentences_are_kept():
    document = Document.from_words("a", [["Ice", "\n", "melts"], ["don't", ".", "Go"]])
    assert segment(document, line_breaks_end_sentences=True) == document
    assert [len(group) for group in words_by_sentence(document)] == [3, 3]


@pytest.mark.parametrize("lines", [True, False])
def test_new_sentences_do_not_cut_given_words(lines):
    given_words = ((0, 10), (10, 11), (12, 14))
    document = segmented("Yahoo!\nInc. Go", words=given_words, lines=lines)
    assert document.words == given_words
    assert (0, 10) in document.sentences


def test_new_words_do_not_cross_given_sentences():
    document = segmented("icemelts", sentences=((0, 3), (3, 8)))
    assert (document.words, document.sentences) == (((0, 3), (3, 8)), ((0, 3), (3, 8)))


def test_words_outside_given_sentences_are_grouped_too():
    document = segmented("a b c d   e", sentences=((4, 5), (8, 9)))
    assert words_by_sentence(document) == [((0, 1), (2, 3)), ((4, 5),), ((6, 7),), ((10, 11),)]


def test_spans_are_kept_and_do_not_move_borders():
    spans = (Span(1, 13, "X"),)
    plain, marked = segmented("Ice melts. Go on."), segmented("Ice melts. Go on.", spans=spans)
    assert (marked.words, marked.sentences, marked.spans) == (plain.words, plain.sentences, spans)


def test_grouping_needs_a_segmented_document():
    with pytest.raises(ValueError, match="'a' is not segmented"):
        words_by_sentence(Document("a", "Ice melts."))


@pytest.mark.parametrize(
    ("text", "given_range", "expected"),
    [
        ("a  ice melts\r\nb", (1, 14), (3, 12)),
        ("\ufeff\u200b\x00ice \u200c", (0, 8), (3, 6)),
        ("\u2764\ufe0f ", (0, 3), (0, 2)),
        (f" {SCIENTIST}\xa0", (0, 5), (1, 4)),
        ("a \u200b\u200c b", (1, 5), (1, 1)),
        ("ice", (1, 2), (1, 2)),
        ("ice", (3, 3), (3, 3)),
    ],
)
def test_trim(text, given_range, expected):
    assert trim(text, *given_range) == expected


def test_nltk_is_not_imported_until_prose_is_split():
    code = "import sys, standoff.segmentation; sys.exit('nltk' in sys.modules)"
    assert (
        subprocess.run([sys.executable, "-c", code], cwd=Path(__file__).parents[2]).returncode == 0
    )


PIECES = [
    *"aZ19.,!?'’\"-( \n\r冰。ー\xa0\xad\ufeff\u200b\u200c\u200d\u0301\ufe0f\u0600\u3164\ud83d",
    *["n't", "U.S.", "Fig.", ". The", "\n\n", "क्ष", "\u1100\u1161", SCIENTIST, NORWAY, NORWAY[0]],
]
texts = st.lists(st.sampled_from(PIECES) | st.characters(), max_size=30).map("".join)
seeded = settings(derandomize=True, deadline=None, database=None, max_examples=200)


@seeded
@given(texts, st.booleans(), st.booleans())
def test_words_are_whole_graphemes_and_hold_all_that_is_visible(text, lines, treebank):
    document = segmented(text, lines=lines, treebank=treebank)
    borders = [0, *chain.from_iterable(document.words), len(text)]
    assert borders == sorted(borders)
    assert set(borders) <= set(accumulate(map(len, regex.findall(r"\X", text)), initial=0))
    for start, end in document.words:
        assert start < end
        assert trim(text, start, end) == (start, end)
    for start, end in list(pairwise(borders))[::2]:
        assert trim(text, start, end) == (start, start)


@seeded
@given(texts, st.booleans())
def test_sentences_share_out_the_words(text, lines):
    document = segmented(text, lines=lines)
    groups = words_by_sentence(document)
    assert tuple(chain.from_iterable(groups)) == document.words
    assert tuple((group[0][0], group[-1][1]) for group in groups) == document.sentences
    assert segmented(text, sentences=document.sentences) == document


@seeded
@given(texts, st.booleans())
def test_crlf_is_cut_as_lf_is(text, lines):
    text = text.replace("\r", "")
    with_crlf = sentences(text.replace("\n", "\r\n"), lines=lines)
    assert [each.replace("\r", "") for each in with_crlf] == sentences(text, lines=lines)


@pytest.mark.parametrize(
    "expected",
    [
        "Mr. | J. | Smith | of | AT&T | Corp. | did | n't | sell | .",
        "H.F. | Ahmanson | Co. | , | of | Irvine | , | Calif. | , | rose | 1/2 | to | US$ | 5 | .",
        "It | was | -- | he | said | -- | ... | Acme | Inc | .",
    ],
)
def test_treebank_words_keep_abbreviations_whole(expected):
    text = expected.replace(" | ", " ")
    for attached in (" n't", " ,"):
        text = text.replace(attached, attached[1:])
    assert words(text[:-2] + ".", treebank=True) == expected.split(" | ")
