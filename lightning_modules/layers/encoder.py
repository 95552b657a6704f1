"""A transformer of any family, behind one interface."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from torch.utils.checkpoint import checkpoint

from datamodules.features import Batch
from datamodules.subwords import Subwords
from lightning_modules.layers.bert import is_bert_like, read_bert, select
from lightning_modules.layers.dropout import speed_up_dropout
from standoff.errors import ConfigError

_INPUTS = ("input_ids", "attention_mask", "token_type_ids")
# Bounds the memory of one pass when a sentence needs hundreds of windows.
_SUBWORDS_AT_ONCE = 8192
_SMALLEST_WINDOW = 8

Runtime = Callable[[Batch, Tensor], tuple[Tensor, Tensor]]
"""What stands in for `Encoder.read` in an exported model, whose layer is fixed."""


class Encoder(nn.Module):
    """Subword windows in, the states of chosen subwords out.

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
        speed_up_dropout(self.transformer)
        self._decodes = config.is_encoder_decoder and use_decoder
        self._bert_like = is_bert_like(config)
        self._recompute = False
        self._runtime: Runtime | None = None
        # With no CLS in front (XLNet, GPT-2) or under a decoder, the last state sums up the text.
        self.summary_is_last: bool = self._decodes or self.subwords.text_start == 0

    @property
    def words(self) -> nn.Embedding:
        table: nn.Embedding = self.transformer.get_input_embeddings()
        return table

    @property
    def is_exported(self) -> bool:
        return self._runtime is not None

    @property
    def is_thread_safe(self) -> bool:
        """Not all of transformers' models are: Funnel keeps a batch's shape in its attributes."""
        return self._bert_like or self.is_exported

    def forward(self, batch: Batch, layer: int = -1) -> tuple[Tensor, Tensor]:
        """Return the last states and those of `layer`, each ``(positions, hidden)``.

        Args:
            batch: From `Subwords.pad`.
            layer: 0 is the embeddings, -1 the last.
        """
        inputs = {name: batch[name] for name in _INPUTS if name in batch}
        read = self._runtime or partial(self.read, layer=layer)
        windows, width = batch["input_ids"].shape
        positions, step = batch["positions"], max(1, _SUBWORDS_AT_ONCE // width)
        if windows <= step:
            return read(inputs, positions)
        parts, places = [], []
        for start in range(0, windows, step):
            (inside,) = torch.where(positions // (step * width) == start // step)
            part = {name: values[start : start + step] for name, values in inputs.items()}
            parts.append(read(part, positions[inside] - start * width))
            places.append(inside)
        order = torch.cat(places).argsort()
        last, chosen = (torch.cat(side).index_select(0, order) for side in zip(*parts, strict=True))
        return last, chosen

    def read(self, inputs: Batch, positions: Tensor, layer: int) -> tuple[Tensor, Tensor]:
        """Run the transformer once, on ``(windows, subwords)`` inputs. Otherwise as `forward`."""
        if self._bert_like:
            return read_bert(self.transformer, inputs, positions, layer, self._recompute)
        output = self.transformer(**inputs, output_hidden_states=layer != -1)
        last = select(output.last_hidden_state, positions)
        return last, last if layer == -1 else select(self._all_states(output)[layer], positions)

    def hand_over(self, runtime: Runtime) -> None:
        """Drop the transformer, and let `runtime` do its work."""
        self._runtime = runtime
        self.transformer = nn.Identity()

    @torch.no_grad()
    def check_layer(self, layer: int) -> None:
        """Refuse a layer that is not there, or that Funnel has pooled to fewer positions."""
        if layer == -1:
            return
        output = self._probe_layers()
        shapes = [states.shape for states in self._all_states(output)]
        usable = [at for at, shape in enumerate(shapes) if shape == output.last_hidden_state.shape]
        if (layer if layer >= 0 else layer + len(shapes)) not in usable:
            raise ConfigError(
                f"--model.span_layer is {layer}, but this encoder has a state for each subword "
                f"only in layers {', '.join(map(str, usable))}."
            )

    def add_markers(self) -> tuple[int, int]:
        """Add two ids that the tokenizer does not know, so that no text can produce them."""
        size = self.words.num_embeddings
        self.transformer.resize_token_embeddings(size + 2, mean_resizing=False)
        return size, size + 1

    def _all_states(self, output: Any) -> Sequence[Tensor]:
        states: Sequence[Tensor] = output[
            "decoder_hidden_states" if self._decodes else "hidden_states"
        ]
        return states

    def _probe(self) -> Batch:
        return self.subwords.pad([self.subwords.window([0] * 4)], [(0, 0)])

    def _probe_layers(self) -> Any:
        device = self.words.weight.device
        inputs = {name: t.to(device) for name, t in self._probe().items() if name in _INPUTS}
        return self.transformer(**inputs, output_hidden_states=True)

    def unused_parameters(self) -> set[str]:
        """Name the transformer's parameters that the states do not depend on, such as a pooler."""
        with self._tracing():
            used = _parameters_behind(self(self._probe())[0])
        return {name for name, p in self.transformer.named_parameters() if p not in used}

    def freeze(self, layers: int) -> None:
        """Stop training all that the output of the lowest `layers` layers depends on."""
        with self._tracing():
            states = self._all_states(self._probe_layers())
        if layers >= len(states) - 1:
            raise ConfigError(
                f"--model.frozen_layers is {layers}, but this encoder has {len(states) - 1} "
                "layers, and the last must train."
            )
        frozen = _parameters_behind(states[layers])
        if _parameters_behind(states[-1]) <= frozen:
            raise ConfigError(
                "This encoder's layers share their weights, so --model.frozen_layers must be 0."
            )
        for parameter in frozen:
            parameter.requires_grad_(False)

    def by_layer(self, parameters: Sequence[nn.Parameter]) -> list[list[nn.Parameter]]:
        """Group parameters from the embeddings up, each with the lowest layer that uses it."""
        with self._tracing():
            states = self._all_states(self._probe_layers())
        # The last layer takes whatever is left, such as a norm after it.
        behind = [*(_parameters_behind(own) for own in states[:-1]), set[Tensor](parameters)]
        groups: list[list[nn.Parameter]] = [[] for _ in behind]
        for parameter in parameters:
            groups[next(at for at, own in enumerate(behind) if parameter in own)].append(parameter)
        return [group for group in groups if group]

    @contextmanager
    def _tracing(self) -> Iterator[None]:
        """Record a graph, with no layer dropped at random."""
        was_training = self.training
        self.eval()
        with torch.enable_grad():
            yield
        self.train(was_training)

    def checkpoint_layers(self) -> None:
        """Recompute each layer in the backward pass instead of keeping its activations."""
        if self._bert_like:
            self._recompute = True
            return
        # transformers' own switch refuses XLNet, XLM and Funnel.
        for layer in _layers(self.transformer):
            layer.forward = partial(_recomputed, layer.forward)


def _parameters_behind(states: Tensor) -> set[Tensor]:
    """Walking the graph finds them without the time and memory of a backward pass."""
    seen, pending = set(), [states.grad_fn]
    while pending:
        node = pending.pop()
        if node is not None and node not in seen:
            seen.add(node)
            pending.extend(earlier for earlier, _ in node.next_functions)
    return {node.variable for node in seen if hasattr(node, "variable")}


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
