# The example. It runs when you give no `datasets` of your own. README.md here explains each key.
outdir: results

datasets:
  genes: # from a genome and its annotation: human genes, with a label on each splice site
    format: fasta
    alphabet: dna
    path: config/example/genome.fa.gz
    annotation: config/example/genes.gff3.gz
    regions: longest_transcripts
    labels: splice_sites
    window: 5000
    flank: 200
    split: {records: {test: [chr16_right]}}
  splice: # such windows, from SpliceAI's HDF5 layout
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
  dna1k: {type: bpe, vocab_size: 1024, train_on: [genes]}
  k6: {type: kmer, k: 6}
  bpe1k: {type: bpe, vocab_size: 1024, train_on: [splice]}
  wurcs: {type: wurcs_bpe, num_merges: 100, train_on: [glycans]}
  bytes: {type: byte_bpe, vocab_size: 600, train_on: [notes]}

outputs:
  genes: {dataset: genes, tokenizer: dna1k, max_length: 512}
  splice_k6: {dataset: splice, tokenizer: k6, max_length: 512, export: [conll]}
  splice_bpe: {dataset: splice, tokenizer: bpe1k, max_length: 512, overlap: 64, export: [parquet]}
  glycans: {dataset: glycans, tokenizer: wurcs, export: [pickle]}
  notes: {dataset: notes, tokenizer: bytes, max_length: 128, export: [nanogpt]}
