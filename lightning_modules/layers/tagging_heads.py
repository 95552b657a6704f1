"""From word states to tags: a dense layer, alone or under a CRF, perhaps over a BiLSTM."""

from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from datamodules.encoding.tagging import HeadName
from lightning_modules.layers.crf import ConstrainedCRF, scheme_penalties
from lightning_modules.layers.dropout import Dropout
from lightning_modules.layers.encoder import Tensors
from lightning_modules.layers.partial_paths import partial_loss
from standoff.tags import Scheme


class TaggingHead(nn.Module):
    """Scores each word's tags. A word mask is boolean, ``(sentences, words)``."""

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
        self._penalties = () if self.crf else scheme_penalties(tags, scheme)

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
            gold = emissions.log_softmax(dim=-1).gather(2, tags.unsqueeze(2)).squeeze(2)
            return -(gold * mask).sum(dim=1)
        likelihood: Tensor = self.crf(emissions, tags, mask, reduction="none")
        return -likelihood

    def partial_loss(self, emissions: Tensor, batch: Tensors) -> Tensor:
        """As `loss`, for all the paths that the scheme and a batch's annotations allow."""
        if self.crf is None:
            moves = tuple(penalty.to(emissions.device) for penalty in self._penalties)
            return partial_loss(emissions, batch, moves, is_crf=False)
        return partial_loss(emissions, batch, self.crf.moves(), is_crf=True)


def _full_precision() -> AbstractContextManager[None]:
    """On recent cards cuDNN's LSTM rounds to TF32, whatever autocast says."""
    return torch.backends.cudnn.flags(enabled=torch.backends.cudnn.enabled, allow_tf32=False)
