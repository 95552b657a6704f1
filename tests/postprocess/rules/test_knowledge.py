import json
from collections import Counter
from dataclasses import replace
from itertools import permutations

from hypothesis import given
from hypothesis import strategies as st

from postprocess.rules.gazetteer import gazetteer_distribution, out_of_fold_distributions
from postprocess.rules.knowledge import Knowledge, learn_knowledge
from standoff import Document, Span
from tests.postprocess.helpers import labelled, seeded

LABELS = ["A", "B"]
offsets = st.lists(st.integers(0, 6), min_size=2, max_size=2, unique=True).map(sorted)
spans = st.builds(lambda r, label: Span(*r, label), offsets, st.sampled_from(LABELS))
documents = st.builds(
    Document,
    st.just("d"),
    st.sampled_from(["a b a ", "b a, A", "a \ud83d  b"]),
    st.lists(spans, max_size=7).map(tuple),
)
corpora = st.lists(documents, max_size=4)


def test_no_training_text_is_kept_unless_asked_for():
    corpus = [labelled(("secret", "A"))]
    assert "secret" not in json.dumps(learn_knowledge(corpus, gazetteer=False).to_json())
    assert learn_knowledge(corpus, gazetteer=True).gazetteer == {"secret": {"A": 1}}


def test_a_phrases_distribution_follows_its_counts():
    corpus = [labelled(("Cafés", "A"), ("café", "B"), ("cafe\u0301", "B"), ("CAFÉ", "B"))]
    knowledge = learn_knowledge(corpus, gazetteer=True)
    assert gazetteer_distribution(knowledge, " café", LABELS) == [0.25, 0.75]
    assert gazetteer_distribution(knowledge, "tea", LABELS) == [0, 0]


@seeded
@given(corpora, st.booleans())
def test_knowledge_is_saved_alike_in_any_order_and_reads_back(corpus, gazetteer):
    knowledge = replace(learn_knowledge(corpus, gazetteer=gazetteer), tuned_t=0.1)
    backwards = [replace(document, spans=document.spans[::-1]) for document in corpus[::-1]]
    saved = json.dumps(knowledge.to_json())
    assert (
        json.dumps(replace(learn_knowledge(backwards, gazetteer=gazetteer), tuned_t=0.1).to_json())
        == saved
    )
    assert Knowledge.from_json(json.loads(saved)) == knowledge


@seeded
@given(corpora)
def test_nested_pairs_are_counted_as_by_listing_them(corpus):
    expected = Counter(
        (inner.label, outer.label)
        for document in corpus
        for inner, outer in permutations(set(document.spans), 2)
        if outer.start <= inner.start and inner.end <= outer.end
        if (inner.start, inner.end) != (outer.start, outer.end)
    )
    table = learn_knowledge(corpus, gazetteer=False).nesting
    assert {(x, y): count for x, row in table.items() for y, count in row.items()} == expected


@seeded
@given(corpora)
def test_a_training_span_is_looked_up_without_any_copy_of_its_text(corpus):
    for document, found in zip(corpus, out_of_fold_distributions(corpus, LABELS), strict=True):
        others = learn_knowledge(
            [each for each in corpus if each.text != document.text], gazetteer=True
        )
        phrases = [document.text[span.start : span.end] for span in document.spans]
        assert found == [gazetteer_distribution(others, phrase, LABELS) for phrase in phrases]


def test_labels_nest_although_each_is_marked_in_its_own_copy_of_the_text():
    spans = [Span(0, 12, "ORG"), Span(8, 12, "LOC")]
    copies = [Document(s.label, "Bank of Oslo", (s,), annotated_labels=(s.label,)) for s in spans]
    assert learn_knowledge(copies, gazetteer=False).nesting == {"LOC": {"ORG": 1}}
