"""Snakemake's side: what the rules need from Python, and `seqmill run`. It imports no step."""
