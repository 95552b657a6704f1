# Which changes help MiniLM on validation data? For docs/results.md.
# Validating only at the end keeps the last weights.
base: propaganda_tc_best
seeds: [42, 1, 2]
split: val
settings:
  data.test: null
  model:
    encoder: sentence-transformers/all-MiniLM-L6-v2
    context: 0
    frozen_layers: 0
    learning_rate: 1.5e-4
    head_learning_rate: 1.0e-3
variants:
  TC:
    data.val_fraction: 0.4
    trainer: {max_epochs: 3, check_val_every_n_epoch: 3}
  TC no recurrence: {like: TC, model.recurrence: false}
  TC markers: {like: TC, model.input_form: markers}
  TC consistent: {like: TC, rules: [consistency, duplicates, nesting: {approach: 1}]}
  TC layer decay: {like: TC, model.layer_decay: 0.8, model.learning_rate: 2.6e-4}
  KI: {base: scienceie_ki_best, model.learning_rate: 2.0e-4, trainer.check_val_every_n_epoch: 4}
  KI context: {like: KI, model.context: 32}
  KI layer decay: {like: KI, model.layer_decay: 0.8, model.learning_rate: 3.5e-4}
  KI lower rate: {like: KI, model.learning_rate: 1.2e-4}
  nested: {base: scienceie_nested, model.learning_rate: 2.0e-4, trainer.check_val_every_n_epoch: 3}
  nested consistent: {like: nested, rules: [consistency]}
  nested layer decay: {like: nested, model.layer_decay: 0.8, model.learning_rate: 3.5e-4}
  KC:
    base: scienceie_kc_best
    rules: []
    model.input_form: sentence
    trainer.check_val_every_n_epoch: 2
  KC recurrence: {like: KC, model.recurrence: true}
