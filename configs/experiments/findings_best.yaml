# The base-size config of each benchmark, for docs/results.md.
base: chunking_best
seeds: [42]
variants:
  chunking:
  # Validating only at the end keeps the last weights.
  SI: {base: propaganda_si_best, trainer.check_val_every_n_epoch: 2}
  TC: {base: propaganda_tc_best, data.val_fraction: 0.01, trainer.check_val_every_n_epoch: 4}
  KI: {base: scienceie_ki_best}
  KC: {base: scienceie_kc_best}
