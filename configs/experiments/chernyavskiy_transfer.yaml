# Chernyavskiy, Ilvovsky and Nakov (2021) start technique classification from the SI tagger's encoder.
base: propaganda_tc
variants:
  SI: {base: propaganda_si}
  stock encoder: {model.length: none, model.span_pooling: none, rules: []}
  from SI: {like: stock encoder, start_from: SI}
published: {SI: 48.87, from SI: 62.75}
