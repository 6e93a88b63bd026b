"""Readers of the files that describe a genome: FASTA, GFF3, GTF, BED, bigWig and VCF."""
