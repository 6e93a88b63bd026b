"""Hashing regions for `split.fractions`, so that overlapping ones share a split."""

import hashlib
from dataclasses import replace

import numpy as np

from seqmill.base.arrays import Array
from seqmill.genome.files.chromosomes import Chromosomes
from seqmill.genome.records.segments import COMPLEMENT
from seqmill.genome.regions.regions import Regions
from seqmill.genome.runs import extents, keys_of, overlap_groups
from seqmill.sources.base import LARGEST_BATCH
from seqmill.store.alphabets import DNA

_OTHER_STRAND = COMPLEMENT.translate(DNA.table)


def with_split_digests(
    chromosomes: Chromosomes, regions: Regions, flank: int, are_whole: bool
) -> Regions:
    """Give each region the SHA-256 of the stretch that it and the regions overlapping it cover.

    A whole FASTA record gets the same hash as in a plain FASTA dataset. Any other stretch gets the
    lesser of its two strands' hashes, so that copies on opposite strands stay together too.
    """
    lengths = chromosomes.letters.lengths[regions.chromosome]
    reach = regions.last_end + flank
    if regions.alt is not None and regions.ref is not None:  # a deletion pulls bases in
        reach = reach + np.maximum(regions.ref.lengths - regions.alt.lengths, 0)
    groups = overlap_groups(
        *(
            keys_of(regions.chromosome, np.clip(at, 0, lengths))
            for at in (regions.start - flank, reach)
        )
    )
    first = chromosomes.letters.bounds[regions.chromosome]
    spans = extents(
        groups, *(first + np.clip(at, 0, lengths) for at in (regions.start, regions.last_end))
    )
    digests = []
    for low, high in zip(*spans, strict=True):
        letters = chromosomes.letters.values[low:high]
        digest = _digest(letters, DNA.table)
        digests.append(digest if are_whole else min(digest, _digest(letters[::-1], _OTHER_STRAND)))
    return replace(regions, digests=[digests[group] for group in groups.tolist()])


def _digest(letters: Array, table: bytes) -> bytes:
    digest = hashlib.sha256()
    for start in range(0, len(letters), LARGEST_BATCH):
        digest.update(letters[start : start + LARGEST_BATCH].tobytes().translate(table))
    return digest.digest()
