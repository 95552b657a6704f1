"""From word states to tags: a dense layer, alone or under a CRF, perhaps over a BiLSTM."""

from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Literal

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from datamodules.tagging_features import TaggedWords
from lightning_modules.layers.chain import Chain
from lightning_modules.layers.crf import ConstrainedCRF
from lightning_modules.layers.dropout import Dropout
from lightning_modules.layers.marginals import SpanMarginals
from lightning_modules.layers.span_probability import (
    continuations,
    independent_neighbourhood,
    span_factors,
)
from standoff.tags import Scheme, decode_tags

HeadName = Literal["dense", "crf", "bilstm_crf"]


class TaggingHead(nn.Module):
    """Every method takes a boolean word mask, ``(sentences, words)``."""

    continues: Tensor

    def __init__(
        self,
        name: HeadName,
        hidden_size: int,
        tags: Sequence[str],
        scheme: Scheme,
        *,
        dropout: float,
        lstm_size: int,
    ) -> None:
        super().__init__()
        self.dropout = Dropout(dropout)
        self.lstm = None
        if name == "bilstm_crf":
            self.lstm = nn.LSTM(hidden_size, lstm_size, batch_first=True, bidirectional=True)
            hidden_size = 2 * lstm_size
        self.projection = nn.Linear(hidden_size, len(tags))
        self.crf = None if name == "dense" else ConstrainedCRF(tags, scheme)
        self.register_buffer("continues", continuations(tags), persistent=False)
        own = [[chunk.label for chunk in decode_tags([tag])] for tag in tags]
        labels = sorted({label for each in own for label in each})
        self._tag_labels = np.array([[label in each for label in labels] for each in own], float)

    def forward(self, states: Tensor, mask: Tensor) -> Tensor:
        """Map ``(sentences, words, hidden)`` states to fp32 ``(sentences, words, tags)`` scores."""
        # In half precision a CRF rounds small losses to zero.
        with torch.autocast(states.device.type, enabled=False):
            states = self.dropout(states.float())
            if self.lstm is not None:
                # Packed, or the backward direction would start in the padding.
                lengths = mask.sum(dim=1).cpu()
                packed = pack_padded_sequence(states, lengths, True, enforce_sorted=False)
                with _full_precision() if states.is_cuda and not self.training else nullcontext():
                    states, _ = pad_packed_sequence(self.lstm(packed)[0], batch_first=True)
            emissions: Tensor = self.projection(states)
        return emissions

    def loss(self, emissions: Tensor, tags: Tensor, mask: Tensor) -> Tensor:
        """Return each sentence's negative log-likelihood, ``(sentences,)``."""
        if self.crf is None:
            return -self.path_terms(emissions.log_softmax(dim=-1), tags, mask).sum(dim=1)
        likelihood: Tensor = self.crf(emissions, tags, mask, reduction="none")
        return -likelihood

    def best_paths(self, emissions: Tensor, mask: Tensor) -> Tensor:
        """Return the likeliest tags, ``(sentences, words)``, padded with any tag."""
        if self.crf is None:
            return emissions.argmax(dim=-1)
        return self.crf.best_paths(emissions, mask)

    def path_terms(self, emissions: Tensor, paths: Tensor, mask: Tensor) -> Tensor:
        """Split each path's unnormalised log-probability by word, ``(sentences, words)``."""
        if self.crf is None:
            return emissions.gather(2, paths.unsqueeze(2)).squeeze(2) * mask
        return self.crf.path_terms(emissions, paths, mask)

    def decode(self, emissions: Tensor, mask: Tensor) -> list[TaggedWords]:
        paths = self.best_paths(emissions, mask)
        if self.crf is None:
            around = independent_neighbourhood(emissions.softmax(dim=-1), paths, mask)
        else:
            around = self.crf.neighbourhood(emissions, paths, mask)
        factors = span_factors(paths, around, self.continues).transpose(1, 2)
        rows = zip(paths.tolist(), factors.tolist(), mask.sum(dim=1).tolist(), strict=True)
        return [
            TaggedWords(*(row[:length] for row in (tags, *rest))) for tags, rest, length in rows
        ]

    def marginals(self, emissions: Tensor, mask: Tensor) -> SpanMarginals:
        """Its labels are in sorted order."""
        if self.crf is None:
            own = (emissions.softmax(dim=-1) * mask.unsqueeze(2)).transpose(0, 1).numpy(force=True)
            chain = Chain(own, np.ones(self.continues.shape), own)
        else:
            chain = self.crf.chain(emissions, mask)
        return SpanMarginals(chain, self.continues.numpy(force=True), self._tag_labels)


def _full_precision() -> AbstractContextManager[None]:
    """On recent cards cuDNN's LSTM rounds to TF32, whatever autocast says."""
    return torch.backends.cudnn.flags(enabled=torch.backends.cudnn.enabled, allow_tf32=False)
