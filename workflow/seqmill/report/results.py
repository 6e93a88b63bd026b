"""Reading the results for the report."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from seqmill.api import show
from seqmill.api.reader import open_output, preview
from seqmill.base.arrays import Array
from seqmill.base.files import read_json
from seqmill.config.datasets import of_output
from seqmill.config.registry import Settings
from seqmill.data import indexes
from seqmill.data.receipts import read_warnings
from seqmill.data.result_paths import ResultPaths
from seqmill.data.statistics import Totals

SAMPLE_TOKENS = 48
ROWS_SEARCHED = 200  # for one with a site


@dataclass(frozen=True)
class Sample:
    """An excerpt of one row, which the report shows as an example of its output."""

    id: str
    place: str | None
    label: str | None
    part: slice
    length: int
    lines: dict[str, list[str]]
    classes: list[int]  # of each token; -100 also where there are no labels


@dataclass(frozen=True)
class Output:
    """What the report shows of one output. `stats` is the content of its `stats.json`."""

    name: str
    stats: dict[str, Any]
    tally: Totals
    sample: Sample | None

    @property
    def datasets(self) -> list[str]:
        return of_output(self.stats)


@dataclass(frozen=True)
class Training:
    """How well a BPE tokenizer compresses its training text at each vocabulary size."""

    name: str
    type: str
    asked_size: int
    sizes: Array  # of the vocabulary, from no merge to all
    symbols_per_token: Array


def read_output(folder: Path) -> Output:
    stats = read_json(folder / "stats.json")
    tally = Totals()
    for split in stats["splits"]:
        tally.add(Totals.of_split(folder / "shards" / split / indexes.NAME))
    with_rows = [split for split, figures in stats["splits"].items() if figures["rows"]]
    return Output(
        folder.name, stats, tally, _sample_row(folder, with_rows[0]) if with_rows else None
    )


def _sample_row(folder: Path, split: str) -> Sample:
    """Pick a row to show: an early one with a label above 0 if any, else the middle one."""
    rows = open_output(folder, split)
    row = preview(rows, len(rows) // 2)
    if "labels" in row:
        searched = (preview(rows, index) for index in range(min(len(rows), ROWS_SEARCHED)))
        row = next((other for other in searched if (other["labels"] > 0).any()), row)
    part = show.excerpt(row, SAMPLE_TOKENS)
    return Sample(
        show.escape_and_shorten(row["id"], 120),
        show.place(row) if "chrom" in row else None,
        show.record_label(rows, row) if "label" in row else None,
        part,
        row["length"],
        show.token_lines(rows, row, part),
        show.token_classes(row)[part].tolist(),
    )


@dataclass(frozen=True)
class Extraction:
    """What reading a dataset left out or changed, and the warnings that its jobs gave."""

    counts: Counter[str]
    warnings: list[str]
    records: int


def read_extraction(
    outdir: Path,
    dataset: str,
    splits: list[str],
    jobs: dict[str, int],
    other_steps: list[str],
    outputs: list[Output],
) -> Extraction:
    """Gather a dataset's reading counts, warnings and number of records.

    `jobs` has the number of extraction jobs for each key of the dataset's `path`. `other_steps`
    have run once for the dataset, and may have warnings too.
    """
    paths = ResultPaths(str(outdir))
    listed = [indexes.read_index(Path(paths.record_index(dataset, split))) for split in splits]
    by_source = {index["source"]: Counter[str](index["reading"]) for index in listed}
    receipts = [
        paths.receipt("extract", dataset=dataset, source=source, job=str(job))
        for source in by_source
        for job in range(jobs[source])
    ]
    receipts += [paths.receipt(step, dataset=dataset) for step in other_steps]
    receipts += [paths.receipt("index_records", dataset=dataset, split=split) for split in splits]
    # These jobs give the warnings about what the labels mean.
    users = (output.name for output in outputs if dataset in output.datasets)
    receipts += [paths.receipt("index_tokens", name=name, split=splits[0]) for name in users]
    warnings = [warning for receipt in receipts for warning in read_warnings(Path(receipt))]
    records = sum(shard["records"] for index in listed for shard in index["shards"])
    counts = sum(by_source.values(), Counter[str]())
    return Extraction(counts, list(dict.fromkeys(warnings)), records)


def read_training(folder: Path, settings: Settings) -> Training:
    """Compute a BPE tokenizer's compression at each vocabulary size, from its `training.json`.

    Every smaller vocabulary is a prefix of the merge list, so one run tells them all.
    """
    record = read_json(folder / "training.json")
    size = read_json(folder / "tokenizer_config.json")["seqmill"]["vocab_size"]
    base = size - len(record["replaced"])
    tokens = record["symbols"] - np.cumsum([0, *record["replaced"]])
    asked = settings["vocab_size"] or base + settings["num_merges"]
    sizes = np.arange(base, size + 1)
    return Training(folder.name, settings["type"], asked, sizes, record["symbols"] / tokens)
