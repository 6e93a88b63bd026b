"""Give each group of a dataset's records its split."""

from pathlib import Path

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from seqmill.base.arrays import Array, Ragged
from seqmill.base.errors import count_of, warn
from seqmill.config.datasets import TRAIN
from seqmill.config.registry import Settings
from seqmill.extraction.groups.balance import deal
from seqmill.extraction.groups.group_file import GroupFile, strings_of
from seqmill.extraction.groups.keys import KeyCounts, KeySplits, digests

TOLERANCE = 0.1  # of a split's share, that its size may be off without a warning


def run(settings: Settings, counts: list[Path], splits: Path) -> None:
    where, entries = f"datasets.{settings['name']}", KeyCounts.join([*map(KeyCounts.read, counts)])
    names = entries.keys  # of each entry's group
    if settings["file"]:
        file = GroupFile(settings["file"])
        names = file.groups.take(file.rows_of(entries.keys))
    # Numbered by a seeded hash, so that the order of the input does not matter.
    hashes = digests(f"{settings['seed']}:{name}" for name in strings_of(names))
    group = _joined_where_overlapping(np.unique(hashes, return_inverse=True)[1], entries, where)
    sizes = np.bincount(group, entries.records * ~entries.is_stated).astype(np.int64)

    shares = {name: share for name, share in sorted(settings["fractions"].items()) if name != TRAIN}
    shares[TRAIN] = 1 - sum(shares.values())
    split = np.full(len(sizes), len(shares) - 1)
    split[sizes > 0] = deal(sizes[sizes > 0], np.array([*shares.values()]))
    if sizes.any():
        largest = _name_of(int(sizes.argmax()), group, names)
        _warn_of_unmet_shares(where, shares, split, sizes, largest)
    if len(both := np.unique(group[entries.is_stated & (sizes[group] > 0)])):
        warn(
            f"{where}: the input itself puts {count_of(len(both), 'group')} both in and outside "
            f"{TRAIN}, such as '{_name_of(both[0], group, names)}'. Groups stay together only "
            "within what `fractions` divides."
        )
    keys, firsts = np.unique(digests(strings_of(entries.keys)), return_index=True)
    KeySplits([*shares], keys, split[group[firsts]].astype(np.uint16)).write(splits)


def _joined_where_overlapping(group: Array, entries: KeyCounts, where: str) -> Array:
    """Give one number to the groups whose regions overlap in a genome."""
    if not (entries.loci != b"").any():
        return group
    count, locus = int(group.max()) + 1, np.unique(entries.loci, return_inverse=True)[1]
    nodes = count + int(locus.max()) + 1
    edges = coo_array((np.ones(len(group), bool), (group, count + locus)), (nodes, nodes))
    remaining, joined = connected_components(edges, directed=False)
    if remaining < count:
        warn(
            f"{where}: regions that overlap share a split, so {count:,} groups "
            f"became {remaining:,}."
        )
    return np.asarray(joined[group])


def _name_of(number: int, group: Array, names: Ragged) -> str:
    return min(strings_of(names.select(group == number)))[:60]


def _warn_of_unmet_shares(
    where: str, shares: dict[str, float], split: Array, sizes: Array, largest: str
) -> None:
    total, got = int(sizes.sum()), np.bincount(split, sizes, len(shares)).astype(np.int64).tolist()
    unmet = [
        f"{name} asks for {share * 100:.4g}% and got {count / total:.1%}"
        for (name, share), count in zip(shares.items(), got, strict=True)
        if abs(count - share * total) > max(TOLERANCE * share * total, 1)
    ]
    if unmet:
        warn(
            f"{where}: groups stay whole, so `fractions` cannot be met: {'; '.join(unmet)}. The "
            f"largest group of {np.count_nonzero(sizes):,}, '{largest}', has {sizes.max():,} of "
            f"the {total:,} records."
        )
