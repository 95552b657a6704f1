# Chernyavskiy, Ilvovsky and Nakov (2021), Table 2: each feature and rule alone in technique
# classification, on PTC dev. Every classifier starts from the SI tagger's encoder.
base: propaganda_tc
grid:
  encoder:
    RoBERTa:
    XLNet:
      model.encoder: xlnet/xlnet-large-cased
      for_task: {propaganda_tc: {model.learning_rate: 3.0e-5}}
variants:
  SI: {base: propaganda_si}
  base: {start_from: SI, model.length: none, model.span_pooling: none, rules: []}
  length: {like: base, model.length: number}
  average: {like: base, model.span_pooling: mean}
  duplicates: {like: base, rules: [duplicates]}
  gazetteer: {like: base, rules: [gazetteer: {bonus: 0.5}]}
  repetition: {like: base, rules: [repetition]}
  nesting: {like: base, rules: [nesting: {approach: 1}]}
published:
  RoBERTa:
    {base: 62.75, length: 63.50, average: 62.94, duplicates: 63.78, gazetteer: 62.84, repetition: 66.79, nesting: 62.65}
  XLNet:
    {base: 58.23, length: 59.64, average: 59.64, duplicates: 59.27, gazetteer: 58.33, repetition: 62.46, nesting: 57.85}
