"""The `fasta` format."""
