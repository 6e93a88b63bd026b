"""Batches of 256 random rows on one core, beside `datasets`, `transformers` and bpnet-lite."""

from dataclasses import replace

import numpy as np

import dna
from measuring import Bench
from report import Row, Table
from runs import NAME, Run, dna_bpe

NEEDS = ["fasta"]
PEAKS, ROWS = 10_000, 100_000


def run(bench: Bench) -> list[Table]:
    (letters, *_) = dna.read_fasta(bench.options.fasta)
    fasta = dna.write_fasta(bench.scratch / "one.fa", [letters])
    tokens = dna_bpe(bench, "tokens", fasta, whole=True)
    tokens = replace(tokens, output={"max_length": 512, "export": ["parquet"]})
    places = np.linspace(2000, len(letters) - 2000, PEAKS, dtype=int)
    (bed := bench.scratch / "peaks.bed").write_text("".join(f"chr1 {n} {n + 1}\n" for n in places))
    (track := bench.scratch / "t.bg").write_text("".join(f"chr1 {n} {n + 99} 1\n" for n in places))
    tracks = {one: {"path": str(track), "pair": other} for one, other in ("ab", "ba")}
    keys = {"regions": {"bed": str(bed), "width": 1256}, "flank": 557, "tracks": tracks}
    peaks = Run(bench, "peaks", tokens.dataset | keys, {"type": "kmer", "k": 1}, {}, None)
    for ours in (tokens, peaks):
        ours.prepare("extract", "train", "encode", "export")
    rows: list[Row] = []
    for kind, ours, peer in (
        ("Ids", tokens, "datasets"),
        ("Ids, by whole batches", tokens, "datasets"),
        ("Masked", tokens, "datasets with transformers' collator"),
        ("Masked and turned", tokens, "the same with tokenizers"),
        ("BPNet's", peaks, "bpnet-lite"),
    ):
        job = {"kind": kind, "output": ours.outdir / "outputs" / NAME}
        both = bench.measure("loaders", job, threads=1, peer="loaders", once=True)
        for side, name in (("ours", "seqmill"), ("theirs", peer)):
            speed, against = both.details[side], rows[-1] if side == "theirs" else None
            timed = replace(both, seconds=ROWS / speed)
            rows.append(
                Row(f"{kind}: {name}", timed, against=against, remark=f"{speed:,.0f} rows/s")
            )
    return [Table(f"Seconds for {ROWS:,} rows, with both sides in one process", rows)]
