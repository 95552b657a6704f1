"""A language in which each word's tag is certain, so that a tiny encoder can master it."""

import random

from standoff import Document, Span

PHRASES = {
    "Metal": ["copper wire", "iron", "zinc foil", "tin"],
    "Place": ["oslo", "cape town", "lima"],
}
FILLERS = ["we", "saw", "the", "near", "with", "and", "sold", "today", "from", "cheap"]
CHEAP = ("cheap", "sold", "near", "the")
WORDS = [*FILLERS, *(w for phrases in PHRASES.values() for p in phrases for w in p.split())]


def make_documents(count, seed=0):
    """Documents with distinct texts."""
    generator = random.Random(seed)
    documents = {}
    while len(documents) < count:
        text, spans = "", []
        for _ in range(generator.randint(1, 3)):
            text += " ".join(generator.choices(FILLERS, k=generator.randint(1, 4))) + " "
            label = generator.choice(sorted(PHRASES))
            phrase = generator.choice(PHRASES[label])
            spans.append(Span(len(text), len(text) + len(phrase), label))
            text += phrase + " "
        text += generator.choice(FILLERS) + "."
        documents.setdefault(text, Document(f"d{len(documents)}", text, tuple(spans)))
    return list(documents.values())


def make_nested_documents(count, seed=0):
    """As well: a metal with a cheap word before it is a Bargain, and Oslo is also a Capital."""
    documents = []
    for document in make_documents(count, seed):
        text, spans = document.text, list(document.spans)
        for span in document.spans:
            if span.label == "Metal" and (before := text[: span.start].split()[-1]) in CHEAP:
                spans.append(Span(span.start - len(before) - 1, span.end, "Bargain"))
            if text[span.start : span.end] == "oslo":
                spans.append(Span(span.start, span.end, "Capital"))
        documents.append(Document(document.id, text, tuple(spans)))
    return documents


def found(document):
    return [(document.text[span.start : span.end], span.label) for span in document.spans]
