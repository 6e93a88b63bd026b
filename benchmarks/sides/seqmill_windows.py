"""seqmill's extraction of labelled windows, with its result in the form of OpenSpliceAI's."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from seqmill.data import indexes
from seqmill.data.records import LABELS, read_records
from sides.seqmill_steps import Stages


def run(config: dict[str, Any]) -> None:
    Stages(config, 1).extract()


def result(config: dict[str, Any]) -> Iterator[bytes]:
    windows = []
    (index,) = Path(config["outdir"]).glob(f"records/*/train/{indexes.NAME}")
    for records in map(read_records, indexes.shard_paths(index)):
        for letters, labels in zip(
            records.sequence.within(records.core).to_bytes(),
            records.tracks[LABELS].within(records.core).to_bytes(),
            strict=True,
        ):
            windows.append(letters + labels)
    yield from sorted(windows)
