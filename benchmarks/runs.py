"""seqmill's side of a case: a config, measured by steps or through Snakemake."""

import json
import sys
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import dna
from measuring import Bench, Job, Measurement
from seqmill.tokenizers.training.within_memory import FEWEST_GUESSED

ROOT = Path(__file__).absolute().parents[1]
STEPS = ("extract", "train", "encode")
NAME = "bench"  # of the one dataset, tokenizer and output


@dataclass(frozen=True)
class Run:
    bench: Bench
    name: str
    dataset: Job
    tokenizer: Job
    output: Job
    tiny_input: Path | None  # a file like the dataset's to warm up on. With none, imports are timed

    @property
    def outdir(self) -> Path:
        return self.bench.scratch / self.name

    @property
    def tokenizer_file(self) -> Path:
        return self.outdir / "tokenizers" / NAME / "tokenizer.json"

    def config(self, tiny: bool = False) -> Job:
        return {
            "outdir": f"{self.outdir}-tiny" if tiny else str(self.outdir),
            "datasets": {NAME: self.dataset | ({"path": str(self.tiny_input)} if tiny else {})},
            "tokenizers": {NAME: self.tokenizer},
            "outputs": {NAME: {"dataset": NAME, "tokenizer": NAME, **self.output}},
        }

    def prepare(self, *steps: str, tiny: bool = False) -> None:
        """Run steps without timing them, to make what a later step reads."""
        job = {"config": self.config(tiny), "steps": steps, "threads": 2}
        if self.tiny_input or not tiny:
            self.bench.measure("seqmill_steps", job, threads=2, once=True)

    def steps(self, *steps: str, threads: int = 1) -> Measurement:
        """Time these steps, called as functions."""
        self.prepare(*STEPS[: STEPS.index(steps[-1]) + 1], tiny=True)
        job = {"config": self.config(), "steps": steps, "threads": threads}
        warm_up = {"config": self.config(tiny=True)} if self.tiny_input else None
        return self.bench.measure("seqmill_steps", job, threads=threads, warm_up=warm_up)

    def snakemake(self, *arguments: str | Path) -> Measurement:
        """Time the whole `snakemake` command."""
        self.prepare(*STEPS, tiny=True)  # compiles the kernels
        _compile_first_round(self.bench)
        config = self.bench.scratch / f"{self.name}.json"
        config.write_text(json.dumps(self.config()))
        command = [sys.executable, "-m", "snakemake", *arguments, "--cores", "2"]
        command += ["--snakefile", ROOT / "Snakefile", "--configfile", config]
        job = {"command": command, "folder": self.bench.scratch}
        return self.bench.measure("command", job, threads=2, clear=self.outdir)


def dna_bpe(
    bench: Bench, name: str, fasta: Path, vocab_size: int = 4096, whole: bool = False
) -> Run:
    dataset: Job = {"format": "fasta", "alphabet": "dna", "path": str(fasta.absolute())}
    dataset |= {} if whole else {"window": dna.WINDOW}
    tokenizer = {"type": "bpe", "vocab_size": vocab_size, "train_on": [NAME]}
    return Run(bench, name, dataset, tokenizer, {}, _tiny_fasta(bench))


@cache
def _compile_first_round(bench: Bench) -> None:
    """Compile the kernels of training's first round, which a small corpus skips."""
    fasta = dna.write_fasta(bench.scratch / "warm-up.fa", [dna.random_bases(FEWEST_GUESSED)])
    dna_bpe(bench, "warm-up", fasta, vocab_size=300).prepare("extract", "train")


@cache
def _tiny_fasta(bench: Bench) -> Path:
    return dna.write_fasta(bench.scratch / "tiny.fa", [b"NN" + dna.random_bases(50_000)])
