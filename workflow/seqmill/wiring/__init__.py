"""What the rules need from Python. This runs in Snakemake's process, so it imports little."""
