"""seqmill's steps, on a config with one dataset, one tokenizer and one output."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

from seqmill.config.load import load_config
from seqmill.jobs.job import shard_names
from seqmill.jobs.plan import Plan
from seqmill.runner.job import run_job
from seqmill.store import indexes
from seqmill.store.records import read_column
from seqmill.store.result_paths import ResultPaths
from seqmill.store.token_shards import open_shard
from sides import files

STAGES = {
    "extract": ("extract", "index_records"),
    "train": ("count", "train"),
    "encode": ("encode", "index_tokens", "stats"),
    "export": ("export", "dataset_card"),
}


def _shards(plan: Plan) -> list[str]:
    (name,) = plan.config.datasets
    return shard_names(indexes.read_index(Path(plan.paths.record_index(name, "train"))))


@cache
def _compilations() -> list[object]:
    """A list that grows whenever numba compiles a kernel, but not when it loads a cached one."""
    from numba.core import event

    listener = event.RecordingListener()
    event.register("numba:compile", listener)
    events: list[object] = listener.buffer
    return events


def run(config: dict[str, Any], steps: list[str], threads: int) -> dict[str, Any]:
    compilations, plan = _compilations(), Plan.of_config(load_config(config))
    for step in (step for stage in steps for step in STAGES[stage]):
        for job in (job for job in plan.jobs.values() if job.step == step):
            values = {"threads": str(threads), "mem_mb": "1000000", "suffix": "-00000.parquet"}
            for shard in _shards(plan) if "shard" in job.late_fields() else [""]:
                run_job(job.started(values | {"shard": shard}))
    return {"compiled": bool(compilations)}


def result(config: dict[str, Any], steps: list[str], threads: int) -> Iterator[bytes]:
    """Yield what the last step made: each record's bins, the merges, or each record's ids."""
    paths = ResultPaths(config["outdir"])
    (name,) = config["outputs"]
    if "bin" in config["datasets"][name]:
        for shard in indexes.shard_paths(Path(paths.record_index(name, "train"))):
            bins = read_column(shard, "targets")
            yield from (bins[record].tobytes() for record in range(len(bins)))
    elif steps[-1] == "train":
        yield from files.merges(paths.tokenizer(name))
    elif steps[-1] == "encode":
        for shard in indexes.shard_paths(Path(paths.token_index(name, "train"))):
            ids = open_shard(shard).ragged("input_ids")
            yield from (ids[record].astype("<u4").tobytes() for record in range(len(ids)))
