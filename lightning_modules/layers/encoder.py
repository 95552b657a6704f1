"""A transformer of any family, behind one interface."""

from collections.abc import Iterator, Sequence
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
        self.transformer = (
            getattr(transformer, "encoder", transformer) if only_encoder else transformer
        )
        self._decodes = config.is_encoder_decoder and use_decoder
        # With no CLS in front (XLNet, GPT-2) or under a decoder, the last state sums up the text.
        self.summary_is_last: bool = self._decodes or self.subwords.text_start == 0

    def forward(self, batch: Batch) -> Tensor:
        """Return the last states, ``(windows, subwords, hidden)``."""
        return torch.cat([output.last_hidden_state for output in self._run(batch)])

    def states(self, batch: Batch, layer: int) -> tuple[Tensor, Tensor]:
        """Return the last states and those of `layer`, each ``(windows, subwords, hidden)``."""
        if layer == -1:
            last = self(batch)
            return last, last
        parts = [
            (output.last_hidden_state, self._all_states(output)[layer])
            for output in self._run(batch, output_hidden_states=True)
        ]
        return torch.cat([last for last, _ in parts]), torch.cat([chosen for _, chosen in parts])

    @torch.no_grad()
    def check_layer(self, layer: int) -> None:
        """Refuse a layer that is not there, or that Funnel has pooled to fewer positions."""
        if layer == -1:
            return
        (output,) = self._run(self._probe(), output_hidden_states=True)
        shapes = [states.shape for states in self._all_states(output)]
        usable = [at for at, shape in enumerate(shapes) if shape == output.last_hidden_state.shape]
        if (layer if layer >= 0 else layer + len(shapes)) not in usable:
            raise ConfigError(
                f"--model.span_layer is {layer}, but this encoder has a state for each subword "
                f"only in layers {', '.join(map(str, usable))}."
            )

    def add_markers(self) -> tuple[int, int]:
        """Add two ids that the tokenizer does not know, so that no text can produce them."""
        size: int = self.transformer.get_input_embeddings().num_embeddings
        self.transformer.resize_token_embeddings(size + 2, mean_resizing=False)
        return size, size + 1

    def _run(self, batch: Batch, **options: bool) -> Iterator[Any]:
        for start in range(0, len(batch["input_ids"]), _WINDOWS_AT_ONCE):
            part = slice(start, start + _WINDOWS_AT_ONCE)
            yield self.transformer(**{n: batch[n][part] for n in _INPUTS if n in batch}, **options)

    def _all_states(self, output: Any) -> Sequence[Tensor]:
        states: Sequence[Tensor] = output[
            "decoder_hidden_states" if self._decodes else "hidden_states"
        ]
        return states

    def _probe(self) -> Batch:
        return self.subwords.pad([self.subwords.window([0] * 4)])

    def unused_parameters(self) -> set[str]:
        """Name the transformer's parameters that the states do not depend on, such as a pooler."""
        was_training = self.training
        self.eval()
        with torch.enable_grad():
            states = self(self._probe())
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
