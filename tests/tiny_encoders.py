"""Tiny encoders of every family, with random weights and that family's own tokenizer class."""

import json
import string

import torch
import transformers as hf
from tokenizers.pre_tokenizers import ByteLevel

from tests.toy_corpus import WORDS

LETTERS = string.ascii_letters + string.digits + string.punctuation
POSITIONS = 40

_BERT = {
    "hidden_size": 32,
    "num_hidden_layers": 1,
    "num_attention_heads": 2,
    "intermediate_size": 32,
    "max_position_embeddings": POSITIONS,
}


def _numbered(tokens):
    return {token: index for index, token in enumerate(dict.fromkeys(tokens))}


def _wordpiece(tokenizer_class, special=("[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]")):
    pieces = [*special, *WORDS, *LETTERS, *(f"##{letter}" for letter in LETTERS)]
    return tokenizer_class(vocab=_numbered(pieces))


def _byte_level(tokenizer_class, special=("<s>", "<pad>", "</s>", "<unk>", "<mask>")):
    merges = dict.fromkeys(("Ġ" + word[:at], word[at]) for word in WORDS for at in range(len(word)))
    pieces = [*special, *sorted(ByteLevel.alphabet()), *map("".join, merges)]
    return tokenizer_class(vocab=_numbered(pieces), merges=list(merges))


def _unigram(tokenizer_class, special):
    pieces = ["▁", *(f"▁{word}" for word in WORDS), *LETTERS]
    return tokenizer_class(vocab=[(s, 0.0) for s in special] + [(p, -5.0) for p in pieces])


def _moses(folder):
    merges = dict.fromkeys(
        (word[:at], word[at] + "</w>" * (at == len(word) - 1))
        for word in WORDS
        for at in range(1, len(word))
    )
    special = ["<s>", "</s>", "<pad>", "<unk>", *(f"<special{n}>" for n in range(10))]
    pieces = [*special, *LETTERS, *(f"{c}</w>" for c in LETTERS), *map("".join, merges)]
    (folder / "vocab.json").write_text(json.dumps(_numbered(pieces)))
    (folder / "merges.txt").write_text("".join(f"{a} {b}\n" for a, b in merges))
    return hf.XLMTokenizer(str(folder / "vocab.json"), str(folder / "merges.txt"))


FAMILIES = {
    "bert": (lambda _: _wordpiece(hf.BertTokenizer), _BERT),
    "distilbert": (
        lambda _: _wordpiece(hf.DistilBertTokenizer),
        {
            "dim": 32,
            "n_layers": 1,
            "n_heads": 2,
            "hidden_dim": 32,
            "max_position_embeddings": POSITIONS,
        },
    ),
    "albert": (
        lambda _: _unigram(hf.AlbertTokenizer, ["<pad>", "<unk>", "[CLS]", "[SEP]", "[MASK]"]),
        {**_BERT, "embedding_size": 16},
    ),
    "roberta": (lambda _: _byte_level(hf.RobertaTokenizer), {**_BERT, "type_vocab_size": 1}),
    "xlnet": (
        lambda _: _unigram(
            hf.XLNetTokenizer,
            ["<unk>", "<s>", "</s>", "<cls>", "<sep>", "<pad>", "<mask>", "<eod>", "<eop>"],
        ),
        {"d_model": 32, "n_layer": 1, "n_head": 2, "d_inner": 32},
    ),
    "xlm": (
        _moses,
        {"emb_dim": 32, "n_layers": 1, "n_heads": 2, "max_position_embeddings": POSITIONS},
    ),
    "xlm-roberta": (
        lambda _: _unigram(hf.XLMRobertaTokenizer, ["<s>", "<pad>", "</s>", "<unk>", "<mask>"]),
        {**_BERT, "type_vocab_size": 1},
    ),
    "funnel": (
        lambda _: _wordpiece(
            hf.FunnelTokenizer, ["<pad>", "<unk>", "<cls>", "<sep>", "<mask>", "<s>", "</s>"]
        ),
        {
            "block_sizes": [1, 1, 1],
            "num_decoder_layers": 1,
            "d_model": 32,
            "n_head": 2,
            "d_head": 16,
            "d_inner": 32,
            "architectures": ["FunnelModel"],
        },
    ),
    "bart": (
        lambda _: _byte_level(hf.RobertaTokenizer),
        {
            "d_model": 32,
            "max_position_embeddings": POSITIONS,
            **{
                f"{side}_{name}": size
                for side in ("encoder", "decoder")
                for name, size in {"layers": 1, "attention_heads": 2, "ffn_dim": 32}.items()
            },
        },
    ),
    "gpt2": (
        lambda _: _byte_level(hf.GPT2Tokenizer, ["<|endoftext|>"]),
        {
            "n_embd": 32,
            "n_layer": 1,
            "n_head": 2,
            "n_positions": POSITIONS,
            "bos_token_id": 0,
            "eos_token_id": 0,
        },
    ),
    "modernbert": (
        lambda _: _byte_level(hf.RobertaTokenizer),
        {
            **_BERT,
            "pad_token_id": 1,
            "bos_token_id": 0,
            "cls_token_id": 0,
            "eos_token_id": 2,
            "sep_token_id": 2,
        },
    ),
}


def save_encoder(family, folder, **changes):
    make_tokenizer, shape = FAMILIES[family]
    folder.mkdir(parents=True, exist_ok=True)
    tokenizer = make_tokenizer(folder)
    config = hf.AutoConfig.for_model(family, vocab_size=len(tokenizer), **{**shape, **changes})
    torch.manual_seed(0)
    hf.AutoModel.from_config(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder
