# Chernyavskiy, Ilvovsky and Nakov (2021), Table 5: features and rules added one by one in technique
# classification, on PTC dev. Rules run in the order of the authors' code, not that of the steps.
base: propaganda_tc
variants:
  SI: {base: propaganda_si}
steps:
  base: {start_from: SI, model.length: none, model.span_pooling: none, rules: []}
  length and average: {model.length: number, model.span_pooling: mean}
  duplicates: {rules: [duplicates]}
  nesting: {rules: [duplicates, nesting: {approach: 1}]}
  repetition: {rules: [repetition, duplicates, nesting: {approach: 1}]}
  gazetteer: {rules: [repetition, gazetteer: {bonus: 0.5}, duplicates, nesting: {approach: 1}]}
published:
  {base: 62.08, length and average: 62.27, duplicates: 63.50, nesting: 63.69, repetition: 66.89, gazetteer: 67.07}
