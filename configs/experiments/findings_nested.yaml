# One model for nested, typed keyphrases. For docs/results.md: --config cpu
base: scienceie_nested
seeds: [42, 1, 2]
variants:
  finder:
  three seeds: {ensemble: true}
  finder on dev: {split: val}
