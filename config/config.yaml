# The example. It runs when you give no `datasets` of your own. README.md here explains each key.
outdir: results

datasets:
  splice: # human genes in windows of 5,400 bases, with a label on each splice site
    format: hdf5
    alphabet: dna
    path:
      train: config/example/splice_train.h5
      test: config/example/splice_test.h5
  glycans:
    format: table
    alphabet: glycan
    path: config/example/glycans.tsv
    id_column: name
  notes:
    format: text
    alphabet: text
    path: config/example/notes.txt
    document: paragraph

tokenizers:
  k6: {type: kmer, k: 6}
  bpe1k: {type: bpe, vocab_size: 1024, train_on: [splice]}
  wurcs: {type: wurcs_bpe, num_merges: 100, train_on: [glycans]}
  bytes: {type: byte_bpe, vocab_size: 600, train_on: [notes]}

outputs:
  splice_k6: {dataset: splice, tokenizer: k6, max_length: 512, export: [conll]}
  splice_bpe: {dataset: splice, tokenizer: bpe1k, max_length: 512, overlap: 64, export: [parquet]}
  glycans: {dataset: glycans, tokenizer: wurcs, export: [pickle]}
  notes: {dataset: notes, tokenizer: bytes, max_length: 128, export: [nanogpt]}
