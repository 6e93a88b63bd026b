"""A simulated genome, from FASTA to token shards through Snakemake."""

import shutil

import markov_genome
from measuring import Bench
from report import Row, Table
from runs import ROOT, dna_bpe

NEEDS = ["fasta"]


def run(bench: Bench) -> list[Table]:
    fasta = bench.scratch / "genome.fa"
    bases = markov_genome.write(fasta, bench.options.fasta, bench.options.genome_mb)
    ours = dna_bpe(bench, "genome", fasta, whole=True)
    timed = ours.snakemake("--profile", ROOT / "profiles" / "laptop")
    shutil.rmtree(ours.outdir)
    fasta.unlink()
    together = f"{timed.details['together'] / 1e6:,.0f} MB for all processes together"
    rows = [Row("seqmill through Snakemake", timed, bases, remark=together)]
    return [Table(f"A genome of {bases / 1e6:,.0f} Mb, from FASTA to token shards, 2 cores", rows)]
