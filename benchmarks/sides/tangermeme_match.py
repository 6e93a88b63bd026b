"""tangermeme's GC-matched negatives. Indexing the FASTA is not timed."""

import time

import pyfaidx  # type: ignore[import-not-found]
from tangermeme.match import extract_matching_loci  # type: ignore[import-not-found]


def run(bed: str, fasta: str, width: int, out: str) -> dict[str, float]:
    pyfaidx.Fasta(fasta)
    started = time.perf_counter()
    found = extract_matching_loci(bed, fasta, in_window=width, random_state=0, n_jobs=2)
    found[["chrom", "start"]].to_csv(out, sep="\t", header=False, index=False)
    return {"seconds": time.perf_counter() - started}
