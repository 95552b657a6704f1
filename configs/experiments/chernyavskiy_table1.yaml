# Chernyavskiy, Ilvovsky and Nakov (2021), Table 1: a CRF and the border rule in identification.
# The paper names no splits. Its SI figures are probably on PTC dev; its logs put KI on ScienceIE
# dev, against flattened gold.
base: propaganda_si
grid:
  encoder:
    RoBERTa:
    XLNet:
      model.encoder: xlnet/xlnet-large-cased
      for_task: {scienceie_ki: {model.learning_rate: 2.0e-5}}
variants:
  SI: {model.head: dense, rules: []}
  SI with CRF: {rules: []}
  SI with borders: {model.head: dense, rules: [borders]}
  SI with both: {rules: [borders]}
  KI:
    base: scienceie_ki
    split: val
    gold: flattened
    model: {head: dense, learning_rate: 2.0e-5}
  KI with CRF: {base: scienceie_ki, split: val, gold: flattened}
published:
  RoBERTa:
    {SI: 46.91, SI with CRF: 48.54, SI with borders: 47.54, SI with both: 48.87, KI: 57.85, KI with CRF: 58.59}
  XLNet:
    {SI: 46.47, SI with CRF: 46.68, SI with borders: 46.76, SI with both: 47.05, KI: 58.80, KI with CRF: 60.11}
