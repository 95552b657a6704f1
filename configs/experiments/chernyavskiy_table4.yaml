# Chernyavskiy, Ilvovsky and Nakov (2021), Table 4: Table 2's changes, each on top of the rule for
# duplicates. It needs no model that Table 2 does not.
base: propaganda_tc
grid:
  encoder:
    RoBERTa:
    XLNet:
      model.encoder: xlnet/xlnet-large-cased
      for_task: {propaganda_tc: {model.learning_rate: 3.0e-5}}
variants:
  SI: {base: propaganda_si}
  duplicates: {start_from: SI, model.length: none, model.span_pooling: none, rules: [duplicates]}
  length: {like: duplicates, model.length: number}
  average: {like: duplicates, model.span_pooling: mean}
  gazetteer: {like: duplicates, rules: [gazetteer: {bonus: 0.5}, duplicates]}
  repetition: {like: duplicates, rules: [repetition, duplicates]}
  nesting: {like: duplicates, rules: [duplicates, nesting: {approach: 1}]}
published:
  RoBERTa:
    {duplicates: 63.78, length: 64.72, average: 64.25, gazetteer: 63.87, repetition: 67.54, nesting: 63.69}
  XLNet:
    {duplicates: 59.27, length: 60.68, average: 60.77, gazetteer: 59.36, repetition: 63.50, nesting: 58.89}
