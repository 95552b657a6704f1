# Which changes help roberta-base on validation data? For docs/results.md. It needs a GPU.
# Validating only at the end keeps the last weights.
base: propaganda_si_best
seeds: [42, 1, 2]
split: val
settings: {data.test: null, model.context: 0}
variants:
  SI: {data.val_fraction: 0.4, trainer.check_val_every_n_epoch: 3}
  SI context: {like: SI, model.context: 48}
  SI frozen:
    like: SI
    model: {frozen_layers: 4, learning_rate: 5.0e-5}
    trainer: {max_epochs: 2, check_val_every_n_epoch: 2}
  TC: {base: propaganda_tc_best, data.val_fraction: 0.4, trainer.check_val_every_n_epoch: 4}
  TC context: {like: TC, model.context: 48}
  TC no nesting: {like: TC context, baseline: TC context, rules: [duplicates]}
  TC frozen: {like: TC, model.frozen_layers: 4}
  TC layer decay: {like: TC, model.layer_decay: 0.85, model.learning_rate: 1.0e-4}
  TC from SI: {like: TC, start_from: SI}
  KI: {base: scienceie_ki_best, model.frozen_layers: 0, trainer.check_val_every_n_epoch: 4}
  KI context: {like: KI, model.context: 48}
  KI frozen: {like: KI, model.frozen_layers: 4}
  KI 8 epochs: {like: KI, trainer: {max_epochs: 8, check_val_every_n_epoch: 8}}
  KC:
    base: scienceie_kc_best
    rules: [gazetteer: {bonus: 0.4}, duplicates: {drop: true}, nesting: {t: tune}]
    model: {input_form: sentence, frozen_layers: 4, learning_rate: 6.0e-5}
    trainer: {max_epochs: 3, check_val_every_n_epoch: 3}
  KC context: {like: KC, model.context: 48}
