"""A genome's worth of DNA, from FASTA to token shards through Snakemake."""

import shutil

import dna
import markov_genome
from measuring import Bench
from report import Row, Table
from runs import ROOT, dna_bpe

NEEDS = ["fasta"]


def run(bench: Bench) -> list[Table]:
    fasta = bench.scratch / "genome.fa"
    markov_genome.write(fasta, bench.options.fasta, bench.options.genome_mb)
    lengths = dna.chromosome_lengths(bench.options.genome_mb)
    ours = dna_bpe(bench, "genome", fasta, whole=True)
    try:
        timed = ours.snakemake("--profile", ROOT / "profiles" / "laptop")
    finally:
        fasta.unlink()
        shutil.rmtree(ours.outdir, ignore_errors=True)
    together = f"{timed.details['together'] / 1e6:,.0f} MB for all processes together"
    return [
        Table(
            f"A genome of {sum(lengths) / 1e6:,.0f} Mb, from FASTA to token shards, 2 cores",
            f"{markov_genome.DESCRIPTION} It has {len(lengths)} "
            f"records of up to {max(lengths) / 1e6:.3g} Mb, which stay whole. The time is the "
            "whole `snakemake` command with the laptop profile, at vocabulary 4,096, with kernels "
            "already compiled. Peak memory is the largest process's; the sum over processes is "
            "sampled five times a second.",
            [Row("seqmill through Snakemake", timed, sum(lengths), remark=together)],
        )
    ]
