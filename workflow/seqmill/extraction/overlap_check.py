"""Noticing records that are overlapping windows, which `fractions` would deal out to all splits."""

from bisect import bisect_right
from itertools import accumulate

from seqmill.base.arrays import Ragged

SAMPLED_RECORDS = 300
SAMPLED_LETTERS = 500_000
LEAST_OVERLAP = 20  # letters
LEAST_SHARE = 0.2  # of the sample, that starts within another record


class OverlapSample:
    """Keeps the first records of a file, and tells whether they overlap each other."""

    def __init__(self) -> None:
        self._sequences: list[bytes] = []
        self._room = SAMPLED_LETTERS

    def add(self, sequence: Ragged) -> None:
        for index in range(min(len(sequence), SAMPLED_RECORDS - len(self._sequences))):
            if len(sequence[index]) <= self._room:
                self._sequences.append(sequence[index].tobytes())
                self._room -= len(sequence[index])

    def overlaps(self) -> bool:
        sequences = list(dict.fromkeys(self._sequences))
        joined = b" ".join(sequences)
        starts = list(accumulate((len(sequence) + 1 for sequence in sequences), initial=0))

        def continues_another(sequence: bytes) -> bool:
            opening = sequence[:LEAST_OVERLAP]
            if len(opening) < LEAST_OVERLAP or len(set(opening)) < 3:
                return False
            found = -1
            for _ in range(10):  # a repeat may occur in many places
                if (found := joined.find(opening, found + 1)) < 0:
                    break
                other = bisect_right(starts, found) - 1
                rest = joined[found : starts[other + 1] - 1]
                if found > starts[other] and sequence.startswith(rest):
                    return True
            return False

        found = sum(map(continues_another, sequences))
        return found > 0 and found >= LEAST_SHARE * len(sequences)
