# Kavehzadeh, Abdollah Pour and Momtazi (2022), Table 3: seven encoders by three heads, on CoNLL-2000.
# They name the families and their sizes; the checkpoints are our guesses.
base: chunking
grid:
  encoder:
    BERT: {model.encoder: google-bert/bert-large-cased}
    RoBERTa: {model.encoder: FacebookAI/roberta-large}
    XLM: {model.encoder: FacebookAI/xlm-mlm-en-2048, model.shard_optimizer: true}
    XLM-RoBERTa: {model.encoder: FacebookAI/xlm-roberta-large, model.shard_optimizer: true}
    Funnel: {model.encoder: funnel-transformer/large}
    BART: {model.encoder: facebook/bart-large}
    GPT-2: {model.encoder: openai-community/gpt2-medium}
variants:
  dense: {model.head: dense}
  CRF: {model.head: crf}
  BiLSTM-CRF: {model.head: bilstm_crf}
published:
  BERT: {CRF: 96.72, BiLSTM-CRF: 96.70, dense: 96.07}
  RoBERTa: {CRF: 96.82, BiLSTM-CRF: 96.84, dense: 96.34}
  XLM: {CRF: 96.83, BiLSTM-CRF: 96.83, dense: 96.50}
  XLM-RoBERTa: {CRF: 96.92, BiLSTM-CRF: 96.92, dense: 96.62}
  Funnel: {CRF: 96.83, BiLSTM-CRF: 96.53, dense: 96.50}
  BART: {CRF: 96.30, BiLSTM-CRF: 96.03, dense: 93.58}
  GPT-2: {CRF: 85.00, BiLSTM-CRF: 84.46, dense: 82.57}
