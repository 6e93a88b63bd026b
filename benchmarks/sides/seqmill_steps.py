"""seqmill's steps, on a config with one dataset, one tokenizer and one output."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

from seqmill.config.load import load_config
from seqmill.config.registry import counting
from seqmill.data import indexes
from seqmill.data.result_paths import ResultPaths
from seqmill.data.token_shards import open_shard
from seqmill.steps.job import run_job
from seqmill.wiring.job_settings import JobSettings
from sides import files


class Stages:
    """Each method calls the steps of one stage as functions, for the split `train`."""

    def __init__(self, config: dict[str, Any], threads: int) -> None:
        self._config, self._threads = load_config(config), threads
        self._paths = ResultPaths(config["outdir"])
        self._table = JobSettings(self._config, self._paths).table
        (self._name,) = config["outputs"]
        self._records = Path(self._paths.record_index(self._name, "train"))
        self._tokenizer = Path(self._paths.tokenizer(self._name))
        self._tokens = Path(self._paths.token_index(self._name, "train"))

    def extract(self) -> None:
        self._call("extract")
        self._call("index_records", index=self._records)

    def train(self) -> None:
        kind = counting(self._config["tokenizers"][self._name])[0]
        for shard in indexes.shard_paths(self._records):
            words = Path(self._paths.words(kind, self._name, "train", shard.stem))
            self._call("count", records=shard, words=words)
        resources = {"threads": self._threads, "mem_mb": 10**6}
        self._call("train", records=[self._records], tokenizer=self._tokenizer, **resources)

    def encode(self) -> None:
        shared = {"labels": [self._records], "tokenizer": self._tokenizer}
        for shard in indexes.shard_paths(self._records):
            self._call("encode", records=shard, shard=self._tokens.with_name(shard.name), **shared)
        self._call("index_tokens", records=[self._records], index=self._tokens, **shared)
        self._call("stats", splits=[self._tokens], stats=Path(self._paths.stats(self._name)))

    def _call(self, step: str, **arguments: Any) -> None:
        for entry, settings in self._table.items():
            if entry.startswith(f"{step},"):
                receipt = Path(self._paths.outdir, "receipts", entry.replace(",", "/", 1) + ".json")
                run_job(settings, receipt, **arguments)


@cache
def _compilations() -> list[object]:
    """A list that grows whenever numba compiles a kernel, but not when it loads a cached one."""
    from numba.core import event

    listener = event.RecordingListener()
    event.register("numba:compile", listener)
    events: list[object] = listener.buffer
    return events


def run(config: dict[str, Any], steps: list[str], threads: int) -> dict[str, Any]:
    # Extraction does without numba, whose import would add to its memory.
    compilations = [] if steps == ["extract"] else _compilations()
    stages = Stages(config, threads)
    for step in steps:
        getattr(stages, step)()
    return {"compiled": bool(compilations)}


def result(config: dict[str, Any], steps: list[str], threads: int) -> Iterator[bytes]:
    """Yield what the last step made: the merges, or each record's ids."""
    paths = ResultPaths(config["outdir"])
    (name,) = config["outputs"]
    if steps[-1] == "train":
        yield from files.merges(paths.tokenizer(name))
    elif steps[-1] == "encode":
        for shard in indexes.shard_paths(Path(paths.token_index(name, "train"))):
            ids = open_shard(shard).ragged("input_ids")
            yield from (ids[record].astype("<u4").tobytes() for record in range(len(ids)))
