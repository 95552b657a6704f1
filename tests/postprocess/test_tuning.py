from dataclasses import replace

from hypothesis import given
from hypothesis import strategies as st

from postprocess import Selection
from postprocess.tuning import f1, f1_by_threshold, tune_threshold
from standoff import Document, Span
from tests.postprocess.helpers import AB, NESTED, finder, propose, seeded

GOLD = Document("d", "x" * 20, (Span(0, 2, "A"), Span(3, 5, "A")))


def tuned(gold, rows, copies, metric="exact", selection=NESTED, **options):
    proposals = [propose(rows)] * copies
    finisher = tune_threshold(finder(selection), [gold] * copies, proposals, metric, **options)
    return finisher.selection.threshold


def test_the_threshold_is_the_one_that_scores_best_on_more_than_a_span_or_two():
    rows = [(0, 2, 0.9, [1, 0]), (3, 5, 0.12, [1, 0]), (6, 8, 0.07, [1, 0])]
    assert tuned(GOLD, rows, 10) == 0.1
    assert tuned(GOLD, rows, 1) == 0.5
    assert tuned(GOLD, [], 1) == 0.5


def test_with_no_evidence_the_threshold_stays_as_near_as_it_can_to_the_expected_one():
    assert [tuned(GOLD, [], 1, expected=each) for each in (0.01, 0.2, 1)] == [0.02, 0.2, 0.9]


def test_pieces_are_scored_once_they_are_joined():
    words = [(0, 2, 0.8, [1, 0]), (3, 5, 0.4, [0.4, 0.6]), (5, 8, 0.6, [0, 1])]
    links = [(0, 5, 0.3, [1, 0]), (3, 8, 0.2, [0, 1])]
    gold = Document("d", "x" * 20, (Span(0, 8, "A"),))
    uniting = Selection("crossing", False, 0.3, unites=True)
    assert tuned(gold, words + links, 50, "boundaries", uniting) == 0.2


def test_spans_that_were_marked_one_by_one_do_not_lower_the_threshold():
    rows = [(0, 2, 0.9, [1, 0]), (3, 5, 0.1, [1, 0])]
    assert tuned(GOLD, rows, 50) <= 0.1
    assert tuned(replace(GOLD, annotated_labels=("A",)), rows, 50) <= 0.1
    assert tuned(replace(GOLD, annotated_labels=()), rows, 50) == 0.5
    assert tuned(replace(GOLD, unannotated=((6, 20),)), rows, 50) == 0.5


SCORES = (0.1, 0.5, 0.9)
SPANS = st.lists(
    st.builds(
        Span, st.integers(0, 2), st.integers(3, 5), st.sampled_from(AB), st.sampled_from(SCORES)
    ),
    max_size=8,
)


@seeded
@given(
    st.lists(st.tuples(SPANS, SPANS, st.sampled_from([(), ((1, 4),)])), max_size=3),
    st.sampled_from(["exact", "boundaries"]),
)
def test_judging_each_span_once_gives_the_scorers_f1_at_every_threshold(drawn, metric):
    gold = [Document("d", "x" * 5, spans, unannotated=gaps) for spans, _, gaps in drawn]
    found = [spans for _, spans, _ in drawn]
    for threshold, counted in f1_by_threshold(gold, found, metric, SCORES).items():
        kept = ([span for span in spans if span.score >= threshold] for spans in found)
        assert counted == f1(gold, map(Document.with_spans, gold, kept), metric)
