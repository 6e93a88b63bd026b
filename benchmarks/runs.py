"""seqmill's side of a case: a config, measured by steps or as a whole command."""

import json
import sys
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import dna
import peers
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

    def whole(
        self,
        *options: str | Path,
        peer: str | None = None,
        result: str | None = None,
        **keys: object,
    ) -> Measurement:
        """Time the whole `seqmill run`, or the release's that `peer` names. `keys` are added.

        `result` is the file under `outdir` that is compared with other sides'.
        """
        python = peers.python(peer, self.bench.environments) if peer else sys.executable
        file = self.bench.scratch / f"{self.name}.json"
        command = [python, "-m", "seqmill", "run", file, *options, "--cores", "2"]
        job = {"command": command, "folder": self.bench.scratch}
        if self.tiny_input:  # compiles the kernels
            file.write_text(json.dumps(self.config(tiny=True) | keys))
            tiny = Path(self.config(tiny=True)["outdir"])
            self.bench.measure("command", job, threads=2, clear=tiny, once=True)
        file.write_text(json.dumps(self.config() | keys))
        job["written"] = result and self.outdir / result
        return self.bench.measure("command", job, threads=2, clear=self.outdir)


def dna_bpe(
    bench: Bench, name: str, fasta: Path, vocab_size: int = 4096, whole: bool = False
) -> Run:
    dataset: Job = {"format": "fasta", "alphabet": "dna", "path": str(fasta.absolute())}
    dataset |= {} if whole else {"window": dna.WINDOW}
    tokenizer = {"type": "bpe", "vocab_size": vocab_size, "train_on": [NAME]}
    return Run(bench, name, dataset, tokenizer, {}, _tiny_fasta(bench))


def for_whole_runs(run: Run) -> Run:
    """Warm up on enough DNA for training's first round, whose kernels a small corpus skips."""
    fasta = dna.write_fasta(run.bench.scratch / "warm-up.fa", [dna.random_bases(FEWEST_GUESSED)])
    return replace(run, tiny_input=fasta)


@cache
def _tiny_fasta(bench: Bench) -> Path:
    return dna.write_fasta(bench.scratch / "tiny.fa", [b"NN" + dna.random_bases(50_000)])
