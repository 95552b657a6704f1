"""Starting a tagger's head from what its labels' names mean to the encoder."""

import re
from collections.abc import Sequence

import torch
from torch import Tensor

from lightning_modules.layers.encoder import Encoder

# Near the length that a row of a new dense layer has.
_ROW_LENGTH = 0.7
# Read before each name, so that it is a noun within a phrase.
_ARTICLE = "the"
# These stand for the words outside all spans.
_PLAIN_WORDS = ("of", ",", "and", "is")


@torch.no_grad()
def tag_vectors(encoder: Encoder, tags: Sequence[str]) -> Tensor:
    """Return a first row of the head's dense layer for each tag, ``(tags, hidden)``.

    The word "poem" has a state like that of a poem's title, which a handful of examples cannot
    teach. A name that means nothing gives a direction as good as a random one.
    """
    labels = sorted({tag[2:] for tag in tags})
    was_training = encoder.training
    encoder.eval()
    states = torch.stack([_mean_state(encoder, _words(label)) for label in labels])
    encoder.train(was_training)
    rows = torch.nn.functional.normalize(states - states.mean(dim=0), dim=1) * _ROW_LENGTH
    return rows[[labels.index(tag[2:]) for tag in tags]]


def _words(label: str) -> Sequence[str]:
    """Spell WORK_OF_ART and workOfArt as ordinary words. The tag O has an empty label."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_]+", " ", label)
    return (spaced.lower().split() or [label]) if label else _PLAIN_WORDS


def _mean_state(encoder: Encoder, words: Sequence[str]) -> Tensor:
    subwords = encoder.subwords
    pieces = subwords.split([_ARTICLE, *words])
    ids = [*pieces[_ARTICLE][:1], *(id for word in words for id in pieces[word])]
    ids = ids[: subwords.capacity]
    read = [(0, subwords.text_start + at) for at in range(1, len(ids))]
    arrays, device = subwords.pad([subwords.window(ids)], read), encoder.words.weight.device
    states: Tensor = encoder({n: torch.from_numpy(a).to(device) for n, a in arrays.items()})[0]
    return states.mean(dim=0)
