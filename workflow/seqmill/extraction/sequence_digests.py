"""Hashes by which equal sequences are found."""

import hashlib

import numpy as np

from seqmill.base.arrays import Array, Ragged
from seqmill.data.alphabets import ALPHABETS

NO_DIGEST = b""


def sequence_digests(sequences: Ragged, alphabet: str) -> Array:
    """Give 16 bytes for each sequence, or NO_DIGEST for one of only unknown letters."""
    unknown = ALPHABETS[alphabet].unknown.encode() if alphabet in ALPHABETS else b""
    digests = (
        hashlib.sha256(sequence).digest()[:16] if sequence.lstrip(unknown) else NO_DIGEST
        for sequence in sequences.to_bytes()
    )
    return np.fromiter(digests, "S16", len(sequences))
