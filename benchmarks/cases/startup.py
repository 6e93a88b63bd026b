"""The example and a dry run of it, beside the last release. Both are mostly the workflow's cost."""

import sys

import peers
from measuring import Bench, Measurement, median
from report import Row, Table
from runs import ROOT

NEEDS: list[str] = []


def run(bench: Bench) -> list[Table]:
    pythons = [sys.executable, str(peers.python(peers.RELEASE, bench.environments))]
    (bench.scratch / "config").symlink_to(ROOT / "config")

    def run_example(python: str, *options: str) -> Measurement:
        command = [python, "-m", "seqmill", "run", "config/config.yaml", *options]
        job = {"command": command, "folder": bench.scratch}
        return bench.measure("command", job, threads=2, clear=bench.scratch / "results", once=True)

    for python in pythons:
        run_example(python)  # compiles the kernels
    rows = []
    for name, options in (("The example", []), ("Start-up", ["--dry-run"])):
        # The two take turns, so that a change in the machine's speed reaches both.
        turns = [[run_example(p, *options) for p in pythons] for _ in range(bench.options.turns)]
        ours, theirs = map(median, zip(*turns, strict=True))
        rows.append(Row(name, ours))
        rows.append(Row(f"{name}, {peers.RELEASE}", theirs, against=rows[-1]))
    return [Table("The example and start-up, 2 cores", rows)]
