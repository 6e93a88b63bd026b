"""Reading what a dataset's extraction jobs wrote: `parts/*.json`, which list their shards."""

from collections.abc import Collection
from pathlib import Path
from typing import Any

from seqmill.base.files import read_stored
from seqmill.data import indexes
from seqmill.data.receipts import extracted_parts

Part = dict[str, Any]  # the content of a file in `parts/`


def read_parts(outdir: Path, dataset: str, jobs: dict[str, int]) -> dict[str, list[Part]]:
    """Give the parts of each source. `jobs` has the number of extraction jobs for each."""
    return {
        source: [
            read_stored(path, indexes.VERSION, "shards")
            for path in extracted_parts(outdir, dataset, source, count)
        ]
        for source, count in jobs.items()
    }


def extracted_folder(outdir: Path, dataset: str, split: str, staged: Collection[str]) -> Path:
    """Give the folder that extraction writes a split's shards to."""
    return outdir / ("staged" if split in staged else "records") / dataset / split


def extracted_shards(parts: dict[str, list[Part]], split: str) -> list[dict[str, Any]]:
    """Give the entries of a split's shards, in order."""
    by_split = (part["shards"] for source_parts in parts.values() for part in source_parts)
    return [shard for listed in by_split for shard in listed.get(split, [])]
