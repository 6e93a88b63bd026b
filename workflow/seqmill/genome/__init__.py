"""FASTA read as a genome, beside annotations, BED files, tracks and variants.

The other files are read first, into tables of intervals and gene `models`. The FASTA then passes by
a chromosome at a time: `regions` says where its records lie and cuts them into windows, and
`records` fills in their letters, labels and tracks. Positions are 0-based and half-open from the
readers on, and a strand is 1, -1, or 0 for none.
"""
