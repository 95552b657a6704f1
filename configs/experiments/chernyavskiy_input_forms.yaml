# Chernyavskiy, Ilvovsky and Nakov (2021) found the pair (span, sentence) better than markers.
base: propaganda_tc
variants:
  SI: {base: propaganda_si}
  pair: {start_from: SI, model.length: none, model.span_pooling: none, rules: []}
  markers: {like: pair, model.input_form: markers}
published: {pair: 62.75}
