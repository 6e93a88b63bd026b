"""Assign each group of a dataset's records to a split."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from seqmill.base.arrays import Array, Ragged
from seqmill.base.errors import count_of, warn
from seqmill.config.keys.split import TRAIN
from seqmill.jobs.records import AssignGroups
from seqmill.splits.groups.balance import deal
from seqmill.splits.groups.group_file import GroupFile, strings_of
from seqmill.splits.groups.keys import KeyCounts, KeySplits, digests
from seqmill.splits.sequence_digests import NO_DIGEST

TOLERANCE = 0.1  # how far a split may miss its share, relative to it, without a warning
WORST_MISS = 0.5  # how far it may fall short, to keep equal sequences together


class Dealt(NamedTuple):
    """An assignment of groups to splits."""

    group: Array  # of each entry
    sizes: Array  # of each group, in records that `fractions` divides
    split: Array  # of each group


def run(job: AssignGroups) -> None:
    where = f"datasets.{job.dataset}"
    entries = KeyCounts.join([KeyCounts.read(Path(counts)) for counts in job.counts])
    names = entries.keys  # of each entry's group
    if path := job.group_file or (job.paths.clusters(job.dataset) if job.is_clustered else None):
        file = GroupFile(path)
        names = file.groups.take(file.rows_of(entries.keys))
    # Numbered by a seeded hash, so that the order of the input does not matter.
    hashes = digests(f"{job.seed}:{name}" for name in strings_of(names))
    group = np.unique(hashes, return_inverse=True)[1]
    named = group
    count, group = _count(group), _joined(group, entries.loci)
    if _count(group) < count:
        warn(
            f"{where}: regions that overlap share a split, so {count:,} groups "
            f"became {_count(group):,}."
        )

    shares = {name: share for name, share in sorted(job.fractions.items()) if name != TRAIN}
    shares[TRAIN] = 1 - sum(shares.values())
    wanted = np.array([*shares.values()])
    dealt = _deal_with_copies_together(_joined(group, entries.pairs), entries, wanted)
    # Where partners chain most groups together, pairs across two splits must be left out.
    are_apart = (entries.pairs != b"").any() and _largest_miss(dealt, wanted) > TOLERANCE
    if are_apart:  # both partners land in a split with the square of its share
        dealt = _deal(_joined(group, entries.sequences), entries, wanted**0.5 / (wanted**0.5).sum())
    group, sizes, split = dealt
    if sizes.any() and not are_apart:
        largest = _name_of(int(sizes.argmax()), group, names)
        _warn_of_unmet_shares(where, shares, split, sizes, largest)
    if len(both := np.unique(group[entries.is_stated & (sizes[group] > 0)])):
        warn(
            f"{where}: the input itself puts {count_of(len(both), 'group')} both in and outside "
            f"{TRAIN}, such as '{_name_of(both[0], group, names)}'. Groups stay together only "
            "within what `fractions` divides."
        )
    keys, firsts = np.unique(digests(strings_of(entries.keys)), return_index=True)
    KeySplits([*shares], keys, split[group[firsts]].astype(np.uint16), named[firsts]).write(
        Path(job.paths.group_splits(job.dataset))
    )


def _deal_with_copies_together(group: Array, entries: KeyCounts, shares: Array) -> Dealt:
    """Assign the groups to splits, treating groups that share a sequence as one.

    One common sequence can chain most groups together. They then stay apart, and the step `leakage`
    drops its copies from the held-out splits.
    """
    joined = _joined(group, np.where(entries.is_stated, NO_DIGEST, entries.sequences))
    together = _deal(joined, entries, shares)
    if _count(joined) == _count(group) or _largest_miss(together, shares) <= WORST_MISS:
        return together
    return min(together, _deal(group, entries, shares), key=lambda d: _largest_miss(d, shares))


def _deal(group: Array, entries: KeyCounts, shares: Array) -> Dealt:
    sizes = np.bincount(group, entries.records * ~entries.is_stated).astype(np.int64)
    split = np.full(len(sizes), len(shares) - 1)
    split[sizes > 0] = deal(sizes[sizes > 0], shares)
    return Dealt(group, sizes, split)


def _largest_miss(dealt: Dealt, shares: Array) -> float:
    """Return the worst shortfall of any split, as a fraction of the share that it asks for."""
    got = np.bincount(dealt.split, dealt.sizes, len(shares)) / max(dealt.sizes.sum(), 1)
    return float((1 - got / shares).max())


def _count(group: Array) -> int:
    return int(group.max(initial=-1)) + 1


def _joined(group: Array, links: Array) -> Array:
    """Merge the groups whose entries share a link, and renumber them. Empty links join nothing."""
    linked = links != b""
    if not linked.any():
        return group
    count, link = _count(group), np.unique(links[linked], return_inverse=True)[1]
    nodes = count + _count(link)
    edges = coo_array((np.ones(len(link), bool), (group[linked], count + link)), (nodes, nodes))
    return np.asarray(connected_components(edges, directed=False)[1][group])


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
