"""The losses on partly annotated text, against a sum over every labelling that agrees with it."""

import math
from dataclasses import replace
from itertools import combinations, product

import pytest
import torch
from torch.nn.functional import logsigmoid

from datamodules.encoding.nested import FinderLearned, FinderSettings, NestedFeaturizer
from datamodules.encoding.partial import UNMARKED_COST
from datamodules.encoding.sentences import SentenceLearned
from datamodules.encoding.tagging import TaggerSettings, TaggingFeaturizer
from lightning_modules.layers.span_head import SpanHead
from lightning_modules.layers.span_scores import span_rows
from lightning_modules.layers.tagging_heads import TaggingHead
from standoff import UNTYPED, Document, Span
from standoff.tags import decode_tags
from tests.datamodules.encoding.helpers import TinyEncoder
from tests.postprocess.decoding.enumeration import LABELS, legal_paths


def span(first, stop, label):
    return Span(2 * first, 2 * stop - 1, label)


def sentence(length, *spans, **marks):
    return replace(Document.from_words("d", ["abcd"[:length]]), spans=spans, **marks)


def triples(spans):
    return {(each.start, each.end, each.label) for each in spans}


DOCUMENTS = [
    sentence(4, span(1, 3, "x")),
    sentence(4, span(1, 2, "x"), annotated_labels=()),
    sentence(4, span(0, 2, "x"), annotated_labels=("x",)),
    sentence(3, annotated_labels=("y",), unannotated=((0, 1),)),
    sentence(4, span(1, 2, "y"), unannotated=((0, 1), (4, 5))),
    sentence(4, annotated_labels=(), rejected=(span(1, 3, "x"),)),
    sentence(4, span(0, 1, "y"), annotated_labels=(), rejected=(span(2, 3, "y"),)),
    sentence(3, span(0, 2, "x"), annotated_labels=(), rejected=(span(1, 3, "x"), span(0, 2, "y"))),
    sentence(1, annotated_labels=(), rejected=(span(0, 1, "x"),)),
]


@pytest.fixture(scope="module")
def tiny(encoder):
    return TinyEncoder(encoder(), max_length=32)


def tagging(tiny, labels=LABELS, **settings):
    learned = SentenceLearned(labels=labels, context=0)
    return TaggingFeaturizer(tiny.spec(TaggerSettings(**settings), learned))


def batch_of(featurizer, documents, purpose="evaluation"):
    arrays = featurizer.collate(featurizer.examples(documents, purpose))
    return {name: torch.from_numpy(array) for name, array in arrays.items()}


def may_have(document, start, end, label):
    """Whether a span that is not gold agrees with the document."""
    looked_for = LABELS if document.annotated_labels is None else document.annotated_labels
    is_unread = any(first <= start and end <= last for first, last in document.unannotated)
    is_rejected = (start, end, label) in triples(document.rejected)
    return (is_unread or label not in looked_for) and not is_rejected


def assert_alike(ours, expected, inputs):
    expected = torch.stack(expected).float()
    torch.testing.assert_close(ours, expected, atol=1e-4, rtol=1e-5)
    gradients = [torch.autograd.grad(each.sum(), inputs) for each in (ours, expected)]
    torch.testing.assert_close(*gradients, atol=1e-4, rtol=1e-4)


def path_scores(head, emissions, paths):
    paths, scores = torch.tensor(paths), emissions.double().log_softmax(dim=1)
    total = scores[torch.arange(len(scores)), paths].sum(dim=1)
    if head.crf is None:
        return total
    start, moves, end = head.crf.moves()
    total = total + moves[paths[:, :-1], paths[:, 1:]].sum(dim=1)
    return (total + start[paths[:, 0]] + end[paths[:, -1]]).log_softmax(dim=0)


def make_head(featurizer, name):
    torch.manual_seed(0)
    head = TaggingHead(name, 1, featurizer.tags, featurizer.written_as, dropout=0, lstm_size=1)
    moves = list(head.crf.parameters()) if head.crf else []
    for parameter in moves:
        torch.nn.init.normal_(parameter)
    return head, moves


@pytest.mark.parametrize("scale", [1, 4, 100])
@pytest.mark.parametrize("name", ["dense", "crf"])
@pytest.mark.parametrize("scheme", ["IO", "BIO", "BIOES"])
def test_a_tagger_sums_over_the_paths_that_agree(tiny, scheme, name, scale):
    featurizer = tagging(tiny, scheme=scheme)
    # A rejected span's probability is subtracted, which needs it to be short of certain.
    documents = [d for d in DOCUMENTS if scale < 100 or not d.rejected]
    (head, moves), tags = make_head(featurizer, name), featurizer.tags
    emissions = (scale * torch.randn(len(documents), 4, len(tags))).requires_grad_()
    expected = []
    for document, own in zip(documents, emissions, strict=True):
        paths, gold = legal_paths(tags, scheme, len(document.words)), triples(document.spans)
        chunks = (decode_tags([tags[tag] for tag in path]) for path in paths)
        agrees = [
            gold <= found and all(may_have(document, *other) for other in found - gold)
            for found in (triples(span(*chunk) for chunk in each) for each in chunks)
        ]
        scores = path_scores(head, own[: len(document.words)], paths)
        expected.append(-scores[torch.tensor(agrees)].logsumexp(dim=0))
    ours = head.partial_loss(emissions, batch_of(featurizer, documents))
    assert_alike(ours, expected, [emissions, *moves])


@pytest.mark.parametrize("name", ["dense", "crf"])
def test_a_sentence_has_one_loss_whatever_its_batch(tiny, name):
    featurizer = tagging(tiny)
    head, _ = make_head(featurizer, name)
    emissions = torch.randn(len(DOCUMENTS), 4, len(featurizer.tags))
    together = head.partial_loss(emissions, batch_of(featurizer, DOCUMENTS))
    whole = batch_of(featurizer, DOCUMENTS[:1])
    assert "allowed" not in whole
    alone = [head.loss(emissions[:1], whole["tags"], whole["word_mask"])]
    for at, document in list(enumerate(DOCUMENTS))[1:]:
        own = emissions[at : at + 1, : len(document.words)]
        alone.append(head.partial_loss(own, batch_of(featurizer, [document])))
    torch.testing.assert_close(together, torch.cat(alone))


def test_a_word_with_no_label_may_have_any_where_each_word_has_one(tiny):
    featurizer = tagging(tiny, scheme="words")
    documents = [
        sentence(2, span(0, 1, "y"), unannotated=((2, 3),)),
        sentence(2, span(1, 2, "x"), annotated_labels=("x",)),
    ]
    allowed = batch_of(featurizer, documents, "training")["allowed"].exp()
    assert allowed.tolist() == [[[0, 1], [1, 1]], [[0, 1], [1, 0]]]


def test_only_labels_that_were_marked_in_isolation_get_a_prior(tiny):
    documents = [
        sentence(3, span(0, 1, "x"), annotated_labels=()),
        sentence(3, span(0, 1, "y"), annotated_labels=("y",)),
        sentence(3, annotated_labels=()),
    ]
    first, _ = tagging(tiny).examples(documents, "training")
    assert first.unknown.weights[2].tolist() == pytest.approx([-UNMARKED_COST, 0])


def test_a_document_annotated_for_all_the_models_labels_is_whole(tiny):
    document = sentence(3, span(0, 1, "x"), annotated_labels=("y", "x"))
    assert "allowed" not in batch_of(tagging(tiny), [document])
    untyped = tagging(tiny, [UNTYPED], typed=False)
    examples = untyped.examples([document, replace(document, annotated_labels=("x",))], "training")
    assert [example.unknown is None for example in examples] == [True, False]


def fits(structure, one, other):
    (_, b), (c, d) = sorted([one[:2], other[:2]], key=lambda pair: (pair[0], -pair[1]))
    return b <= c or structure == "crossing" or (structure == "nested" and d <= b)


@pytest.mark.parametrize("multi_label", [False, True])
@pytest.mark.parametrize("structure", ["flat", "nested", "crossing"])
def test_a_finder_sums_over_the_spans_that_agree(tiny, structure, multi_label):
    learned = FinderLearned(labels=LABELS, context=0, ends_per_start=8)
    batch = batch_of(NestedFeaturizer(tiny.spec(FinderSettings(), learned)), DOCUMENTS)
    torch.manual_seed(0)
    head = SpanHead(6, len(LABELS), dropout=0, multi_label=multi_label)
    states = (3 * torch.randn(len(DOCUMENTS), 4, 6)).requires_grad_()
    features = head(states, batch["word_mask"])
    logits = span_rows(head._borders(features, batch["word_mask"]), 0, 4)
    choices = [c for size in range(1, 2 + multi_label) for c in combinations(LABELS, size)]

    def log_probability(place, labels):
        row = head.label_logits(features, *torch.tensor(place).unsqueeze(1))[0]
        signs = torch.tensor([1 if label in labels else -1 for label in LABELS])
        given = logsigmoid(signs * row) if multi_label else row.log_softmax(dim=0)[signs > 0]
        return logsigmoid(logits[place]) + given.sum()

    expected = []
    for at, document in enumerate(DOCUMENTS):
        gold, loss = triples(document.spans), 0
        for first, last in product(range(len(document.words)), repeat=2):
            if last < first:
                continue
            run, place = (2 * first, 2 * last + 1), (at, first, last)
            given = {label for label in LABELS if (*run, label) in gold}
            terms = [] if given else [logsigmoid(-logits[place])]
            if given or all(fits(structure, run, other) for other in gold):
                terms += [
                    log_probability(place, labels)
                    for labels in map(set, choices)
                    if given <= labels and all(may_have(document, *run, x) for x in labels - given)
                ]
            loss = loss - torch.stack(terms).logsumexp(dim=0)
        expected.append(loss)
    ours = head.loss(head(states, batch["word_mask"]), batch, structure)
    assert math.isfinite(ours.sum().item())
    assert_alike(ours, expected, [states, *head.parameters()])
