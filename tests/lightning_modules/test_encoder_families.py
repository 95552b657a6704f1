import shutil

import pytest
import torch

import spanwright
from lightning_modules.layers.encoder import Encoder
from lightning_modules.pretrained import load_pretrained
from standoff import formats
from standoff.errors import ConfigError, ModelError
from tests.tiny_encoders import FAMILIES, POSITIONS, save_encoder
from tests.toy_corpus import found, make_documents

VARIANTS = [*((family, "true") for family in FAMILIES), ("bart", "false")]


def build(folder, max_length=512):
    pretrained = load_pretrained(str(folder))
    tokenizer = pretrained.files.load_tokenizer()
    return Encoder(
        pretrained.transformer, tokenizer, max_length=max_length, lowercase=False, use_decoder=True
    )


def reading_all(built, lengths):
    windows = [built.subwords.window(range(20, 20 + length)) for length in lengths]
    places = [(row, at) for row, window in enumerate(windows) for at in range(len(window.ids))]
    return built.subwords.pad(windows, places[::-1])


@pytest.mark.parametrize("layer", [-1, -2, 0, 2])
@pytest.mark.parametrize("family", ["bert", "roberta", "xlm-roberta"])
def test_the_lean_pass_gives_transformers_own_states_and_gradients(tmp_path, family, layer):
    # With this rate, training takes its own path through attention and yet drops nothing.
    rates = {"hidden_dropout_prob": 0, "attention_probs_dropout_prob": 1e-9}
    shape = {"num_hidden_layers": 2, "initializer_range": 0.3}
    built = build(save_encoder(family, tmp_path, **shape, **rates))
    batch = reading_all(built, [9, 1, 4])
    inputs = {name: values for name, values in batch.items() if name != "positions"}
    layers = built.transformer(**inputs, output_hidden_states=True).hidden_states
    theirs = [layers[at].flatten(0, 1)[batch["positions"]] for at in (-1, layer)]
    torch.testing.assert_close(built(batch, layer), theirs)
    weights, embeddings = torch.randn_like(theirs[0]), built.transformer.get_input_embeddings()
    gradients = [
        torch.autograd.grad((states * weights).sum(), embeddings.weight)
        for states in (built.train()(batch)[0], theirs[0])
    ]
    torch.testing.assert_close(*gradients, atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("family", ["bert", "gpt2"])
def test_a_batch_too_large_for_one_pass_gives_the_same_states(encoder, family, monkeypatch):
    built = build(encoder(family)).eval()
    batch = reading_all(built, [9, 1, 4, 7, 2])
    whole = built(batch, 0)
    monkeypatch.setattr("lightning_modules.layers.encoder._SUBWORDS_AT_ONCE", 25)
    torch.testing.assert_close(built(batch, 0), whole)


@pytest.mark.parametrize(("family", "use_decoder"), VARIANTS)
def test_family_trains_saves_reloads_and_predicts(
    cli, fit_arguments, encoder, tmp_path, family, use_decoder
):
    source = shutil.copytree(encoder(family), tmp_path / "encoder")
    cli(
        *fit_arguments,
        "--model.encoder",
        source,
        "--model.use_decoder",
        use_decoder,
        "--model.max_length",
        32,
        "--run_dir",
        "run",
    )
    shutil.rmtree(source)
    cli("test", "--ckpt_path", "run/checkpoints/best.ckpt")

    gold, tested = formats.read("run/splits/test.jsonl"), formats.read("run/test/predictions.jsonl")
    model = spanwright.load("run/model", device="cpu")
    assert model.predict(gold) == tested
    assert any(document.spans for document in tested)
    # BART's decoder sees a word only through attention, which takes longer to learn.
    if (family, use_decoder) != ("bart", "true"):
        assert sum(found(a) == found(b) for a, b in zip(gold, tested, strict=True)) >= 9

    short, long = "we saw iron", " ".join(document.text[:-1] for document in make_documents(30))
    alone, batched = model.predict([short])[0], model.predict([long, short])[1]
    assert found(alone) == found(batched)
    assert [s.score for s in alone.spans] == pytest.approx(
        [s.score for s in batched.spans], abs=1e-4
    )


@pytest.mark.parametrize("input_form", ["pair", "markers"])
@pytest.mark.parametrize(("family", "use_decoder"), VARIANTS)
def test_family_classifies_saves_and_reloads(
    cli, classifier_arguments, encoder, family, use_decoder, input_form
):
    cli(
        *classifier_arguments,
        *("--model.encoder", encoder(family), "--model.use_decoder", use_decoder),
        *("--model.input_form", input_form, "--model.span_layer", 0, "--model.max_length", 32),
        # Its embeddings would drown a random encoder's, which are all that tells the label here.
        *("--model.recurrence", "false"),
        *("--trainer.max_epochs", 2, "--data.batch_size", 12, "--run_dir", "run"),
        *("--trainer.check_val_every_n_epoch", 2),
    )
    cli("test", "--ckpt_path", "run/checkpoints/best.ckpt")
    gold, tested = formats.read("run/splits/test.jsonl"), formats.read("run/test/predictions.jsonl")
    model = spanwright.load("run/model", device="cpu")
    assert model.predict(gold) == tested
    if (family, use_decoder) != ("bart", "true"):
        assert list(map(found, tested)) == list(map(found, gold))
    for batched, alone in zip(tested, model.predict(gold, batch_size=1), strict=True):
        expected = [span.score for span in batched.spans]
        assert [span.score for span in alone.spans] == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("family", FAMILIES)
def test_every_word_gets_subwords_and_none_is_special(encoder, family):
    subwords = build(encoder(family)).subwords
    tokenizer = subwords.tokenizer
    words = [*tokenizer.all_special_tokens, "a<s>b", "\u200b", "\n", "", "\ud83d", "é" * 300]
    pieces = subwords.split(words)
    for word in words:
        assert pieces[word]
        assert not set(pieces[word]) & set(tokenizer.all_special_ids) - {tokenizer.unk_token_id}
    assert len(pieces[tokenizer.unk_token]) > 1


@pytest.mark.parametrize("family", FAMILIES)
def test_a_window_is_what_the_tokenizer_makes_of_running_text(encoder, family):
    subwords = build(encoder(family)).subwords
    pieces = subwords.split(["copper", "wire"])
    window = subwords.window(pieces["copper"] + pieces["wire"])
    expected = subwords.tokenizer(" copper wire", return_token_type_ids=True)
    assert window == (expected["input_ids"], expected["token_type_ids"])
    assert window.ids[subwords.text_start] == pieces["copper"][0]

    pair = subwords.pair(pieces["copper"], pieces["wire"])
    if family == "gpt2":
        assert pair.ids == [*pieces["copper"], subwords.tokenizer.eos_token_id, *pieces["wire"]]
    else:
        expected = subwords.tokenizer(" copper", " wire", return_token_type_ids=True)
        assert pair == (expected["input_ids"], expected["token_type_ids"])


@pytest.mark.parametrize(
    ("family", "limit"),
    [("bert", POSITIONS), ("roberta", POSITIONS - 2), ("gpt2", POSITIONS), ("xlnet", 512)],
)
def test_windows_are_sized_from_the_config(encoder, family, limit):
    built = build(encoder(family))
    assert built.subwords.tokenizer.model_max_length > 10**6
    assert built.subwords.max_length == limit
    full = built.subwords.window([9] * built.subwords.capacity)
    assert built(built.subwords.pad([full], [(0, limit - 1)]))[0].shape == (1, 32)


@pytest.mark.parametrize("family", FAMILIES)
def test_gradient_checkpointing_saves_activations_and_keeps_gradients(encoder, family):
    def backward(checkpointed):
        built = build(encoder(family), max_length=32).train()
        unused = built.unused_parameters()
        if checkpointed:
            built.checkpoint_layers()
        kept = []
        torch.manual_seed(0)
        with torch.autograd.graph.saved_tensors_hooks(lambda t: kept.append(t) or t, lambda t: t):
            states, _ = built(reading_all(built, [20]))
        (states * torch.randn_like(states)).sum().backward()
        gradients = {name: p.grad for name, p in built.transformer.named_parameters()}
        # What DDP requires: exactly the parameters not frozen get a gradient.
        assert {name for name, gradient in gradients.items() if gradient is None} == unused
        return gradients, len(kept)

    (plain, plain_kept), (checkpointed, checkpointed_kept) = backward(False), backward(True)
    torch.testing.assert_close(checkpointed, plain)
    assert checkpointed_kept < plain_kept


def three_layers(family, folder):
    depth = ("num_hidden_layers", "n_layers", "n_layer", "decoder_layers")
    return save_encoder(
        family, folder, **{name: 3 for name in depth if name in FAMILIES[family][1]}
    )


@pytest.mark.parametrize("family", sorted(set(FAMILIES) - {"albert"}))
def test_freezing_takes_the_embeddings_and_a_layer_at_a_time(tmp_path, family):
    folder, trained = three_layers(family, tmp_path), []
    for layers in (1, 2):
        built = build(folder, max_length=32).train()
        built.freeze(layers)
        built(reading_all(built, [9]))[0].square().sum().backward()
        trained.append({name for name, p in built.named_parameters() if p.grad is not None})
        assert built.words.weight.grad is None
        assert built.training
    assert set() < trained[1] < trained[0]


@pytest.mark.parametrize(
    ("family", "layers", "message"), [("bert", 3, "has 3 layers"), ("albert", 1, "share")]
)
def test_freezing_the_whole_encoder_is_refused(tmp_path, family, layers, message):
    with pytest.raises(ConfigError, match=message):
        build(three_layers(family, tmp_path)).freeze(layers)


@pytest.mark.parametrize("family", FAMILIES)
def test_grouping_by_layer_leaves_no_parameter_out(tmp_path, family):
    built = build(three_layers(family, tmp_path), max_length=32)
    groups = built.by_layer(list(built.parameters()))
    assert sorted(id(p) for group in groups for p in group) == sorted(map(id, built.parameters()))
    assert built.words.weight in set(groups[0])
    # ALBERT's layers are one set of weights.
    assert len(groups) >= (2 if family == "albert" else 4)


def test_funnel_base_is_refused(tmp_path):
    save_encoder("funnel", tmp_path, architectures=["FunnelBaseModel"])
    with pytest.raises(ModelError, match="without '-base'"):
        load_pretrained(str(tmp_path))


@pytest.mark.parametrize("family", ["bert", "roberta", "xlm-roberta", "gpt2"])
def test_an_encoder_with_no_tokenizer_is_refused(encoder, tmp_path, family):
    for name in ("config.json", "model.safetensors"):
        shutil.copy(encoder(family) / name, tmp_path)
    with pytest.raises(ModelError, match="tokenizer"):
        load_pretrained(str(tmp_path))
