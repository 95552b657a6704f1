# A small tagger on the shipped, model-labelled sample of science sentences.
name: quickstart
checkpoint_every: 0
model:
  class_path: SequenceTagger
  encoder: sentence-transformers/all-MiniLM-L6-v2
  head: crf
  scheme: BIO
  learning_rate: 2.0e-4
  head_learning_rate: 3.0e-3
  warmup: 0.1
data:
  class_path: TaggingDataModule
  train: sample:science
  batch_size: 8
trainer:
  max_epochs: 8
  log_every_n_steps: 10
