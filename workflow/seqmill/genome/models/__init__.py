"""The genes that an annotation describes, as three tables: genes, transcripts and blocks.

`holders` finds the line that a name means. `transcripts` gathers lines into transcripts, `blocks`
gives those their exons and CDS, and `genes` gathers them into genes. `gene_models` derives every
feature from these tables. Identity is a row's number, and an id is only a name.
"""
