"""The public corpora and the figures that their official scorers give."""

import os
from pathlib import Path

import pytest

from standoff.errors import DataError
from standoff.formats import read, write
from standoff.scoring import score_files


@pytest.fixture
def data():
    folder = Path(os.environ.get("SPANWRIGHT_DATA", ""))
    if not (folder / "predictions").is_dir():
        pytest.skip("SPANWRIGHT_DATA does not name the benchmark data")
    return folder


@pytest.mark.parametrize(
    ("gold", "predicted", "metric", "official"),
    [
        ("predictions/conll2000-sample.txt", None, None, "0.6883 0.8083 0.7435"),
        ("wnut17/emerging.test.annotated", "wnut17-test.conll", None, "0.5754 0.3290 0.4186"),
        ("ptc/dev-task-flc-tc.labels", "ptc-dev-tc.labels", None, "0.683913 0.683913 0.683913"),
        ("ptc/dev-labels-task-flc-tc", "ptc-dev-tc.labels", None, "0.683913 0.683913 0.683913"),
        ("ptc/dev-task-si.labels", "ptc-dev-si.labels", None, "0.689128 0.408135 0.512653"),
        ("ptc/dev-labels-task-si", "ptc-dev-si.labels", None, "0.689128 0.408135 0.512653"),
        ("scienceie/dev", "scienceie-dev", "scienceie", "0.474194 0.382149 0.423225"),
        ("scienceie/dev", "scienceie-dev", "boundaries", "0.813978 0.655979 0.726488"),
    ],
)
def test_scores_equal_the_official_scorers(data, gold, predicted, metric, official):
    result = score_files(data / gold, predicted and data / "predictions" / predicted, metric=metric)
    digits = len(official.split()[0]) - 2
    figures = (result.precision, result.recall, result.f1)
    assert " ".join(f"{figure:.{digits}f}" for figure in figures) == official


@pytest.mark.parametrize(
    ("path", "documents", "spans"),
    [
        ("conll2000/test.txt", 2012, 23852),
        ("wnut17/wnut17train.conll", 3394, 1975),
        ("wnut17/emerging.dev.conll", 1009, 836),
        ("wnut17/emerging.test.annotated", 1287, 1079),
        ("ptc/train-task-si.labels", 371, 5468),
        ("ptc/train-task-flc-tc.labels", 371, 6128),
        ("ptc/dev-labels-task-si", 75, 940),
        ("ptc/test-articles", 90, 0),
        ("scienceie/train", 350, 6732),
        ("scienceie/dev", 50, 1162),
        ("scienceie/test", 100, 2052),
        ("exports/brat-medline", 1, 166),
        ("exports/brat-notes", 1, 14),
        ("exports/label-studio.json", 261, 663),
        ("exports/prodigy.jsonl", 30, 30),
        ("exports/doccano-entities.jsonl", 1, 4),
        ("exports/doccano-label.jsonl", 1, 2),
        ("ud-ewt/en_ewt-ud-dev.conllu", 318, 25147),
        ("ud-ewt/en_ewt-ud-test.conllu", 316, 25094),
    ],
)
def test_corpora_are_read_whole(data, path, documents, spans):
    corpus = read(data / path)
    assert (len(corpus), sum(len(document.spans) for document in corpus)) == (documents, spans)


def test_a_treebanks_text_is_the_one_in_its_comments(data):
    path = data / "ud-ewt/en_ewt-ud-test.conllu"
    lines = path.read_text().split("\n")
    stated = [line.removeprefix("# text = ") for line in lines if line.startswith("# text = ")]
    built = [d.text[start:end] for d in read(path) for start, end in d.sentences]
    assert [text.split() for text in built] == [text.split() for text in stated]


def test_the_unjudged_spans_of_an_entity_linking_export_are_not_trained_on(data):
    with pytest.raises(DataError, match="not about the highlighted span"):
        read(data / "exports/prodigy.jsonl", purpose="training")


def test_every_conll2000_word_is_kept(data):
    assert sum(len(document.words) for document in read(data / "conll2000/test.txt")) == 47377


def test_the_ptc_template_is_written_back_row_for_row(data, tmp_path):
    template = data / "ptc/test-task-tc-template.out"
    write(read(template), tmp_path / "out.labels")
    assert (tmp_path / "out.labels").read_text() == template.read_text()


@pytest.mark.parametrize("split", ["train", "dev", "test"])
def test_universal_ner_gives_the_names_that_seqeval_finds_in_its_third_column(data, split):
    from seqeval.metrics.sequence_labeling import get_entities

    path = data / f"uner-danish/da_ddt-ud-{split}.iob2"
    blocks = [block.split("\n") for block in path.read_text().strip().split("\n\n")]
    sentences = [[line.split("\t") for line in block if line[0] != "#"] for block in blocks]
    expected = [
        [
            (" ".join(row[1] for row in rows[first : last + 1]), label)
            for label, first, last in get_entities([row[2] for row in rows])
        ]
        for rows in sentences
    ]
    documents = read(path, purpose="training")
    assert [[(d.text[s.start : s.end], s.label) for s in d.spans] for d in documents] == expected
