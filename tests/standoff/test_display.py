from xml.etree import ElementTree

from standoff import Document, Span
from standoff.display import colour_of, pieces


def shown(document):
    """The marked text and the note under it. Parsing as XML proves that the tags nest."""
    root = ElementTree.fromstring(document._repr_html_().encode())
    assert {node.tag for node in root.iter()} <= {"div", "span", "bdi"}
    return ["".join(part.itertext()) for part in root]


def test_nested_and_crossing_spans_are_all_shown():
    spans = (Span(2, 7, "C"), Span(0, 5, "A", 0.5), Span(0, 1))
    assert shown(Document("d", "😀 b c d", spans)) == ["[[😀] [b c]A 0.50 d]C", "d · spans: 3"]


def test_text_takes_the_colour_of_the_innermost_span():
    cut = pieces("abcde", [Span(1, 2, "inner"), Span(0, 4, "outer")])
    assert [(p.text, p.innermost and p.innermost.label) for p in cut if p.text] == [
        ("a", "outer"),
        ("b", "inner"),
        ("cd", "outer"),
        ("e", None),
    ]


def test_markup_stays_text_and_half_an_emoji_can_be_encoded():
    document = Document("<i>", "<img src=x> \ud83d", (Span(0, 4, '"><b>\ud83d'),))
    assert shown(document) == ['[<img]"><b>\ufffd src=x> \ufffd', "<i> · spans: 1"]


def test_a_long_text_is_cut_with_a_note():
    text, note = shown(Document("d", "a" * 50_000, (Span(9_998, 10_005), Span(20_000, 20_001))))
    assert text == "a" * 9_998 + "[aa"
    assert "first 10,000 of 50,000 characters and 1 of the spans" in note


def test_spans_without_their_text_are_counted():
    document = Document("d", "", (Span(3, 5),), has_text=False)
    assert shown(document) == ["", "d · spans: 1 · read without its text"]


def test_common_labels_differ_in_colour():
    for labels in (["PER", "LOC", "ORG", "MISC"], ["Task", "Process", "Material"]):
        assert len(set(map(colour_of, labels))) == len(labels)
