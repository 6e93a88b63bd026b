"""Reading and describing the figures on leakage between a dataset's splits."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from seqmill.base.errors import count_of
from seqmill.base.files import read_stored
from seqmill.store.result_paths import ResultPaths

VERSION = 1
K, PROTEIN_K = 21, 12
KMER_LENGTHS = {"dna": K, "protein": PROTEIN_K}  # other alphabets' records are compared whole
# Shares of a record's letters. Unless the config sets one, a split that `fractions` draws has the
# first as its threshold, and any other split, or a stated action, has the second.
NEAR_COPY, LEAK = 0.9, 0.5
BINS = 10
SAMPLED_BASES = 8_000_000  # of each split that is only reported on
MOST_INDEXED = 80_000_000  # k-mers in memory at a time
BYTES_PER_KMER = 15
DROPPED_LIST = "leaked.txt"

Figures = dict[str, Any]  # `splits.SPLIT.leakage` of `stats.json`


class Duplicates(NamedTuple):
    """How many sequences two splits have in common."""

    splits: tuple[str, str]
    shared: int  # distinct sequences
    records: tuple[int, int]  # that hold one of them, in each split

    def describe(self) -> str:
        one, other = (count_of(count, "record") for count in self.records)
        found = f"{count_of(self.shared, 'sequence')}, in {one} and {other}" if self.shared else "0"
        return f"exact duplicates between {self.splits[0]} and {self.splits[1]}: {found}"


class Baseline(NamedTuple):
    """Leakage from repeats alone, with the last 4 Mb of human chrX's first 70 Mb held out."""

    length: int  # of the records
    leaked: float  # at a threshold of 0.5
    near_copies: float


BASELINES = [Baseline(100, 0.29, 0.14), Baseline(1000, 0.26, 0.08), Baseline(10_000, 0.21, 0.0)]


def read_leakage(outdir: Path, dataset: str) -> dict[str, Any]:
    """Read a dataset's `duplicates`, and by split its `figures`, `dropped` and kept `shards`."""
    path = Path(ResultPaths(str(outdir)).leakage(dataset))
    return read_stored(path, VERSION, "figures", "shards")


def read_duplicates(outdir: Path, dataset: str) -> list[Duplicates]:
    return list(map(Duplicates._make, read_leakage(outdir, dataset)["duplicates"]))


def leakages_in(stats: dict[str, Any]) -> Iterator[tuple[str, str, Figures]]:
    """Yield each dataset and split that was measured, with its figures, from a `stats.json`."""
    for split, split_stats in stats["splits"].items():
        single = {stats["dataset"]: split_stats["leakage"]} if "leakage" in split_stats else {}
        for dataset, figures in split_stats.get("leakage_by_dataset", single).items():
            if figures["measured"]:
                yield dataset, split, figures


def describe_leakage(split: str, figures: Figures) -> str:
    measured, records = figures["measured"], figures["records"]
    whole = count_of(measured, "record")
    whole = whole if measured == records else f"a sample of {whole}"

    def part(key: str) -> str:
        return f"{figures[key]:,} ({figures[key] / max(measured, 1):.1%})"

    text = f"leakage in {split}: {part('leaked')} of {whole}; near-copies: {part('near_copies')}"
    if "homologues" in figures:
        text += f"; with a homologue in train: {figures['homologues']:,}"
    if figures["dropped"]:
        text += f"; dropped: {figures['dropped']:,}"
    if unmeasurable := figures["unmeasurable"]:
        text += f"; too short or too masked to tell: {unmeasurable:,}"
    return text


def describe_baseline(figures: Figures) -> str:
    """Give the baseline for the record length that is nearest to this split's."""
    mean = max(figures["mean_length"], 1)
    length, leaked, near = min(
        BASELINES, key=lambda baseline: abs(math.log(baseline.length / mean))
    )
    return (
        "Repeats count as leaks, so a mammal's genome never comes out clean. In windows of "
        f"{length:,} bases of human chrX, with none masked, {leaked:.0%} have half of their bases "
        f"found, and {near:.0%} are near-copies."
    )
