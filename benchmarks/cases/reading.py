"""Random rows from a small output and from one ten times as large."""

from dataclasses import replace

import dna
from measuring import Bench
from report import Row, Table
from runs import NAME, dna_bpe

NEEDS = ["fasta"]
COUNT = 10_000


def run(bench: Bench) -> list[Table]:
    source = b"".join(dna.read_fasta(bench.options.fasta))
    rows: list[Row] = []
    for copies in (1, 10):
        records = dna.repeated(source, [len(source)] * copies)
        fasta = dna.write_fasta(bench.scratch / "reading.fa", records)
        ours = replace(dna_bpe(bench, f"reading-{copies}", fasta), output={"max_length": 512})
        ours.prepare("extract", "train", "encode")
        job = {"output": ours.outdir / "outputs" / NAME, "count": COUNT}
        timed = bench.measure("random_rows", job, threads=1, warm_up={"count": 1})
        name = f"{timed.details['rows']:,} rows"
        each = f"{timed.seconds / COUNT * 1e6:.0f} µs a row"
        rows.append(Row(name, timed, against=rows[0] if rows else None, remark=each))
    note = "Rows of 512 BPE tokens through `open_output`, with the files in the page cache."
    return [Table(f"Reading {COUNT:,} random rows", note, rows)]
