# The _best config of each benchmark on all of train, for docs/results.md. The thresholds are
# those that validation chose while the settings were screened.
base: chunking_best
seeds: [42, 1, 2]
settings: {data.val_fraction: 0}
variants:
  chunking:
  SI: {base: propaganda_si_best, threshold: 0.35}
  TC: {base: propaganda_tc_best}
  # Dev decides nothing here: the threshold is given, and only the last epoch is validated.
  KI:
    base: scienceie_ki_best
    threshold: 0.45
    data.val: $SPANWRIGHT_DATA/scienceie/dev
    trainer.check_val_every_n_epoch: 4
  KI on dev: {like: KI, split: val}
  KC: {base: scienceie_kc_best, trainer.check_val_every_n_epoch: 3}
