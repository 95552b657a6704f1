# Do a CRF and the tag scheme matter for keyphrases? For docs/results.md: --config cpu
base: scienceie_ki
seeds: [42, 1, 2]
variants:
  dense: {model.head: dense}
  CRF:
  CRF with IO: {model.scheme: IO, baseline: CRF}
  CRF with BIOES: {model.scheme: BIOES, baseline: CRF}
  dense on dev: {like: dense, split: val, gold: flattened}
  CRF on dev: {split: val, gold: flattened}
published: {dense on dev: 57.85, CRF on dev: 58.59}
