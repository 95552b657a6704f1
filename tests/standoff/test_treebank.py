import pytest

from standoff.errors import DataError
from standoff.formats import read
from standoff.scoring import score_files


def row(id, form, tag="_", misc="_"):
    return f"{id}\t{form}\t_\t{tag}\t_\t_\t_\t_\t_\t{misc}\n"


ENGLISH = (
    "# sent_id = en\n"
    + row("1-2", "Don't", misc="SpaceAfter=No")
    + row(1, "Do", "AUX")
    + row(2, "n't", "PART")
    + row("2.1", "go", "VERB")
    + row(3, "!", "PUNCT")
    + "\n"
)
FRENCH = row("1-2", "du") + row(1, "de", "ADP") + row(2, "le", "DET") + row(3, "New York") + "\n"


def test_each_word_is_a_span_in_the_sentence_as_written(save, marked, caplog):
    documents = read(save("a.conllu", ENGLISH + FRENCH))
    assert [(d.id, d.text) for d in documents] == [("en", "Don't!"), ("2", "de le New York")]
    assert marked(documents) == [
        [("Do", "AUX"), ("n't", "PART"), ("!", "PUNCT")],
        [("de", "ADP"), ("le", "DET")],
    ]
    assert len(documents[1].words) == 3
    assert "empty nodes left out: 1; multiword tokens replaced with their words: 1" in caplog.text


@pytest.mark.parametrize("name", ["a.conllu", "a.conll", "a.txt"])
@pytest.mark.parametrize(
    "change",
    [("\n", "\r\n"), ("\n", " \t\n"), ("\n\n", "\n"), ("\n\n", "\n\n\n"), ("# s", "\ufeff# s")],
)
def test_other_spellings_read_as_the_clean_file(save, name, change):
    clean = ENGLISH + FRENCH
    assert read(save(name, clean.replace(*change))) == read(save("clean.conllu", clean))


def test_newdoc_groups_sentences(save):
    documents = read(save("a.conllu", f"# newdoc id = d\n{ENGLISH}{FRENCH}# newdoc\n{ENGLISH}"))
    assert [(d.id, d.sentences) for d in documents] == [("d", ((0, 6), (7, 21))), ("2", ((0, 6),))]


@pytest.mark.parametrize("bad", ["2\tb\t_\tX\n", row("two", "b"), row(2, "b\tc"), "words\n"])
def test_a_bad_row_is_refused_with_its_line(save, bad):
    with pytest.raises(DataError, match=r"a\.conllu:2: .*not a row of CoNLL-U"):
        read(save("a.conllu", row(1, "a") + bad))


def test_accuracy_is_the_default_metric(save):
    gold, predicted = save("a.conllu", ENGLISH), save("b.conllu", ENGLISH.replace("AUX", "VERB"))
    result = score_files(gold, predicted)
    assert (result.metric, result.f1) == ("accuracy", pytest.approx(2 / 3))
