"""Sequences that are written as overlapping k-mers between spaces, as DNABERT's files are.

`ACG CGT GTA` spells ACGTA, while blocks such as `ACG TTA` are simply joined. Blocks can overlap by
chance, so which of the two a file holds is decided once, from many of its sequences.
"""

from collections.abc import Callable, Iterable
from itertools import pairwise

from seqmill.base.errors import SeqmillError, warn
from seqmill.config.input_files import InputFile
from seqmill.config.keys.dataset import DatasetKeys
from seqmill.sources.base import BadRecord, ReadState

SAMPLED_SEQUENCES = 200
LEAST_CONVINCING_LETTERS = 12  # that distinct k-mers share; chance gives that once in 16 million
LEAST_TELLING_LETTERS = 4  # and that once in 256 files
LONGEST_PLAUSIBLE_KMER = 8


class SpacedSequences:
    """Removes white space from one file's DNA or protein sequences, and counts the changes.

    `all_sequences` reads the file again. It is called only once a sequence has a space in it.
    """

    def __init__(
        self,
        infile: InputFile,
        state: ReadState[DatasetKeys],
        all_sequences: Callable[[], Iterable[str]],
    ) -> None:
        self._path = infile.path
        self._state = state
        self._all_sequences = all_sequences
        self._holds_kmers: bool | None = None

    def joined(self, text: str) -> str:
        """Return the sequence that the words spell, as overlapping k-mers or as plain blocks."""
        words = text.split()
        if len(words) < 2:
            return words[0] if words else ""
        if self._holds_kmers is None:
            self._holds_kmers, shared = _holds_kmers(self._all_sequences())
            if self._holds_kmers and shared < LEAST_TELLING_LETTERS:
                raise SeqmillError(
                    f"{self._path}: the words between spaces, as in {text.strip()[:40]!r}, overlap "
                    "like k-mers, but so few may do that by chance. Write the sequences without "
                    "spaces."
                )
            if self._holds_kmers and shared < LEAST_CONVINCING_LETTERS:
                warn(
                    f"{self._path}: all words between spaces overlap, and are read as k-mers, "
                    "though the file has few of them."
                )
        if not self._holds_kmers:
            if surely_overlap(words):
                raise BadRecord("this holds overlapping k-mers, but the rest of the file does not.")
            self._state.counts["spaces_removed"] += " " in text.strip() or "\t" in text.strip()
            return "".join(words)
        if (spelt := _spelt_by(words)) is None:
            raise BadRecord(f"the file holds overlapping k-mers, but {_first_break(words)}.")
        self._state.counts["kmers_joined"] += 1
        return spelt


def surely_overlap(words: list[str]) -> bool:
    """Tell whether words are overlapping k-mers, beyond what chance or a repeat gives."""
    if len(words) < 4 or len(words[0]) < 2 or words[0][1:].upper() != words[1][:-1].upper():
        return False
    distinct = len(set(map(str.upper, words)))
    shared = (distinct - 1) * (len(words[0]) - 1)
    return distinct >= 4 and shared >= LEAST_CONVINCING_LETTERS and _spelt_by(words) is not None


def _holds_kmers(sequences: Iterable[str]) -> tuple[bool, int]:
    """Tell whether a file holds overlapping k-mers, and how many shared letters show it."""
    sure = possible = impossible = longest_run = shared = 0
    for words in map(str.split, sequences):
        if len(words) < 2:
            continue
        if (spelt := _spelt_by(words)) is None:
            impossible += 1
        elif len(set(spelt.upper())) == 1:  # a run of one letter reads either way
            longest_run = max(longest_run, len(words[0]))
        else:
            possible += 1
            sure += surely_overlap(words)
            shared += (len(set(words)) - 1) * (len(words[0]) - 1)
        if possible + impossible >= SAMPLED_SEQUENCES:
            break
    holds = possible > 0 or longest_run <= LONGEST_PLAUSIBLE_KMER
    if impossible:
        holds = sure > impossible or possible > 3 * impossible
    return holds, shared


def _spelt_by(words: list[str]) -> str | None:
    """Return the sequence that these words spell as overlapping k-mers, or None if they do not."""
    k, count = len(words[0]), len(words)
    text = " ".join(words)
    if k < 2 or len(text) != count * (k + 1) - 1 or text[k :: k + 1].strip():
        return None
    spelt = text[:: k + 1] + words[-1][1:]
    upper, letters = text.upper(), spelt.upper()
    overlap = all(upper[at :: k + 1] == letters[at : at + count] for at in range(1, k))
    return spelt if overlap else None


def _first_break(words: list[str]) -> str:
    for before, after in pairwise(words):
        if len(before) < 2 or before[1:].upper() != after[:-1].upper():
            return f"here {after[:20]!r} does not follow on from {before[:20]!r}"
    return "these are not"
