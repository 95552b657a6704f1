# Your own flat spans: spanwright fit --config tagger --data.train my.conll
name: tagger
patience: 3
model:
  class_path: SequenceTagger
  encoder: FacebookAI/roberta-base
  head: crf
  scheme: BIO
  decoding: marginals
  context: 48
  mark_case: true
  learning_rate: 5.0e-5
  head_learning_rate: 3.0e-3
  warmup: 0.1
data:
  class_path: TaggingDataModule
  batch_size: 16
trainer:
  max_epochs: 10
# What `fit` chooses from the corpus, unless you give it.
adapt:
  multilingual: {encoder: FacebookAI/xlm-roberta-base}
  least_steps: 300
  few_examples: {read_label_names: true, dropout: 0.3, head_learning_rate: 7.0e-4}
  least_val_spans: 150
