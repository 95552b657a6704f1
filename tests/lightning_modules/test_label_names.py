"""A tagger's head that starts from its labels' names."""

import torch

from datamodules import TaggingDataModule
from lightning_modules import SequenceTagger
from lightning_modules.label_names import tag_vectors
from lightning_modules.loading import save_module


def prepared(corpus, **options):
    model = SequenceTagger(read_label_names=True, **options)
    model.prepare(TaggingDataModule(str(corpus)))
    return model


def test_a_labels_tags_start_alike_however_its_name_is_spelled(encoder, corpus):
    model = prepared(corpus, encoder=str(encoder()))
    rows = dict(zip(model.featurizer.tags, model.head.projection.weight, strict=True))
    assert rows["B-Metal"].equal(rows["I-Metal"]) and not rows["B-Metal"].equal(rows["B-Place"])
    assert model.encoder.training
    tags = ["O", "B-ZINC_FOIL", "B-zincFoil", "B-+", "B-" + "tin " * 300]
    vectors = tag_vectors(model.encoder, tags)
    assert vectors[1].equal(vectors[2]) and vectors.isfinite().all()


def test_a_continued_model_keeps_its_head(encoder, corpus, tmp_path):
    first = prepared(corpus, encoder=str(encoder()))
    torch.nn.init.ones_(first.head.projection.weight)
    save_module(first, tmp_path / "model", {})
    assert (prepared(corpus, init_from=str(tmp_path / "model")).head.projection.weight == 1).all()
