"""Finding each variant's `ref` row and its `alt` row."""

import re

import numpy as np

from seqmill.base.arrays import Array
from seqmill.base.errors import SeqmillError
from seqmill.rows.opened_split import OpenedSplit

_ALLELE = re.compile(rb"(.*):(ref|alt)(:rc)?", re.DOTALL)


def variant_pairs(split: OpenedSplit) -> Array:
    """Give the positions of each `ref` row and its `alt`, as (pairs, 2) in the order of `ref`.

    A `ref` is stored before its `alt`, though a shard may end between them.
    """
    waiting: dict[tuple[bytes, bytes | None], int] = {}
    pairs, first, has_alleles = [], 0, False
    for shard in split.shards():
        table = shard.read("rows")
        if "chrom_length" in shard:  # only a genome has variants, and packed rows have no place
            names = shard.ragged("names").take(table[:, 0]).to_bytes()
            for row, found in enumerate(map(_ALLELE.fullmatch, names)):
                if not found:
                    continue
                if table[row, 1]:
                    raise SeqmillError(f"{split}: an allele has several rows. Raise `max_length`.")
                has_alleles = True
                if found[2] == b"ref":
                    waiting[found[1], found[3]] = first + row
                elif (ref := waiting.pop((found[1], found[3]), None)) is not None:
                    pairs.append((ref, first + row))
        first += len(table)
    if not has_alleles:
        raise SeqmillError(f"{split}: its rows are not the alleles of `variants`.")
    positions = split.positions_of(np.array(pairs, np.int64).ravel()).reshape(-1, 2)
    in_order: Array = positions[np.argsort(positions[:, 0])].astype(np.int64)
    return in_order
