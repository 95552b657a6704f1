# Does a CRF help in chunking, and a BiLSTM under it? For docs/results.md: --config cpu
base: chunking
seeds: [42, 1, 2]
variants:
  dense: {model.head: dense}
  CRF:
  BiLSTM-CRF: {model.head: bilstm_crf, baseline: CRF}
published: {dense: 96.34, CRF: 96.82, BiLSTM-CRF: 96.84}
