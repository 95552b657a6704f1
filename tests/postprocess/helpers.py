from hypothesis import settings

from postprocess import Knowledge, Prediction, apply_rules, parse_rules
from standoff import Document, Span

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=150)


def classify(text, rows, labels, specs, knowledge=None):
    """Run rules on rows of start, end and probabilities."""
    document = Document("d", text, tuple(Span(start, end, "?") for start, end, _ in rows))
    prediction = Prediction(document, [probabilities for _, _, probabilities in rows])
    rules = parse_rules(specs, labels=labels, model="classifier")
    return apply_rules(prediction, rules, knowledge or Knowledge(), labels).spans


def lay_out(*phrases):
    """Make a text and rows from pairs of a phrase and its probabilities."""
    text, rows = "", []
    for phrase, probabilities in phrases:
        rows.append((len(text), len(text) + len(phrase), probabilities))
        text += phrase + "\n"
    return text, rows


def labelled(*phrases, id="d"):
    """Make a document from pairs of a phrase and its label."""
    text, rows = lay_out(*phrases)
    return Document(id, text, tuple(Span(*row) for row in rows))


def labels_of(spans):
    return [span.label for span in spans]
