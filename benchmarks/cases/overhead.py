"""Runs of many small jobs, where the workflow's own cost is what a user waits for."""

import json
import sys
from pathlib import Path

import yaml

import dna
import peers
from measuring import Bench, Job, Measurement
from report import Row, Table
from runs import ROOT

NEEDS: list[str] = []
RELEASE = "seqmill 0.1.0"
EXPORTS = ("conll", "parquet", "megatron")
SHARD_COUNTS = (20, 200, 2000)
BASES_A_SHARD = 1000


def run(bench: Bench) -> list[Table]:
    small = []
    for title, config in (
        ("The example", _example_of_the_release()),
        ("30 outputs", _thirty_outputs()),
    ):
        runs: dict[str | None, list[Measurement]] = {None: [], RELEASE: []}
        for repeat in range(
            5 if title == "The example" else 1
        ):  # in turns, since the machine's speed drifts
            for peer, own in runs.items():
                own.append(_whole_run(bench, peer, config, repeat))
        # The example comes first, and its first run may compile kernels, which a median hides.
        mine, theirs = (
            sorted(own, key=lambda m: m.seconds)[len(own) // 2] for own in runs.values()
        )
        ours = Row(title, mine)
        small += [ours, Row(f"{title}, 0.1.0", theirs, against=ours, check=True)]

    growing = []
    for peer, suffix in ((None, ""), (RELEASE, ", 0.1.0")):
        for count in SHARD_COUNTS[:-1] if peer else SHARD_COUNTS:  # it would double the case's time
            measured = _whole_run(bench, peer, _shards(bench, count))
            remark = f"{measured.details['seconds_a_job']:.3f} s a job"
            growing.append(Row(f"{count:,} shards{suffix}", measured, remark=remark))
    return [
        Table(
            "Small runs, 2 cores",
            "The whole `seqmill run` command, with kernels already compiled, and for the "
            "example, less its genome, the median of five. The 30 outputs are "
            "of the example's DNA, with two splits and an export each. Results are the same if "
            "every file under `records/`, `tokenizers/` and `outputs/` is, but for `stats.json`, "
            "`meta.pkl` and Parquet files, whose formats differ from 0.1.0's.",
            small,
        ),
        Table(
            "The cost of a job, 2 cores",
            "The same command on shards of 1,000 bases, which take an `encode` job each. The cost "
            "of a job is the mean time from one such job's end to the next.",
            growing,
        ),
    ]


def _whole_run(bench: Bench, peer: str | None, config: Job, repeat: int = 0) -> Measurement:
    python = peers.python(peer, bench.environments) if peer else Path(sys.executable)
    folder, path = bench.scratch / "overhead", bench.scratch / "overhead.json"
    path.write_text(json.dumps(config | {"outdir": "results"}))
    job = {
        "python": python,
        "config": path,
        "folder": folder,
        "label": json.dumps([config, repeat]),
    }
    return bench.measure("seqmill_run", job, threads=2, clear=folder)


def _example_of_the_release() -> Job:
    """Give the example without its genome, which 0.1.0 cannot read."""
    config: Job = yaml.safe_load((ROOT / "config/config.yaml").read_text())
    del config["datasets"]["genes"], config["tokenizers"]["dna1k"], config["outputs"]["genes"]
    for dataset in config["datasets"].values():
        paths = dataset["path"] if isinstance(dataset["path"], dict) else {"train": dataset["path"]}
        dataset["path"] = {split: str(ROOT / path) for split, path in paths.items()}
    return config


def _thirty_outputs() -> Job:
    paths = {s: str(ROOT / f"config/example/splice_{s}.h5") for s in ("train", "test")}
    outputs = {
        f"o{number}": {
            "dataset": "d",
            "tokenizer": ("kmers", "bpe")[number % 2],
            "max_length": 256 + number,
            "export": EXPORTS[number % len(EXPORTS)],
        }
        for number in range(30)
    }
    return {
        "datasets": {"d": {"format": "hdf5", "alphabet": "dna", "path": paths}},
        "tokenizers": {
            "kmers": {"type": "kmer", "k": 6},
            "bpe": {"type": "bpe", "vocab_size": 1024},
        },
        "outputs": outputs,
    }


def _shards(bench: Bench, count: int) -> Job:
    bases = dna.random_bases(count * BASES_A_SHARD)
    path = str(dna.write_fasta(bench.scratch / f"shards-{count}.fa", [bases]))
    dataset = {"format": "fasta", "alphabet": "dna", "path": path, "window": BASES_A_SHARD}
    return {
        "shard_size": BASES_A_SHARD,
        "datasets": {"d": dataset},
        "tokenizers": {"t": {"type": "kmer", "k": 3}},
        "outputs": {"o": {"dataset": "d", "tokenizer": "t"}},
    }
