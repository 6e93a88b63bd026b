"""Tracks, which have one number per base, from bigWig or bedGraph."""

from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np

from seqmill.base.arrays import Array
from seqmill.base.errors import SeqmillError
from seqmill.config.keys.genome import TrackKeys
from seqmill.genome.files.bed import read_bedgraph
from seqmill.genome.files.bigwig import BYTE_ORDERS, BigWig
from seqmill.genome.files.chromosomes import Chromosomes
from seqmill.genome.runs import Runs, keys_of


class BedGraph:
    """Holds a bedGraph whole, and answers as a `BigWig` does."""

    def __init__(self, path: str, aliases: Mapping[str, str]) -> None:
        self.path, self._file = path, read_bedgraph(path, aliases)
        self.is_empty = not len(self._file.table)
        table = self._file.table.query("end > start")
        starts, ends = keys_of(table["code"], table["start"]), keys_of(table["code"], table["end"])
        order = np.argsort(starts, kind="stable")
        for run in np.flatnonzero(starts[order][1:] < ends[order][:-1])[:1]:
            first, second = sorted(table["line"].to_numpy()[order[run : run + 2]])
            raise SeqmillError(
                f"{path}, line {second:,}: this overlaps line {first:,}, so a base would have two "
                "values."
            )
        values = self._file.table.pop("value")[table.index].to_numpy()
        order = order[~np.isnan(values[order])]
        self._runs, self._values = Runs(starts[order], ends[order]), values[order]

    def features(self) -> dict[str, int]:
        return self._file.features()

    def check(self, chromosomes: Chromosomes) -> int:
        """Raise if an interval starts past its chromosome's end. Count those that only end so."""
        self._file.require_within(chromosomes, may_overhang=True)
        return len(self._file.overhanging(chromosomes)[0])

    def groups_of(self, chromosomes: Chromosomes) -> Array:
        return self._file.codes_of(chromosomes)

    def runs_over(self, wanted: Runs) -> Iterator[tuple[Runs, Array]]:
        yield self._runs, self._values


TrackFile = BigWig | BedGraph


def open_track(keys: TrackKeys, aliases: Mapping[str, str]) -> TrackFile:
    with Path(keys.path).open("rb") as file:
        is_bigwig = file.read(4) in BYTE_ORDERS
    track = BigWig(keys.path, aliases) if is_bigwig else BedGraph(keys.path, aliases)
    if track.is_empty and keys.missing is None:
        raise SeqmillError(
            f"{keys.path} has no intervals. If it is meant to be empty, give the track "
            f"'{keys.name}' the value of its bases, as `missing: 0`."
        )
    return track
