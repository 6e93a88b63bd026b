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
from seqmill.config.keys.split import TRAIN
from seqmill.jobs.whole_run import Report
from seqmill.store import indexes
from seqmill.store.figures.statistics import Totals
from seqmill.store.receipts import read_warnings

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
    held_out: dict[str, Array]  # how often each id occurs in a split other than `train`, if any

    @property
    def datasets(self) -> list[str]:
        named = self.stats["dataset"]
        return [named] if isinstance(named, str) else list(named)


def read_output(folder: Path) -> Output:
    stats = read_json(folder / "stats.json")
    tally, held_out = Totals(), dict[str, Array]()
    for split in stats["splits"]:
        tally.add(own := Totals.of_split(folder / "shards" / split / indexes.NAME))
        # A size that is chosen by `test` would flatter it, so any other split comes first.
        if split != TRAIN and np.any(own.ids) and held_out.keys() <= {"test"}:
            held_out = {split: own.ids}
    with_rows = [split for split, figures in stats["splits"].items() if figures["rows"]]
    sample = _sample_row(folder, with_rows[0]) if with_rows else None
    return Output(folder.name, stats, tally, sample, held_out)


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
    gc_content: dict[str, Array]  # histograms of regions and of their background, if there is one


def read_extraction(job: Report, dataset: str) -> Extraction:
    """Gather a dataset's reading counts, warnings and number of records."""
    paths = (job.paths.record_index(dataset, split) for split in job.used_splits[dataset])
    listed = [indexes.read_index(Path(path)) for path in paths]
    by_source = {index["source"]: Counter[str](index["reading"]) for index in listed}
    receipts = map(job.paths.receipt, job.jobs_that_warn[dataset])
    warnings = [warning for receipt in receipts for warning in read_warnings(Path(receipt))]
    records = sum(shard["records"] for index in listed for shard in index["shards"])
    counts = sum(by_source.values(), Counter[str]())
    histograms = {index["source"]: index["gc_content"] for index in listed if "gc_content" in index}
    kinds = next(iter(histograms.values()), ())
    gc = {kind: np.sum([found[kind] for found in histograms.values()], axis=0) for kind in kinds}
    return Extraction(counts, list(dict.fromkeys(warnings)), records, gc)
