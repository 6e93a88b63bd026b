"""What a user waits for: a whole run of Snakemake, and the start-up of each job."""

import sys
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import dna
from cases.training import RUSTBPE, train_peer
from in_process import InProcess
from measuring import Bench, Job
from report import Row, Table
from runs import dna_bpe
from seqmill.base.code_hash import PACKAGE

NEEDS = ["fasta"]


class CommandLines(InProcess):
    """Notes each step's command, as its rule would give it, and runs nothing."""

    def __init__(self, config: Job, log: Path) -> None:
        super().__init__(config)
        self.commands: dict[str, list[object]] = {}
        self._log = log

    def _run(self, step: str, wildcards: SimpleNamespace, **files: Any) -> None:
        settings = getattr(self._settings, step)(wildcards)
        command = [sys.executable, "-P", PACKAGE / "run_step.py", step, settings]
        for name, value in (files | {"log": self._log}).items():
            command += [f"--{name}", *map(str, value if isinstance(value, list) else [value])]
        self.commands[step] = command


def run(bench: Bench) -> list[Table]:
    bases = sum(map(len, dna.read_fasta(bench.options.fasta)))
    ours = dna_bpe(bench, "workflow", bench.options.fasta)
    whole = Row("seqmill through Snakemake", ours.snakemake(ours.tokenizer_file), bases)
    peer = Row(f"{RUSTBPE}, training alone", train_peer(ours, RUSTBPE), bases, whole)

    lines = CommandLines(ours.config(tiny=True), bench.scratch / "job.log")
    lines.everything()
    jobs = [
        Row(step, bench.measure("command", {"command": lines.commands[step]}, threads=1))
        for step in ("encode", "train", "extract")  # each undoes what the one before it reads
    ]
    return [
        Table(
            f"From FASTA to `tokenizer.json`, {bases / 1e6:,.1f} Mb, 2 cores",
            "seqmill's time is the whole `snakemake` command, with kernels already compiled, and "
            "its memory that of the largest process. rustbpe's is from a file of ready pieces, "
            "without start-up.",
            [whole, peer],
        ),
        Table(
            "Start-up of a job",
            "A step's whole process on 50 kb of DNA, with kernels already compiled.",
            jobs[::-1],
        ),
    ]
