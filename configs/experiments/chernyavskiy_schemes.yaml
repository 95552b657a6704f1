# Chernyavskiy, Ilvovsky and Nakov (2021) found BIO better than IO and BIOES.
base: propaganda_si
settings: {model.head: dense, rules: []}
variants:
  BIO:
  IO: {model.scheme: IO}
  BIOES: {model.scheme: BIOES}
published: {BIO: 46.91}
