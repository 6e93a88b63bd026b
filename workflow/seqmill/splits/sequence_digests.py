"""Hashing sequences, to find identical ones."""

import hashlib

import numpy as np

from seqmill.base.arrays import Array, Ragged
from seqmill.store.alphabets import ALPHABETS

NO_DIGEST = b""


def sequence_digests(sequences: Ragged, alphabet: str) -> Array:
    """Hash each sequence to 16 bytes. One with only unknown letters gets NO_DIGEST."""
    unknown = ALPHABETS[alphabet].unknown.encode() if alphabet in ALPHABETS else b""
    digests = (
        hashlib.sha256(sequence).digest()[:16] if sequence.lstrip(unknown) else NO_DIGEST
        for sequence in sequences.to_bytes()
    )
    return np.fromiter(digests, "S16", len(sequences))
