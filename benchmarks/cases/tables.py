"""Extracting a CSV beside the last release, and IUPAC's features beside those of WURCS."""

import csv
import gzip
import json
import re
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np

import peers
from measuring import Bench, Measurement, median
from report import Row, Table
from runs import NAME, STEPS, Run

NEEDS = ["glycans"]
RESIDUES, ROWS = np.frombuffer(b"ACDEFGHIKLMNPQRSTVWY", np.uint8), 1_000_000


def run(bench: Bench) -> list[Table]:
    return [_extraction(bench), _features(bench)]


def _proteins(path: Path, count: int) -> Path:
    random = np.random.default_rng(0)
    with path.open("w") as file:
        file.write("id,sequence,label,source\n")
        for first in range(0, count, ROWS):
            letters = RESIDUES[random.integers(20, size=(ROWS, 100), dtype=np.uint8)]
            for n, text in enumerate(letters.view("S100").ravel().tolist(), first):
                file.write(f"p{n},{text[: 20 + n % 80].decode()},{n % 3},set{n % 7}\n")
    return path


def _extraction(bench: Bench) -> Table:
    def extract(python: str, table: Path) -> Measurement:
        """Run the workflow up to its one `extract` job, whose log has its time."""
        dataset = {"format": "table", "alphabet": "protein", "path": str(table)}
        ours = Run(bench, "table", dataset, {"type": "char"}, {}, None)
        (config := bench.scratch / "table.json").write_text(json.dumps(ours.config()))
        command = [python, "-m", "seqmill", "run", config, "--until", "extract"]
        job = {"command": command, "folder": bench.scratch}
        measured = bench.measure("command", job, threads=2, clear=ours.outdir, once=True)
        (log,) = ours.outdir.glob("logs/extract/**/*.log")
        return replace(measured, seconds=float(re.findall(r"after (\S+) s", log.read_text())[-1]))

    small, large = (_proteins(bench.scratch / f"{n}.csv", n * ROWS) for n in (1, 10))
    pythons = [sys.executable, str(peers.python(peers.RELEASE, bench.environments))]
    turns = [[extract(python, small) for python in pythons] for _ in range(3)]
    ours, theirs = map(median, zip(*turns, strict=True))
    row = Row("seqmill", ours)
    tenfold = Row("seqmill, ten times the rows", extract(sys.executable, large), against=row)
    large.unlink()
    return Table("A million rows of CSV", [row, Row(peers.RELEASE, theirs, against=row), tenfold])


def _features(bench: Bench) -> Table:
    with gzip.open(bench.options.glycans, "rt") as file:
        both = [row for row in csv.DictReader(file, delimiter="\t") if row["iupac_name"]]
    rows: list[Row] = []
    for column, kind in (("iupac_name", "iupac"), ("wurcs", "wurcs_bpe")):
        whole, tiny = (bench.scratch / f"{kind}-{size}.txt" for size in ("whole", "tiny"))
        for path, part in ((whole, both), (tiny, both[:200])):
            path.write_text("".join(f"{row[column]}\n" for row in part))
        dataset = {"format": "text", "alphabet": "glycan", "path": str(whole)}
        ours = Run(bench, kind, dataset, {"type": kind, "train_on": [NAME]}, {}, tiny)
        ours.prepare(*STEPS)
        rows.append(Row(kind, ours.steps("encode"), against=rows[0] if rows else None))
    return Table(f"Tokens and features of {len(both):,} glycans, one core", rows)
