"""A simulated genome of any size: a real FASTA once, then draws from a Markov model of it."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

import dna
from seqmill.base.arrays import Array
from seqmill.base.kernels import kernel

ORDER = 11
CHAINS = 32  # drawn side by side, so that their waits for memory overlap
LONGEST_GENOME_MB = 3100  # a larger input has several genomes' chromosomes


def write(path: Path, source: Path, megabases: float) -> int:
    """Write a FASTA of this size, and give its number of bases."""
    genomes = int(np.ceil(megabases / LONGEST_GENOME_MB))
    lengths = dna.chromosome_lengths(megabases / genomes) * genomes
    dna.write_fasta(path, records(b"".join(dna.read_fasta(source)), lengths))
    return sum(lengths)


def records(source: bytes, lengths: Iterable[int], seed: int = 0) -> Iterator[bytes]:
    """Records of these lengths: first the source, and then draws from its model."""
    digits = np.frombuffer(source.translate(bytes.maketrans(b"ACGT", b"\0\1\2\3"), b"N"), np.uint8)
    counts = _count_followers(digits) + 0.25  # any base may follow a context that is rare
    shares = counts.cumsum(axis=1)[:, :3] / counts.sum(axis=1, keepdims=True)
    thresholds = np.minimum(shares * 256, 255).round().astype(np.uint8)
    for number, length in enumerate(lengths):
        real, source = source[:length], source[length:]
        steps = -(-(length - len(real)) // CHAINS)
        random = np.random.default_rng([seed, number])
        draws = random.bit_generator.random_raw(steps * CHAINS // 8).view(np.uint8)
        drawn = _draw(thresholds, draws, random.integers(4**ORDER, size=CHAINS), dna.ACGT)
        yield real + drawn.ravel()[: length - len(real)].tobytes()


@kernel
def _count_followers(digits: Array) -> Array:
    counts, context = np.zeros((4**ORDER, 4), np.float32), 0
    for digit in digits:
        counts[context, digit] += 1
        context = (context << 2 | digit) & (4**ORDER - 1)
    return counts


@kernel
def _draw(thresholds: Array, draws: Array, contexts: Array, letters: Array) -> Array:
    steps = len(draws) // CHAINS
    drawn = np.empty((CHAINS, steps), np.uint8)
    for step in range(steps):
        for chain in range(CHAINS):
            context, draw = contexts[chain], draws[step * CHAINS + chain]
            digit = 0
            for column in range(3):
                digit += draw >= thresholds[context, column]
            drawn[chain, step] = letters[digit]
            contexts[chain] = (context << 2 | digit) & (4**ORDER - 1)
    return drawn
