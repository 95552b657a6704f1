# Does the recurrence feature help to label propaganda?
# For docs/results.md: --config cpu --trainer.max_epochs 2
base: propaganda_tc
seeds: [42, 1, 2]
split: val
settings: {model.input_form: sentence, rules: [duplicates]}
variants:
  neither:
  repetition rule: {rules: [repetition, duplicates]}
  recurrence: {model.recurrence: true}
