# Do the length feature and each rule help to label keyphrases? For docs/results.md: --config cpu
base: scienceie_kc
seeds: [42, 1, 2]
variants:
  no features: {model.length: none, rules: []}
  length: {rules: []}
  gazetteer: {baseline: length, rules: [gazetteer: {bonus: 0.4}]}
  duplicates: {baseline: length, rules: [duplicates: {drop: true}]}
  nesting: {baseline: length, rules: [nesting: {approach: 2, t: tune}]}
  all rules: {baseline: length}
published: {no features: 77.18, length: 77.38}
