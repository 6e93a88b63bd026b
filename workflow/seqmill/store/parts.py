"""Reading what a dataset's extraction jobs wrote: `parts/*.json`, which list their shards."""

from collections.abc import Collection
from pathlib import Path
from typing import Any

from seqmill.base.files import read_stored
from seqmill.store import indexes
from seqmill.store.receipts import read_receipt
from seqmill.store.result_paths import ResultPaths

Part = dict[str, Any]  # the content of a file in `parts/`


def extraction_receipts(paths: ResultPaths, dataset: str, jobs: dict[str, int]) -> list[str]:
    """Give the receipts of a dataset's extraction jobs. `jobs` has their number for each source."""
    return [paths.receipt(f"extract/{dataset},{s},{n}") for s in jobs for n in range(jobs[s])]


def part_files(paths: ResultPaths, dataset: str, source: str, jobs: int) -> list[Path]:
    """Give the `parts/*.json` files that the extraction jobs of one source wrote, in order."""
    receipts = map(Path, extraction_receipts(paths, dataset, {source: jobs}))
    files = (file for path in receipts for file in read_receipt(path) if file.suffix == ".json")
    return sorted(files, key=lambda file: int(file.stem))


def read_parts(paths: ResultPaths, dataset: str, jobs: dict[str, int]) -> dict[str, list[Part]]:
    """Give the parts of each source. `jobs` has the number of extraction jobs for each."""
    return {
        source: [
            read_stored(path, indexes.VERSION, "shards")
            for path in part_files(paths, dataset, source, count)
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
