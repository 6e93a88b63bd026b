"""A simulated genome from FASTA to token shards, beside the last release and within 2 GB."""

import shutil

import markov_genome
import peers
from measuring import Bench, Measurement
from report import Row, Table
from runs import ROOT, dna_bpe, for_whole_runs

NEEDS = ["fasta"]


def run(bench: Bench) -> list[Table]:
    fasta = bench.scratch / "genome.fa"
    bases = markov_genome.write(fasta, bench.options.fasta, bench.options.genome_mb)
    ours = for_whole_runs(dna_bpe(bench, "genome", fasta, whole=True))
    laptop, tokenizer = ("--profile", ROOT / "profiles" / "laptop"), "tokenizers/bench/vocab.txt"

    def row(name: str, timed: Measurement, against: Row | None = None) -> Row:
        together = f"{timed.details['together'] / 1e6:,.0f} MB for all processes together"
        return Row(name, timed, bases, against, check=bool(against), remark=together)

    rows = [row("seqmill", ours.whole(*laptop, result=tokenizer))]
    capped = ours.whole(*laptop, "--resources", "mem_mb=2000", result=tokenizer)
    rows.append(row("seqmill, with 2,000 MB", capped, rows[0]))
    rows.append(
        row(peers.RELEASE, ours.whole(*laptop, peer=peers.RELEASE, result=tokenizer), rows[0])
    )
    shutil.rmtree(ours.outdir)
    fasta.unlink()
    return [Table(f"A genome of {bases / 1e6:,.0f} Mb, from FASTA to token shards, 2 cores", rows)]
