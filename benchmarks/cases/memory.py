"""Training on more than fits in memory."""

import shutil

import markov_genome
from measuring import Bench
from report import Row, Table
from runs import dna_bpe

NEEDS = ["fasta"]
CAPS = [None, 4000, 2000, 1000, 600]  # in MB
LARGE_CAPS = [None, 4000]


def run(bench: Bench) -> list[Table]:
    _table(bench, 100, [500])  # compiles the kernels
    sizes = ((bench.options.genome_mb, CAPS), (bench.options.corpus_mb, LARGE_CAPS))
    return [_table(bench, megabases, caps) for megabases, caps in sizes]


def _table(bench: Bench, megabases: float, caps: list[int | None]) -> Table:
    fasta = bench.scratch / "markov.fa"
    bases = markov_genome.write(fasta, bench.options.fasta, megabases)
    ours, rows = dna_bpe(bench, f"memory-{bases}", fasta, whole=True), list[Row]()
    ours.prepare("extract")
    for cap in caps:
        job = {"config": ours.config(), "megabytes": cap}
        timed = bench.measure("seqmill_capped", job, threads=2)
        scratch = f"scratch: {timed.details['scratch'] / bases:.2f} bytes per base"
        first = rows[0] if rows else None
        name = f"{cap:,} MB" if cap else "No cap"
        rows.append(Row(name, timed, bases, first, check=bool(first), remark=scratch))
    shutil.rmtree(ours.outdir)
    fasta.unlink()
    return Table(f"Training on {bases / 1e6:,.0f} Mb under a cap on memory, 2 cores", rows)
