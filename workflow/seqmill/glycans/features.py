"""Each token's place in its glycan: its residue, residue type, depth and linkage type.

A token belongs to the unit of the notation in which it starts.
"""

from array import array

import numpy as np

from seqmill.base.arrays import Array, Ragged, bounds_of
from seqmill.glycans import linkage_types
from seqmill.glycans.parser import UNITS, parse
from seqmill.glycans.topology import NO_PATH, NO_RESIDUE, topology


def glycan_features(sequence: Ragged, token_starts: Array) -> tuple[dict[str, Array], Ragged]:
    """Return the per-token features by name, and each glycan's residue distances, flattened.

    `token_starts` gives where each token starts in `sequence.values`.
    """
    # `unit_residues` indexes the three arrays below, which span the batch. Index 0 is no residue.
    unit_lengths, unit_residues, unit_types = array("i"), array("i"), array("h")
    numbers, depths, incoming = (
        array("h", [NO_RESIDUE]),
        array("h", [NO_PATH]),
        array("h", [linkage_types.NONE]),
    )
    distances = [np.empty(0, np.int16)]
    for text in sequence.to_strings():
        glycan = parse(text)
        graph = topology(glycan)
        first, residues = len(numbers), range(len(glycan.residues))
        lengths = list(map(len, UNITS.findall(text)))
        # A final slash with no linkage after it is a unit too.
        children = graph.children or [NO_RESIDUE] * text.endswith("/")

        unit_lengths.extend(lengths)
        unit_residues.extend([0] * (1 + len(glycan.types)))
        unit_residues.extend(range(first, first + len(residues)))
        unit_residues.extend([0 if child < 0 else first + child for child in children])
        unit_types.extend(range(-1, len(glycan.types)))
        unit_types.extend(glycan.residues)
        unit_types.extend([-1 if child < 0 else glycan.residues[child] for child in children])
        numbers.extend(residues)
        depths.extend(graph.distances[0].tolist())
        incoming.extend(graph.incoming)
        distances.append(graph.distances.ravel())

    units = np.searchsorted(np.cumsum(unit_lengths), token_starts, "right")
    owners = np.asarray(unit_residues)[units]
    per_token = {
        "residue_ids": np.asarray(numbers)[owners],
        "unique_res_ids": np.asarray(unit_types)[units],
        "branch_depths": np.asarray(depths)[owners],
        "linkage_types": np.asarray(incoming)[owners],
    }
    sizes = np.array([len(matrix) for matrix in distances[1:]], np.int64)
    return per_token, Ragged(np.concatenate(distances), bounds_of(sizes))
