# Chernyavskiy, Ilvovsky and Nakov (2021), Table 3: each change alone in keyphrase classification.
# The caption says dev, but the authors' logs show test. Here the nesting rule is tuned on dev.
base: scienceie_kc
settings: {model.length: none, model.head_learning_rate: null, rules: []}
variants:
  RoBERTa:
  RoBERTa, length: {model.length: number, model.head_learning_rate: 1.0e-4}
  RoBERTa, gazetteer: {rules: [gazetteer: {bonus: 0.4}]}
  RoBERTa, nesting: {rules: [nesting: {approach: 2, t: tune}]}
  XLNet: {model.encoder: xlnet/xlnet-large-cased}
  XLNet, length:
    like: XLNet
    baseline: XLNet
    model: {length: number, learning_rate: 1.0e-5, head_learning_rate: 1.0e-4}
    data.batch_size: 10
  XLNet, gazetteer: {like: XLNet, baseline: XLNet, rules: [gazetteer: {bonus: 0.4}]}
  XLNet, nesting: {like: XLNet, baseline: XLNet, rules: [nesting: {approach: 2, t: tune}]}
published:
  RoBERTa: 77.18
  RoBERTa, length: 77.38
  RoBERTa, gazetteer: 77.43
  RoBERTa, nesting: 77.82
  XLNet: 78.50
  XLNet, length: 78.65
  XLNet, gazetteer: 78.69
  XLNet, nesting: 78.69
