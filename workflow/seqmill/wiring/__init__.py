"""The Python that the Snakemake rules need, and `seqmill run`. It imports no step."""
