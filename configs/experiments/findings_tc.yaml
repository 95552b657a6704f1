# Do fused features and each rule help to label propaganda? For docs/results.md: --config cpu
# The published figures are of Table 5, whose classifiers start from an SI encoder.
base: propaganda_tc
seeds: [42, 1, 2]
variants:
  no features: {model.length: none, model.span_pooling: none, rules: []}
  fusion: {rules: []}
  repetition: {baseline: fusion, rules: [repetition]}
  gazetteer: {baseline: fusion, rules: [gazetteer: {bonus: 0.5}]}
  duplicates: {baseline: fusion, rules: [duplicates]}
  nesting: {baseline: fusion, rules: [nesting: {approach: 1}]}
  all rules: {baseline: fusion}
published: {no features: 62.08, fusion: 62.27, duplicates: 63.50, all rules: 67.07}
