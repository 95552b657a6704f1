# Do a CRF, the border rule and an ensemble help to find propaganda? For docs/results.md: --config cpu
base: propaganda_si
seeds: [42, 1, 2]
steps:
  dense: {model.head: dense, rules: []}
  CRF: {model.head: crf}
  CRF and borders: {rules: [borders]}
  union of seeds: {ensemble: true}
published: {dense: 46.91, CRF: 48.54, CRF and borders: 48.87}
