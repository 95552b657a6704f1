"""A transformer of any family, behind one interface."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from torch.utils.checkpoint import checkpoint

from datamodules.features import Batch
from datamodules.subwords import Subwords
from standoff.errors import ConfigError

_INPUTS = ("input_ids", "attention_mask", "token_type_ids")
# Bounds the memory of attention when one sentence needs hundreds of windows.
_WINDOWS_AT_ONCE = 64
_SMALLEST_WINDOW = 8


class Encoder(nn.Module):
    """Subword windows in, one state per subword out.

    Args:
        transformer: A transformers model with no task head.
        tokenizer: Its tokenizer.
        max_length: The most subwords in a window; lowered to the transformer's own limit.
        lowercase: Whether words are lower-cased before they are tokenised.
        use_decoder: For BART, whether to take the decoder's last states or the encoder's.
    """

    def __init__(
        self,
        transformer: Any,
        tokenizer: Any,
        *,
        max_length: int,
        lowercase: bool,
        use_decoder: bool,
    ) -> None:
        super().__init__()
        if max_length < _SMALLEST_WINDOW:
            raise ConfigError(
                f"--model.max_length is {max_length}; give {_SMALLEST_WINDOW} or more."
            )
        config = transformer.config
        config.use_cache = False
        self.hidden_size: int = config.hidden_size
        self.subwords = Subwords(
            tokenizer,
            max_length=min(max_length, _position_limit(transformer) or max_length),
            lowercase=lowercase,
            # Funnel pools neighbouring positions, padding included.
            fixed_length=config.model_type == "funnel",
            # XLM would look token types up among its words, which pretraining never did.
            token_types=config.model_type in ("funnel", "xlnet")
            or getattr(config, "type_vocab_size", 0) > 1,
        )
        only_encoder = config.is_encoder_decoder and not use_decoder
        self.transformer = transformer.get_encoder() if only_encoder else transformer

    def forward(self, batch: Batch) -> Tensor:
        """Return the last states, ``(windows, subwords, hidden)``."""
        inputs = {name: batch[name].split(_WINDOWS_AT_ONCE) for name in _INPUTS if name in batch}
        return torch.cat(
            [
                self.transformer(**dict(zip(inputs, part, strict=True))).last_hidden_state
                for part in zip(*inputs.values(), strict=True)
            ]
        )

    def unused_parameters(self) -> set[str]:
        """Name the transformer's parameters that the states do not depend on, such as a pooler."""
        was_training = self.training
        self.eval()
        with torch.enable_grad():
            states = self(self.subwords.pad([self.subwords.window([0] * 4)]))
        self.train(was_training)
        # Walking the graph finds them without the time and memory of a backward pass.
        seen, pending = set(), [states.grad_fn]
        while pending:
            node = pending.pop()
            if node is not None and node not in seen:
                seen.add(node)
                pending.extend(earlier for earlier, _ in node.next_functions)
        used = {id(node.variable) for node in seen if hasattr(node, "variable")}
        return {name for name, p in self.transformer.named_parameters() if id(p) not in used}

    def checkpoint_layers(self) -> None:
        """Recompute each layer in the backward pass instead of keeping its activations."""
        # transformers' own switch refuses XLNet, XLM and Funnel.
        for layer in _layers(self.transformer):
            layer.forward = partial(_recomputed, layer.forward)


def _recomputed(forward: Any, *inputs: Any, **options: Any) -> Any:
    # XLM's attention would append to its cache a second time.
    options.pop("cache", None)
    return checkpoint(forward, *inputs, use_reentrant=False, **options)


def _position_limit(transformer: Any) -> int | None:
    """How many positions the transformer has. Tokenizers often misstate it, or state none."""
    positions: int = getattr(transformer.config, "max_position_embeddings", None) or -1
    if positions < 0:
        return None
    # RoBERTa and its kin count positions from after the padding id.
    table = getattr(getattr(transformer, "embeddings", None), "position_embeddings", None)
    padding: int | None = getattr(table, "padding_idx", None)
    return positions if padding is None else positions - padding - 1


def _layers(module: nn.Module) -> Iterator[nn.Module]:
    """Yield the outermost members of the module's lists."""
    for child in module.children():
        if isinstance(module, nn.ModuleList) and not isinstance(child, nn.ModuleList):
            yield child
        else:
            yield from _layers(child)
