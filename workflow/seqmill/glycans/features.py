"""Each token's place in its glycan: its residue, residue type, depth and linkage type.

A token belongs to the unit of the notation in which it starts.
"""

from array import array
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from seqmill.base.arrays import Array, Ragged, bounds_of
from seqmill.glycans import iupac, linkage_types, wurcs
from seqmill.glycans.topology import NO_PATH, NO_RESIDUE, distances_of, topology


class _Described(NamedTuple):
    """A glycan's units and residues, in either notation."""

    unit_lengths: Iterable[int]
    unit_residues: list[int]  # or NO_RESIDUE
    unit_types: list[int]  # or -1
    distances: Array
    incoming: list[int]  # for each residue, the id of its linkage's type


def glycan_features(sequence: Ragged, token_starts: Array) -> tuple[dict[str, Array], Ragged]:
    """Return the per-token features by name, and each glycan's residue distances, flattened.

    `token_starts` gives where each token starts in `sequence.values`.
    """
    unit_lengths, unit_residues, unit_types = array("i"), array("h"), array("h")
    incoming, unit_counts, distances = array("h"), array("i"), []
    for text in sequence.to_strings():
        glycan = _of_wurcs(text) if text.startswith("WURCS") else _of_iupac(text)
        unit_lengths.extend(glycan.unit_lengths)
        unit_residues.extend(glycan.unit_residues)
        unit_types.extend(glycan.unit_types)
        unit_counts.append(len(glycan.unit_types))
        incoming.extend(glycan.incoming)
        distances.append(glycan.distances)

    sizes = np.array(list(map(len, distances)), np.int64)
    flat = np.concatenate([np.empty(0, np.int16), *(matrix.ravel() for matrix in distances)])
    matrices = Ragged(flat, bounds_of(sizes**2))
    units = np.searchsorted(np.cumsum(unit_lengths), token_starts, "right")
    glycans = np.repeat(np.arange(len(sizes)), unit_counts)[units]
    residues = np.asarray(unit_residues)[units]

    def of_residues(values: Array, firsts: Array, otherwise: int) -> Array:
        return np.where(residues < 0, otherwise, values.take(firsts[glycans] + residues))

    per_token = {
        "residue_ids": residues,
        "unique_res_ids": np.asarray(unit_types)[units],
        "branch_depths": of_residues(flat, matrices.bounds, NO_PATH),  # a matrix's first row
        "linkage_types": of_residues(np.asarray(incoming), bounds_of(sizes), linkage_types.NONE),
    }
    return per_token, matrices


def _of_wurcs(text: str) -> _Described:
    glycan = wurcs.parse(text)
    graph = topology(glycan)
    # A final slash with no linkage after it is a unit too.
    children = graph.children or [NO_RESIDUE] * text.endswith("/")
    residues = [*[NO_RESIDUE] * (1 + len(glycan.types)), *range(len(glycan.residues)), *children]
    types = [*range(-1, len(glycan.types)), *glycan.residues]
    types += [-1 if child < 0 else glycan.residues[child] for child in children]
    lengths = map(len, wurcs.UNITS.findall(text))
    return _Described(lengths, residues, types, graph.distances, graph.incoming)


def _of_iupac(text: str) -> _Described:
    names, linkages, parents, units, owners = iupac.parse(text)
    numbers: dict[str, int] = {}
    types = [numbers.setdefault(name, len(numbers)) for name in names] + [-1]
    edges = tuple([edge for edge in enumerate(parents) if edge[1] >= 0])
    incoming = list(map(iupac.linkage_type, linkages, parents))
    unit_types = [types[owner] for owner in owners]
    return _Described(
        map(len, units), owners, unit_types, distances_of(len(names), edges), incoming
    )
