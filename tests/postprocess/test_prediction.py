from postprocess import Prediction
from standoff import Document, Span


def test_a_classifiers_minimum_is_held_against_the_score_as_written():
    spans = (Span(0, 3), Span(4, 7))
    proposed = Prediction(
        Document(id="a", text="tin ore", spans=spans), [[0.8999996, 0.1], [0.8999994, 0.1]]
    )
    assert proposed.at_least(0.9).document.spans == spans[:1]
