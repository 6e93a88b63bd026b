"""Hashing sequences, to find identical ones."""

import hashlib

import numpy as np

from seqmill.base.arrays import Array, Ragged
from seqmill.glycans.notations import same_for_every_spelling
from seqmill.store.alphabets import ALPHABETS

NO_DIGEST = b""


def comparable(sequences: Ragged, alphabet: str, are_pairs: bool = False) -> list[bytes]:
    """Give texts that are equal where the sequences are the same. Both of a pair get the pair's."""
    texts = sequences.to_bytes()
    if are_pairs:
        pairs = (b"\0".join(sorted(pair)) for pair in zip(texts[::2], texts[1::2], strict=True))
        return [text for text in pairs for _ in range(2)]
    return list(map(same_for_every_spelling, texts)) if alphabet == "glycan" else texts


def sequence_digests(sequences: Ragged, alphabet: str, are_pairs: bool = False) -> Array:
    """Hash each sequence to 16 bytes. One with only unknown letters gets NO_DIGEST."""
    unknown = ALPHABETS[alphabet].unknown.encode() if alphabet in ALPHABETS else b""
    digests = (
        hashlib.sha256(sequence).digest()[:16] if sequence.lstrip(unknown) else NO_DIGEST
        for sequence in comparable(sequences, alphabet, are_pairs)
    )
    return np.fromiter(digests, "S16", len(sequences))
