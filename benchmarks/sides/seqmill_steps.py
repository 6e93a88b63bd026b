"""seqmill's steps, on a config with one dataset, one tokenizer and one output."""

import time
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

from in_process import InProcess
from seqmill.data import indexes
from seqmill.data.token_shards import open_shard
from sides import results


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
    mill = InProcess(config, threads)
    (name,) = config["outputs"]
    seconds = {}
    for step in steps:
        started = time.perf_counter()
        getattr(mill, step)(name)
        seconds[step] = time.perf_counter() - started
    return {"steps": seconds, "compiled": bool(compilations)}


def result(config: dict[str, Any], steps: list[str], threads: int) -> Iterator[bytes]:
    """That of the last step: merges, each record's ids, or the export's bytes."""
    paths = InProcess(config).paths
    ((name, output),) = config["outputs"].items()
    if steps[-1] == "train":
        yield from results.merges(paths.tokenizer(name))
    elif steps[-1] == "encode":
        for shard in indexes.shard_paths(Path(paths.token_index(name, "train"))):
            ids = open_shard(shard).ragged("input_ids")
            yield from (ids[record].astype("<u4").tobytes() for record in range(len(ids)))
    elif steps[-1] == "export":
        for export in output.get("export", []):
            for file in sorted(Path(paths.stats(name)).with_name(export).iterdir()):
                yield from results.blocks(file)
