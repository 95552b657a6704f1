from dataclasses import replace
from itertools import combinations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from postprocess import (
    Knowledge,
    Prediction,
    apply_rules,
    average,
    default_combination,
    parse_rules,
    tune_threshold,
)
from postprocess.selection import Selection, learn_selection
from standoff import Document, Span
from standoff.errors import ConfigError
from tests.postprocess.helpers import seeded

LABELS = ["A", "B"]
NESTED = Selection("nested", False)
SPANS = st.lists(
    st.builds(
        lambda start, length, label: Span(start, start + length, label),
        *(st.integers(0, 8), st.integers(1, 6), st.sampled_from(LABELS)),
    ),
    max_size=10,
)


def propose(rows, selection=NESTED, text="x" * 20):
    """Rows hold a start, an end, the probability of a span and those of its labels."""
    spans = tuple(Span(start, end, score=found) for start, end, found, _ in rows)
    return Prediction(Document("d", text, spans), [row[3] for row in rows], selection)


def finish(prediction, specs=(), knowledge=None):
    rules = parse_rules(specs, labels=LABELS, model="finder")
    return list(apply_rules(prediction, rules, knowledge or Knowledge(), LABELS).spans)


def conflict(selection, a, b):
    if (a.start, a.end) == (b.start, b.end):
        return a.label == b.label or not selection.multi_label
    x, y = set(range(a.start, a.end)), set(range(b.start, b.end))
    allowed = {"flat": not x & y, "nested": not x & y or x < y or y < x, "crossing": True}
    return not allowed[selection.structure]


@seeded
@given(SPANS, st.sampled_from(["flat", "nested", "crossing"]), st.booleans())
def test_a_span_is_left_out_only_for_an_earlier_one_in_its_way(spans, structure, multi_label):
    selection, expected = Selection(structure, multi_label), []
    for span in spans:
        if not any(conflict(selection, span, earlier) for earlier in expected):
            expected.append(span)
    assert selection.admit(spans) == expected


@pytest.mark.parametrize(
    ("other", "structure", "multi_label"),
    [
        (Span(4, 6, "A"), "flat", False),
        (Span(0, 4, "A"), "flat", False),
        (Span(0, 4, "B"), "flat", True),
        (Span(0, 2, "A"), "nested", False),
        (Span(2, 6, "B"), "crossing", False),
    ],
)
def test_the_output_takes_the_datas_shape_but_not_from_one_slip(other, structure, multi_label):
    plain, odd = (Document("d", "x" * 9, (Span(0, 4, "A"), *more)) for more in ((), (other,)))
    assert learn_selection([odd] + [plain] * 50, None, None) == Selection(structure, multi_label)
    assert learn_selection([odd] + [plain] * 500, None, None) == Selection("flat", False)
    assert learn_selection([odd], "crossing", True) == Selection("crossing", True)


def test_a_score_is_that_of_the_span_times_that_of_its_label():
    rows = [(0, 9, 0.9, [0.7, 0.6]), (0, 4, 0.8, [0.1, 0.9]), (5, 9, 0.6, [0.5, 0.5])]
    outer, inner = Span(0, 9, "A", 0.63), Span(0, 4, "B", 0.72)
    assert finish(propose(rows)) == [outer, inner]
    assert finish(propose(rows, Selection("flat", False))) == [inner]
    assert finish(propose(rows, Selection("nested", True))) == [outer, Span(0, 9, "B", 0.54), inner]
    assert finish(propose(rows).at_least(0.7)) == [inner]
    assert finish(propose(rows).at_least(0.3)) == [outer, inner]
    assert finish(propose(rows, NESTED.at(0.3))) == [outer, inner, Span(5, 9, "A", 0.3)]


def test_label_rules_keep_the_models_score_and_a_spans_labels_apart():
    knowledge = Knowledge(gazetteer={"tin": {"B": 1}})
    single = propose([(0, 3, 0.9, [0.6, 0.4])], text="tin")
    assert finish(single, ["gazetteer"], knowledge) == [Span(0, 3, "B", 0.36, ("gazetteer",))]
    double = propose([(0, 3, 1.0, [0.9, 0.8])], Selection("flat", True), "tin")
    assert {s.label for s in finish(double, ["gazetteer"], knowledge)} == {"A", "B"}


def test_a_finders_mentions_agree_among_the_spans_that_it_chose():
    rows = [(0, 3, 0.9, [0.6, 0.4]), (4, 7, 0.9, [0.1, 0.9]), (8, 11, 0.2, [0.999, 0.001])]
    assert finish(propose(rows, text="tin tin tin"), ["consistency"]) == [
        Span(0, 3, "B", 0.36, ("consistency",)),
        Span(4, 7, "B", 0.81),
    ]


def test_borders_keeps_inner_spans_and_merges_those_that_become_one():
    rows = [(0, 9, 0.9, [1, 0]), (0, 8, 0.6, [1, 0]), (4, 9, 0.8, [0, 1])]
    assert finish(propose(rows, text="tin foil, too"), ["borders"]) == [
        Span(0, 8, "A", 0.9, ("borders",)),
        Span(4, 8, "B", 0.8, ("borders",)),
    ]


@seeded
@given(SPANS, st.text('ab ",', min_size=14, max_size=14), st.sampled_from(["flat", "nested"]))
def test_rules_never_break_the_structure(spans, text, structure):
    selection = Selection(structure, True)
    rows = [(*offsets, 0.9, [0.8, 0.7]) for offsets in sorted({(s.start, s.end) for s in spans})]
    knowledge = Knowledge(nesting={"A": {"B": 3}})
    final = finish(propose(rows, selection, text), ["nesting", "borders"], knowledge)
    assert not any(conflict(selection, *pair) for pair in combinations(final, 2))


def test_two_extents_of_one_phrase_are_no_repetition():
    rows = [(0, 8, 0.9, [0.9, 0.1]), (4, 8, 0.9, [0.9, 0.1]), (10, 14, 0.9, [0.9, 0.1])]
    for count, label in ((2, "A"), (3, "B")):
        spans = finish(
            propose(rows[:count], text="the wall, wall"), [{"repetition": {"label": "B"}}]
        )
        assert [span.label for span in spans] == [label] * count


def test_a_finder_has_no_given_copies_for_the_duplicates_rule():
    with pytest.raises(ConfigError, match="is for classifiers, and this model is a finder"):
        parse_rules(["duplicates"], labels=LABELS, model="finder")


def test_an_ensemble_averages_scores_and_thresholds():
    first = propose([(0, 4, 0.9, [1, 0]), (5, 9, 0.7, [1, 0])], Selection("nested", False, 0.5))
    second = propose([(0, 4, 0.3, [0.5, 0.5])], Selection("nested", False, 0.3))
    assert finish(average([first, second])) == [Span(0, 4, "A", 0.525)]
    lower = replace(second, selection=NESTED.at(0.2))
    assert finish(average([first, lower]))[1] == Span(5, 9, "A", 0.35)
    assert finish(average([first, first])) == finish(first)


def test_the_threshold_is_the_one_that_scores_best_on_more_than_a_span_or_two():
    gold = Document("d", "x" * 20, (Span(0, 2, "A"), Span(3, 5, "A")))
    rows = [(0, 2, 0.9, [1, 0]), (3, 5, 0.12, [1, 0]), (6, 8, 0.07, [1, 0])]
    assert tune_threshold([gold] * 10, [propose(rows)] * 10, LABELS, "exact") == 0.1
    assert tune_threshold([gold], [propose(rows)], LABELS, "exact") == 0.5
    assert tune_threshold([gold], [propose([])], LABELS, "exact") == 0.5


def test_pieces_are_joined_only_where_they_overlap():
    words = [(0, 2, 0.8, [1, 0]), (3, 5, 0.4, [0.4, 0.6]), (5, 8, 0.6, [0, 1])]
    links = [(0, 5, 0.3, [1, 0]), (3, 8, 0.2, [0, 1])]
    pieces = propose(words + links, Selection("crossing", False, 0.3, unites=True))
    assert finish(pieces) == [Span(0, 5, "A", 0.5), Span(5, 8, "B", 0.6)]
    assert finish(pieces.at_least(0.55)) == [Span(5, 8, "B", 0.6)]
    gold = Document("d", "x" * 20, (Span(0, 8, "A"),))
    assert tune_threshold([gold] * 50, [pieces] * 50, LABELS, "boundaries") == 0.2


def test_only_candidates_of_one_kind_are_averaged():
    pieces = Selection("crossing", False, unites=True)
    for selections in ([NESTED, NESTED.at(0.2)], [pieces, pieces]):
        assert default_combination("tagger", LABELS, selections) == "average"
    for selections in (
        [NESTED, pieces],
        [NESTED, Selection("flat", False)],
        [NESTED, None],
        [None, None],
    ):
        assert default_combination("tagger", LABELS, selections) == "vote"
    assert default_combination("tagger", ["SPAN"], [None, None]) == "union"
