# Is one pass for a sentence's spans as good as one for each? For docs/results.md: --config cpu
base: scienceie_kc
seeds: [42, 1, 2]
split: val
settings: {model.span_pooling: mean, rules: []}
variants:
  pair:
  sentence: {model.input_form: sentence}
