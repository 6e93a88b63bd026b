"""A glycan's graph: undirected, rooted at residue `a`, and with no edge for an uncertain bond."""

from functools import lru_cache
from itertools import combinations
from typing import NamedTuple

import numpy as np

from seqmill.base.arrays import Array
from seqmill.glycans import linkage_types
from seqmill.glycans.wurcs import End, Glycan, Linkage

NO_RESIDUE = NO_PATH = -1
LARGEST_CACHED = 32  # residues; small glycans share few shapes


class Topology(NamedTuple):
    """The distances between a glycan's residues, and which residue each linkage leads to."""

    distances: Array  # (residues, residues) hops; row 0 gives the depths
    children: list[int]  # for each linkage, its residue
    incoming: list[int]  # for each residue, the id of its linkage's type


def topology(glycan: Glycan) -> Topology:
    """Compute a glycan's distances, each linkage's child, and each residue's linkage type."""
    count = len(glycan.residues)
    edges = tuple(edge for linkage in glycan.linkages for edge in _edges(linkage))
    distances = distances_of(count, edges)
    depths = distances[0].tolist()

    children = []
    incoming = [(0, linkage_types.NONE)] * count  # (`_incoming_rank`, linkage type)
    for linkage in glycan.linkages:
        child = _child_end(glycan, linkage, depths)
        if child is None or child.residue is None:
            children.append(NO_RESIDUE)
            continue
        children.append(child.residue)
        rank = _incoming_rank(linkage, child.residue, depths)
        if rank > incoming[child.residue][0]:
            incoming[child.residue] = (rank, _linkage_type(glycan, linkage, child))
    return Topology(distances, children, [type_id for _, type_id in incoming])


def _edges(linkage: Linkage) -> list[tuple[int, int]]:
    """Return the pairs of residues that a linkage joins: none for a repeat or an uncertain end."""
    residues = [end.residue for end in linkage.ends if end.residue is not None]
    if linkage.repeat or len(residues) < len(linkage.ends):
        return []
    return list(combinations(sorted(set(residues)), 2))


def distances_of(count: int, edges: tuple[tuple[int, int], ...]) -> Array:
    """Return the matrix of hops between `count` residues, with NO_PATH where none connects them."""
    return (_cached_distances if count <= LARGEST_CACHED else _distances)(count, edges)


def _distances(count: int, edges: tuple[tuple[int, int], ...]) -> Array:
    neighbours: list[set[int]] = [set() for _ in range(count)]
    for one, other in edges:
        neighbours[one].add(other)
        neighbours[other].add(one)
    distances = [[NO_PATH] * count for _ in range(count)]
    for start, hops in enumerate(distances):
        hops[start] = 0
        reached = [start]
        for residue in reached:  # breadth first: the list grows as it is read
            for neighbour in neighbours[residue]:
                if hops[neighbour] == NO_PATH:
                    hops[neighbour] = hops[residue] + 1
                    reached.append(neighbour)
    return np.array(distances, np.int16)


_cached_distances = lru_cache(maxsize=16384)(_distances)


def _child_end(glycan: Glycan, linkage: Linkage, depths: list[int]) -> End | None:
    """Pick the end of a linkage that is its child, among those whose residue is certain.

    The deepest wins, then the one at its anomeric carbon, then the highest residue index.
    """
    best, child = None, None
    for end in linkage.ends:
        if end.residue is not None:
            anomeric = end.position == glycan.types[glycan.residues[end.residue]].anomeric_position
            key = (depths[end.residue], anomeric, end.residue)
            if best is None or key > best:
                best, child = key, end
    return child


def _incoming_rank(linkage: Linkage, child: int, depths: list[int]) -> int:
    """Score from 0 to 4 how well a linkage tells where its child hangs from.

    Where several linkages share a child, the first of the highest rank is its incoming one.
    """
    if len(linkage.ends) == 1:
        return 0  # a substituent
    residues = [end.residue for end in linkage.ends if end.residue is not None]
    if linkage.repeat or len(set(residues)) == 1 < len(residues):
        return 1
    if len(residues) < len(linkage.ends):
        return 2
    return 4 if min(depths[residue] for residue in residues) < depths[child] else 3


def _linkage_type(glycan: Glycan, linkage: Linkage, child: End) -> int:
    """Return a linkage's id in `linkage_types`, such as that of `b1-4`."""
    if linkage.repeat:
        return linkage_types.REPEAT
    if any(end.residue is None for end in linkage.ends):
        return linkage_types.UNCERTAIN_PARENT
    if linkage.bridge or len(linkage.ends) > 2:
        return linkage_types.BRIDGE
    parent = linkage.ends[linkage.ends[0] == child]
    assert child.residue is not None
    anomeric_position, anomer, _ = glycan.types[glycan.residues[child.residue]]
    through_anomer = anomeric_position is None or child.position in (anomeric_position, "?")
    if parent.residue == child.residue or not through_anomer:
        return linkage_types.OTHER
    name = f"{anomer}{child.position}-{parent.position}"
    return linkage_types.IDS.get(name, linkage_types.OTHER)
