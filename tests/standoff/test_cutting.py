import json
import subprocess
import sys
from dataclasses import asdict, replace
from functools import cache
from itertools import chain

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from standoff import Document, Span, words
from standoff.checks import check_corpora
from standoff.cutting.choosing import choose_unit, crossing_spans, learn_cutter, unreachable_spans
from standoff.cutting.cutter import Cutter
from tests.contracts import make_contracts

GERMAN = [
    "Das folgt aus § {n} Abs. 2 Nr. 3 BGB .",
    "Die Klage ging am {n}. März ein , und das Gericht wies die Klage ab .",
    "Der Senat folgt dem nicht ( vgl. BGH , Urteil vom {n}. Mai 2017 - XI ZR {n}/17 ) .",
    "Die Kosten trägt der Kläger , wie der Senat am {n}. Juni entschied .",
]
PIECES = [*"aAeEnt10.,:;?!'’-/&$(“”@ \n", "\r\n", "n't", "'s", "Abs.", "U.S.", "é", "İ", "\xad"]
OTHER_SCRIPTS = ["中", "。", "\u0301", "😀", "\u200d", "ก"]


def tokenised(lines):
    return [Document.from_words(str(n), [line.split()]) for n, line in enumerate(lines)]


def marked(text, phrase, label="A"):
    start = text.index(phrase)
    return Document(text[:9], text, (Span(start, start + len(phrase), label),))


@cache
def german():
    return learn_cutter(tokenised(line.format(n=n) for n in range(1, 9) for line in GERMAN))


def cut(cutter, text, part):
    document = cutter.segment(Document("d", text), line_breaks_end_sentences=False)
    return [text[start:end] for start, end in getattr(document, part)]


def test_one_sentence_documents_teach_how_to_divide_prose():
    sentences = [
        "Es gilt § 5 Abs. 2 Nr. 3 BGB.",
        "Der Beklagte zahlte am 12. März (vgl. BGH, Urteil vom 3. Mai 2017, Rdn. 4).",
        "Zinsen schuldet er nicht.",
        "Wer trägt die Kosten?",
        "Das bleibt offen.",
    ]
    assert cut(german(), " ".join(sentences), "sentences") == sentences


def test_in_tokenised_text_a_full_stop_on_a_word_is_that_words():
    text = "Es gilt Abschn. A des Vertrags . Mehr nicht ."
    assert cut(german(), text, "words") == text.split()
    assert len(cut(german(), text, "sentences")) == 2


def test_raw_text_gets_the_words_that_the_corpus_has():
    found = cut(german(), "Nach Abs. 2, Rdn. 4 (XI ZR 1/17) am 3. Mai im BGB.", "words")
    assert " ".join(found) == "Nach Abs. 2 , Rdn. 4 ( XI ZR 1/17 ) am 3. Mai im BGB ."


@pytest.mark.parametrize(
    ("line", "text", "expected"),
    [
        ("@ann don't see #it :) http://a.io/b", "@bo can't #go :) http://c.de/f?g=1", None),
        ("l' eau est à 0 . 5", "l'Italie a 2.5", "l' Italie a 2 . 5"),
        ("l' eau d' ici", "l’Italie", "l’ Italie"),
        ("1 9 9 8 年 I B M 在 北 京", "2008年HP在서울", "2 0 0 8 年 H P 在 서 울"),
        ("the X - ray of Ann 's", "an X-ray of Bo's", "an X - ray of Bo 's"),
    ],
)
def test_marks_join_or_part_words_as_they_do_in_the_corpus(line, text, expected):
    cutter = learn_cutter(tokenised([line] * 3))
    assert cut(cutter, text, "words") == (expected or text).split()


def test_span_borders_teach_where_words_part():
    documents = [marked(f"Vive l'{name} libre", name) for name in ("Italie", "Espagne")]
    assert "Europe" in cut(learn_cutter(documents), "dans l'Europe", "words")


def test_given_chinese_words_are_cut_as_raw_text_will_be():
    [document] = tokenised(["北京 大学 在 Haidian 。"])
    cutter = learn_cutter([document])
    recut = cutter.segment(document, line_breaks_end_sentences=False).words
    assert [document.text[slice(*word)] for word in recut] == cut(cutter, document.text, "words")
    whole = learn_cutter([document], recuts=False)
    assert whole.segment(document, line_breaks_end_sentences=False) == document


def test_bare_text_teaches_its_abbreviations():
    text = "Vi så hr. Holm i går. Det var hr. Berg, og det var sent. De mødte hr. Lund der."
    cutter = learn_cutter([Document("d", text)])
    sentences = ["Så kom hr. Dahl hjem.", "Peter sov."]
    assert cut(cutter, " ".join(sentences), "sentences") == sentences


def test_the_verbs_that_close_korean_sentences_are_no_abbreviations():
    sentences = ["그는 회의를 열었다.", "내일 온다고 말했다.", "회사는 이를 밝혔다."]
    cutter = learn_cutter([Document("d", " ".join(sentences * 5))])
    assert cut(cutter, " ".join(sentences), "sentences") == sentences


def test_a_french_colon_does_not_make_text_look_tokenised():
    sentences = ["Objet : demande de congé.", "Il part pour Bordeaux.", "Merci"]
    assert cut(german(), " ".join(sentences), "sentences") == sentences


def test_text_without_capitals_is_still_divided():
    cutter = learn_cutter([Document("d", "we saw tin. we sold iron today. it was cheap.")])
    assert cut(cutter, "zinc is dear. lead is not.", "sentences") == [
        "zinc is dear.",
        "lead is not.",
    ]


def test_contracts_are_read_by_paragraph_and_keep_their_sentences():
    train = make_contracts(20)
    cutter = learn_cutter(train)
    unit, reason = choose_unit(train, cutter)
    assert unit == "paragraph"
    assert "sentences would cut 20 of the 20 labelled" in reason
    cutter = replace(cutter, unit=unit)
    for document in make_contracts(10, seed=1):
        segmented = cutter.segment(document, line_breaks_end_sentences=False)
        assert unreachable_spans(segmented, cutter) == []
    sentences = ["Write to 4 Elm Rd., Ste. 31, Salem.", "Prices include all taxes."]
    assert cut(cutter, " ".join(sentences), "sentences") == sentences


@pytest.mark.parametrize(
    ("gap", "long_spans", "expected"),
    [(" ", 1, "sentence"), (" ", 2, "line"), ("\n", 2, "paragraph"), ("\n\n", 2, "document")],
)
def test_a_rare_label_of_long_spans_decides_the_unit(gap, long_spans, expected):
    phrase = f"Prices doubled.{gap}The shop closed."
    documents = [marked("We saw tin there.\nThe end.", "tin")] * 300
    documents += [marked(f"{phrase}\nThe end.", phrase, "Rare")] * long_spans
    assert choose_unit(documents, learn_cutter(documents)).unit == expected


def test_a_given_sentence_that_raw_text_would_cut_is_read_whole():
    [document] = tokenised(["Prices doubled . The shop closed ."])
    documents = [replace(document, spans=(Span(0, len(document.text), "A"),))] * 3
    assert choose_unit(documents, learn_cutter(documents)).unit == "paragraph"


@pytest.mark.parametrize("unit", ["sentence", "document"])
def test_a_long_unit_is_divided_for_training_outside_its_spans(unit):
    stop = "" if unit == "sentence" else "."
    text = f"The cat sat on mats{stop} " * 400
    size = len(text) // 400
    spans = [Span(4 + size * n, size * (n + 3) - 2, "A") for n in range(0, 200, 4)]
    spans.append(Span(size * 220, size * 350 - 2, "Long"))
    cutter = replace(german(), unit=unit)
    document = cutter.segment(Document("d", text, spans), line_breaks_end_sentences=False)
    pieces = cutter.pieces(document, is_training=True)
    assert tuple(chain.from_iterable(pieces)) == document.words
    assert list(crossing_spans(document, pieces)) == []
    assert sorted(map(len, pieces))[-2] <= 512
    assert len(cutter.pieces(document, is_training=False)) == 1


def test_a_cutter_survives_json():
    for cutter in (german(), Cutter("line")):
        assert Cutter.from_json(json.loads(json.dumps(asdict(cutter)))) == cutter


@settings(deadline=None, max_examples=150, derandomize=True)
@given(*[st.lists(st.sampled_from(PIECES + OTHER_SCRIPTS), max_size=25).map("".join)] * 2)
def test_whatever_is_learned_words_hold_all_that_is_visible_once(corpus, text):
    fixed = Cutter().segment(Document("d", text), line_breaks_end_sentences=True)
    for train in (tokenised([corpus] * 2), [Document("d", corpus)]):
        found = learn_cutter(train).segment(Document("d", text), line_breaks_end_sentences=False)
        covered = [at for word in found.words for at in range(*word)]
        assert covered == [at for word in fixed.words for at in range(*word)]
        assert all(start < end for start, end in found.words)
        assert {start for start, _ in found.sentences} <= {start for start, _ in found.words}


@settings(deadline=None, max_examples=200, derandomize=True)
@given(st.lists(st.sampled_from(PIECES), max_size=15).map("".join), st.booleans())
def test_the_fast_pattern_for_latin_text_finds_the_same_words(text, treebank):
    fast, general = (words._word_pattern(treebank, is_latin=latin) for latin in (True, False))
    assert [m.span() for m in fast.finditer(text)] == [m.span() for m in general.finditer(text)]


def test_learned_rules_need_no_nltk():
    code = (
        "import sys; from standoff import Document; from standoff.cutting.choosing import *\n"
        "d = Document('d', 'It rained. We left.')\n"
        "assert len(learn_cutter([d]).segment(d, line_breaks_end_sentences=False).sentences) == 2\n"
        "assert 'nltk' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_check_counts_the_spans_out_of_reach_for_each_label():
    train = [marked(f"We saw tin number {n}. It shone.", "tin", "Metal") for n in range(9)]
    test = [marked("It rained. The end.", "rained. The", "Odd"), marked("Tinplate", "Tin", "Metal")]
    report = check_corpora({"train.jsonl": train, "test.jsonl": test})
    found = report.to_json()
    assert {label: row["unreachable"] for label, row in found["labels"].items()} == {
        "Metal": 1,
        "Odd": 1,
    }
    assert found["unit"] == "sentence"
    assert '"rained. The" Odd' in report.to_text()
    assert check_corpora({"train.jsonl": make_contracts(9)}).to_json()["unit"] == "paragraph"


def test_check_knows_a_chinese_treebank_for_word_tagging():
    documents = tokenised(f"北京 大学 在 海淀 {n} 。" for n in range(12))
    tagged = [d.with_spans(Span(*word, "X") for word in d.words) for d in documents]
    assert check_corpora({"train.conllu": tagged}).advice.config == "pos"
