"""What a run finds in `outdir`: which files are seqmill's, and which results are outdated."""
