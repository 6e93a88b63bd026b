"""Adding background records to a genome's regions.

They come from all the chromosomes of a split, so the whole FASTA is surveyed first. Each has a
*partner*, a record of a region, whose length, strand and split it takes.
"""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from typing import Any, NamedTuple, TypeVar

import numpy as np
import pandas as pd

from seqmill.base.arrays import Array, Ragged, bounds_of
from seqmill.base.errors import SeqmillError, count_of
from seqmill.config.keys.fasta import FastaKeys
from seqmill.config.keys.genome import BackgroundKeys
from seqmill.genome.files.chromosomes import Chromosomes
from seqmill.genome.regions.drawing import GcBits, Wanted, draw
from seqmill.genome.regions.regions import Fields, Regions, place_names
from seqmill.genome.regions.sets import LetterSet
from seqmill.genome.regions.windows import cut_windows
from seqmill.genome.runs import Runs, keys_of
from seqmill.sources.base import LARGEST_BATCH, ReadState

GC_BINS = 50  # for the report
_COLUMNS = ["chromosome", "start", "end", "strand", "digest", "name", "fields"]

Item = TypeVar("Item")


class Placed(NamedTuple):
    """A group of chromosomes, with what is avoided on it and its regions."""

    chromosomes: Chromosomes
    avoided: Runs
    regions: Regions


class Background:
    """The background records of one FASTA file. Positions count through all its chromosomes."""

    def __init__(self, path: str, genome: Iterable[Placed], state: ReadState[FastaKeys]) -> None:
        assert state.options.background
        self._path, self._state, self._options = path, state, state.options
        split = self._options.split
        # Where records of two splits may lie side by side, their flanks must not meet either.
        self._gap = 2 * self._options.flank if split.fractions or split.columns else 0
        self._bits = GcBits()
        self._starts: list[Array] = []  # of the chromosomes
        self._pools: list[str] = []  # of the chromosomes
        self._free: list[Runs] = []
        self._partners: list[pd.DataFrame] = []
        for placed in genome:
            self._survey(placed)
            del placed  # before the next chromosome is read
        self._table = self._drawn(state.options.background)
        self._chromosomes_done = 0

    def add_to(self, regions: Regions, chromosomes: Chromosomes) -> Regions:
        """Add to the regions of the file's next chromosomes the background that lies there."""
        first = self._chromosomes_done
        self._chromosomes_done += len(chromosomes.names)
        low, high = self._table["chromosome"].searchsorted([first, self._chromosomes_done])
        table, count = self._table[low:high], len(regions)
        added = table["chromosome"] - first, table["start"], table["end"], table["strand"]
        known = regions.chromosome, regions.start, regions.end, regions.strand
        both = [np.r_[one, other] for one, other in zip(known, added, strict=True)]
        order = np.argsort(both[0], kind="stable")
        place = [column[order] for column in both]

        def describe(indexes: Array) -> tuple[list[str], list[Fields]]:
            names = place_names(chromosomes, *(column[indexes] for column in place))
            rows = order[indexes]
            described = zip(*regions.describe(rows[rows < count]), strict=True)
            inherited = iter(table["fields"].to_numpy()[rows[rows >= count] - count])
            fields = []
            for index, row in enumerate(rows.tolist()):
                names[index], own = (
                    next(described) if row < count else (names[index], next(inherited))
                )
                fields.append((own or {}) | {"background": row >= count})
            return names, fields

        def joined(of_regions: list[Item], column: str) -> list[Item]:
            items = [*of_regions, *table[column]]
            return [items[row] for row in order.tolist()]

        has_groups, owners = self._options.split.groups, regions.transcript
        return replace(
            Regions(*place, describe),  # type: ignore[call-arg]
            transcript=None if owners is None else np.r_[owners, np.full(len(table), -1)][order],
            is_background=order >= count,
            digests=None if regions.digests is None else joined(regions.digests, "digest"),
            group_names=joined(regions.describe(np.arange(count))[0], "name")
            if has_groups
            else None,
        )

    def _survey(self, placed: Placed) -> None:
        """Note the GC content, the free stretches and the partners on some chromosomes."""
        chromosomes, avoided, regions = placed
        flank, lengths = self._options.flank, chromosomes.letters.lengths
        firsts = self._bits.add(chromosomes.letters.values) + chromosomes.letters.bounds[:-1]
        unknown = LetterSet("unknown").on(chromosomes)
        free = Runs.merged(np.arange(len(lengths)), flank, lengths - flank).without(avoided)
        for chromosome, start, end, margin in (
            (unknown.chromosome, unknown.start, unknown.end, flank),
            (regions.chromosome, regions.start, regions.end, self._gap),
        ):
            free = free.without(
                Runs.merged(chromosome, np.maximum(start - margin, 0), end + margin)
            )
        chromosome, start, end = free.unpacked()
        self._free.append(Runs(firsts[chromosome] + start, firsts[chromosome] + end))
        unknown_runs = Runs(
            keys_of(unknown.chromosome, unknown.start), keys_of(unknown.chromosome, unknown.end)
        )
        self._partners += self._partners_on(placed, firsts, unknown_runs)
        self._starts.append(firsts)
        split = self._options.split
        # Where fields or groups decide the splits, only a partner's own chromosome is surely right.
        by_chromosome = split.groups or split.columns
        self._pools += [
            f"'{name}'" if by_chromosome else f"the split '{self._state.split_of(name)}'"
            for name in chromosomes.names
        ]

    def _partners_on(self, placed: Placed, firsts: Array, unknown: Runs) -> list[pd.DataFrame]:
        chromosomes, avoided, regions = placed
        options, found = self._options, []

        def known_bases(chromosome: Array, spans: Array) -> tuple[Array, Array, Array]:
            low, high = np.clip(spans, 0, chromosomes.letters.lengths[chromosome, None]).T
            hidden = unknown.covered(keys_of(chromosome, low), keys_of(chromosome, high))
            return low, high, high - low - hidden

        for windows in cut_windows(regions, options, avoided, 16 * LARGEST_BATCH, Counter()):
            chromosome, length = regions.chromosome[windows.region], np.diff(windows.core).ravel()
            kept = ~windows.is_reversed & (length > 0)
            if options.max_unknown is not None:
                known = known_bases(chromosome, windows.limits)[2]
                kept &= (windows.lengths - known) / np.maximum(
                    windows.lengths, 1
                ) <= options.max_unknown
            region, chromosome = windows.region[kept], chromosome[kept]
            low, high, known = known_bases(chromosome, windows.core[kept])
            table = pd.DataFrame(
                {
                    "chromosome": len(self._pools) + chromosome,
                    "at": firsts[chromosome] + low,
                    "within": high - low,
                    "known": known,
                    "length": length[kept],
                    "strand": regions.strand[region],
                }
            )
            found.append(table.assign(**self._inherited(regions, region)))
        return found

    def _inherited(self, regions: Regions, region: Array) -> dict[str, Any]:
        """Give what decides the splits of these regions' records, for their background to share."""
        split, columns = self._options.split, dict.fromkeys(("digest", "name", "fields"))
        if regions.digests is not None:
            columns["digest"] = pd.Series(
                [regions.digests[r] for r in region.tolist()], dtype=object
            )
        if split.groups or split.columns:
            columns["name"], fields = regions.describe(region)
            deciding = split.columns.values()
            columns["fields"] = [{k: own[k] for k in deciding if k in own} for own in fields]
        return columns

    def _drawn(self, keys: BackgroundKeys) -> pd.DataFrame:
        """Draw the records of every split, and give them in the order of the FASTA."""
        if not self._partners:
            return pd.DataFrame(columns=_COLUMNS, dtype=np.int64)
        partners, firsts = (
            pd.concat(self._partners, ignore_index=True),
            np.concatenate(self._starts),
        )
        gc = self._bits.count(partners["at"].to_numpy(), partners["within"].to_numpy())
        partners["gc"] = gc / np.maximum(partners["known"], 1)
        free = Runs(
            *(np.concatenate([getattr(r, edge) for r in self._free]) for edge in ("starts", "ends"))
        )
        pools, names = pd.factorize(pd.Index(self._pools))
        pool_of_run = pools[_chromosome_at(firsts, free.starts)]
        by_pool = Ragged(
            np.argsort(pool_of_run, kind="stable"),
            bounds_of(np.bincount(pool_of_run, minlength=len(names))),
        )
        drawn = []
        for _, own in partners.groupby(pools[partners["chromosome"]]):
            pool = int(pools[own["chromosome"].iloc[0]])
            random = np.random.PCG64([keys.seed, *str(names[pool]).encode()])
            shuffled = np.argsort(random.random_raw(len(own)), kind="stable")
            table = own.iloc[np.resize(shuffled, round(keys.ratio * len(own)))]
            wanted = Wanted(
                table["length"].to_numpy(), table["gc"].to_numpy() if keys.match == "gc" else None
            )
            runs = Runs(free.starts[by_pool[pool]], free.ends[by_pool[pool]])
            starts = draw(runs, wanted, self._bits, self._gap, random)
            if (starts < 0).any():
                raise SeqmillError(
                    f"{self._path}: `background` asks for {count_of(len(starts), 'record')} in "
                    f"{names[pool]}, and only {(starts >= 0).sum():,} fit. They hold only ACGT, "
                    "and touch no region, no `avoid` and no other. Lower `background.ratio`."
                )
            drawn.append(table.assign(at=starts))
        table = pd.concat(drawn).sort_values("at", ignore_index=True)
        at, length = table["at"].to_numpy(), table["length"].to_numpy()
        for kind, shares in (
            ("regions", partners["gc"]),
            ("background", self._bits.count(at, length) / length),
        ):
            counts = np.histogram(shares, GC_BINS, (0, 1))[0]
            self._state.gc_content[kind] = (counts + self._state.gc_content.get(kind, 0)).tolist()
        chromosome = _chromosome_at(firsts, at)
        del self._bits
        start = at - firsts[chromosome]
        return table.assign(chromosome=chromosome, start=start, end=start + length)[_COLUMNS]


def _chromosome_at(firsts: Array, positions: Array) -> Array:
    chromosome: Array = np.searchsorted(firsts, positions, "right") - 1
    return chromosome
