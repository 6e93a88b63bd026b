"""From HDF5 windows to labelled k-mers in a `conll` file."""

import io
from itertools import cycle
from pathlib import Path

import h5py
from xopen import xopen

from measuring import Bench
from report import Row, Table
from runs import STEPS, Run

NEEDS = ["windows"]
K = 6
TINY = "tiny.h5"


def run(bench: Bench) -> list[Table]:
    windows, tiny = bench.scratch / "windows.h5", bench.scratch / TINY
    bases = _repeat(bench.options.windows, windows, bench.options.conll_mb * 1e6)
    _repeat(bench.options.windows, tiny, 1, rows=2)

    timed = seqmill_run(bench, windows).steps(*STEPS)
    shares = (f"{step} {s / timed.seconds:.0%}" for step, s in timed.details["steps"].items())
    ours = Row("seqmill", timed, bases, remark=", ".join(shares))

    job = {"windows": windows, "k": K, "out": bench.scratch / "plain.txt"}
    plain = bench.measure("plain_conll", job, threads=1, warm_up={"windows": tiny})
    return [
        Table(
            f"Labelled {K}-mers to `conll`, {bases / 1e6:,.1f} Mb, one core",
            "The windows are repeated to this size. Both times run from the HDF5 file to the "
            "`conll` file, without start-up. seqmill also checks its input, and writes record "
            "shards, token shards and statistics.",
            [ours, Row("A plain Python loop", plain, bases, ours, check=True)],
        )
    ]


def seqmill_run(bench: Bench, windows: Path) -> Run:
    dataset = {"format": "hdf5", "alphabet": "dna", "path": str(windows), "context_label": 0}
    output = {"export": ["conll"], "drop_empty": False}
    return Run(bench, "conll", dataset, {"type": "kmer", "k": K}, output, bench.scratch / TINY)


def _repeat(source: Path, target: Path, wanted: float, rows: int | None = None) -> int:
    """Copy whole chunks, or their first rows, until there are enough bases. Returns how many."""
    with xopen(source, "rb") as stream:
        content = io.BytesIO(stream.read())
    bases = 0
    with h5py.File(content) as original, h5py.File(target, "w") as copy:
        chunks = sorted(int(key[1:]) for key in original if key.startswith("X"))
        for number, chunk in enumerate(cycle(chunks)):
            copy[f"X{number}"] = letters = original[f"X{chunk}"][:rows]
            copy[f"Y{number}"] = original[f"Y{chunk}"][..., :rows, :, :]
            bases += sum(map(len, letters))
            if bases >= wanted:
                break
    return bases
