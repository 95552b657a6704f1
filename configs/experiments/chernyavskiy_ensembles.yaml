# Chernyavskiy, Ilvovsky and Nakov (2021) unite three taggers' spans and average three classifiers.
base: propaganda_tc
variants:
  SI: {base: propaganda_si}
  SI ensemble: {like: SI, ensemble: true}
  TC: {start_from: SI}
  TC ensemble: {like: TC, ensemble: true}
published: {SI: 48.87, TC: 67.07}
