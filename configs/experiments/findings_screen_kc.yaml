# Do markers and the consistency rule help to label keyphrases? For docs/results.md.
# Dev is small and easy, so a part of train is scored as well.
base: scienceie_kc_best
seeds: [42, 1, 2]
settings:
  rules: []
  # Dev takes the test set's place.
  data: {val: null, val_fraction: 0.3, test: $SPANWRIGHT_DATA/scienceie/dev}
grid:
  scored on: {train: {split: val}, dev: {split: test}}
variants:
  sentence:
    model: {input_form: sentence, frozen_layers: 4, learning_rate: 6.0e-5}
    trainer: {max_epochs: 3, check_val_every_n_epoch: 3}
  sentence, consistent: {like: sentence, rules: [consistency]}
  markers: {trainer.check_val_every_n_epoch: 2}
  markers, consistent: {like: markers, baseline: markers, rules: [consistency]}
