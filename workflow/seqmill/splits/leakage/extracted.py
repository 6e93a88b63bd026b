"""Finding the extracted splits that the leakage check compares."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from seqmill.base.arrays import Array
from seqmill.jobs.records import CompareSplits
from seqmill.store.parts import Part, extracted_folder, extracted_shards, read_parts


@dataclass(frozen=True, eq=False)
class ExtractedSplit:
    dataset: str
    name: str
    shards: list[dict[str, Any]]  # as an index lists them
    paths: list[Path]
    is_drawn: Array  # for each record, whether `fractions` chose it

    def __len__(self) -> int:
        return len(self.is_drawn)


def extracted_splits(job: CompareSplits) -> Iterator[ExtractedSplit]:
    """Yield every split of every dataset in the job's mix."""
    for name, dataset in job.mix.items():
        parts = read_parts(job.paths, name, dataset.extraction_jobs)
        for split in dataset.splits:
            shards = extracted_shards(parts, split)
            folder = extracted_folder(job.outdir, name, split, dataset.staged)
            is_drawn = np.broadcast_to(split in dataset.drawn, sum(s["records"] for s in shards))
            if len(is_named := _named_among_drawn(parts, split)):
                is_drawn = ~is_named
            paths = [folder / shard["file"] for shard in shards]
            yield ExtractedSplit(name, split, shards, paths, is_drawn)


def _named_among_drawn(parts: dict[str, list[Part]], split: str) -> Array:
    """Mark the records that a field put in a split. Empty unless `fractions` fills it too."""
    flags = (part.get("is_named", {}).get(split, "") for some in parts.values() for part in some)
    is_named: Array = np.frombuffer("".join(flags).encode(), np.uint8) == ord("1")
    return is_named
