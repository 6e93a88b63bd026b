"""Refusing a genome whose records would be far larger than the genome itself."""

from collections.abc import Callable, Iterable

import numpy as np

from seqmill.base.errors import SeqmillError
from seqmill.config.input_files import InputFile
from seqmill.config.keys.fasta import FastaKeys
from seqmill.genome.files.chromosomes import Chromosomes
from seqmill.genome.regions.background import Placed
from seqmill.genome.regions.regions import Regions
from seqmill.sources import growth
from seqmill.sources.base import ReadState

LONGEST_PADDING = 10_000_000  # bases of N, where a record passes an end of its chromosome


class GrowthCheck:
    """Adds up the letters of a file's records before they are made, and refuses too many.

    The first chromosomes need not be typical. So once their records grow too large, the whole file
    is read for its true total. An ordinary config never pays for that second reading.
    """

    def __init__(
        self,
        infile: InputFile,
        state: ReadState[FastaKeys],
        place_again: Callable[[], Iterable[Placed]],
    ) -> None:
        self._infile = infile
        self._state = state
        self._place_again = place_again
        self._letters_read = self._letters = 0
        self._has_passed = False

    def add(self, chromosomes: Chromosomes, regions: Regions) -> None:
        letters_read, letters = self._count([(chromosomes, regions)])
        self._letters_read += letters_read
        self._letters += letters
        self._require_little_padding(chromosomes, regions)
        always_allowed = growth.allowed_letters(0, self._state.files_at_least)
        usual = max(growth.MOST_GROWTH * self._letters_read, always_allowed)
        if self._letters > usual and not self._has_passed:
            growth.require_within_limit(self._infile.path, *self._totals(), self._state)
            self._has_passed = True

    def _require_little_padding(self, chromosomes: Chromosomes, regions: Regions) -> None:
        past_the_end = regions.last_end - chromosomes.letters.lengths[regions.chromosome]
        overhangs = np.maximum(-regions.start, past_the_end) + self._state.options.flank
        if (longest := int(overhangs.max(initial=0))) > LONGEST_PADDING:
            name = chromosomes.names[regions.chromosome[overhangs.argmax()]]
            estimate = growth.describe_estimate(*self._totals(), self._state.options)
            raise SeqmillError(
                f"{self._infile.path}: {estimate} A record would reach {longest:,} bases past an "
                f"end of '{name}', which become N, and the limit is {LONGEST_PADDING:,}. Make the "
                "records or their flanks shorter."
            )

    def _totals(self) -> tuple[int, int]:
        return self._count((placed.chromosomes, placed.regions) for placed in self._place_again())

    def _count(self, groups: Iterable[tuple[Chromosomes, Regions]]) -> tuple[int, int]:
        """Count the letters of these chromosomes, and those of the records made from them."""
        letters_read = letters = 0
        for chromosomes, regions in groups:
            letters_read += len(chromosomes.letters.values)
            letters += growth.letters_in_windows(regions.end - regions.start, self._state.options)
        return letters_read, letters
