"""A table of glycans to token shards, and parsing beside glypy."""

import csv
from itertools import islice

from xopen import xopen

from measuring import Bench
from report import Row, Table
from runs import ROOT, Run

NEEDS = ["glycans"]
GLYPY = "glypy 1.0.17"
EVERY = 10  # glypy would take minutes on them all


def run(bench: Bench) -> list[Table]:
    table = bench.options.glycans.absolute()
    with xopen(table) as stream:
        texts = [row["wurcs"] for row in csv.DictReader(stream, delimiter="\t")]
    dataset = {"format": "table", "alphabet": "glycan", "path": str(table)}
    tiny = ROOT / "config/example/glycans.tsv"
    whole = Run(bench, "glycans", dataset, {"type": "wurcs_bpe"}, {}, tiny).snakemake()

    sample, first = bench.scratch / "glycans.txt", bench.scratch / "first.txt"
    sample.write_text("\n".join(islice(texts, 0, None, EVERY)))
    first.write_text(texts[0])
    job, warm_up = {"glycans": sample}, {"glycans": first}
    ours = bench.measure("seqmill_glycans", job, threads=1, warm_up=warm_up)
    peer = bench.measure("glypy_parse", job, threads=1, warm_up=warm_up, peer=GLYPY)
    parsed = Row("seqmill, with features", ours, remark=f"read {ours.details['read']:,}")
    return [
        Table(
            f"{len(texts):,} glycans from a table to token shards, 2 cores",
            "The whole `snakemake` command, with the default `wurcs_bpe` and compiled kernels. "
            "The memory is that of the largest process.",
            [Row("seqmill through Snakemake", whole, sum(map(len, texts)))],
        ),
        Table(
            f"Parsing every {EVERY}th glycan, one core",
            "seqmill also builds the graph, the distances and the features of each character. "
            "glypy only parses, and stops early at the strings that it cannot read.",
            [parsed, Row(GLYPY, peer, against=parsed, remark=f"read {peer.details['read']:,}")],
        ),
    ]
