# Do markers and the consistency rule help to label keyphrases? For docs/results.md.
# It validates on a part of train, which is larger and harder than dev.
base: scienceie_kc_best
seeds: [42, 1, 2]
split: val
settings:
  rules: []
  # With dev in its place, the test set is not read.
  data: {val: null, val_fraction: 0.3, test: $SPANWRIGHT_DATA/scienceie/dev}
variants:
  sentence:
    model: {input_form: sentence, frozen_layers: 4, learning_rate: 6.0e-5}
    trainer: {max_epochs: 3, check_val_every_n_epoch: 3}
  sentence, consistent: {like: sentence, rules: [consistency]}
  markers: {trainer.check_val_every_n_epoch: 2}
  markers, consistent: {like: markers, baseline: markers, rules: [consistency]}
