# Overlay: a 355M-parameter encoder at the papers' usual rate. It needs a GPU.
model:
  encoder: FacebookAI/roberta-large
  learning_rate: 2.0e-5
