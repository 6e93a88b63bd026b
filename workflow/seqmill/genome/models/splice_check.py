"""Checking an annotation's introns against the genome."""

from collections import Counter

import numpy as np

from seqmill.base.errors import warn
from seqmill.genome.files.chromosomes import Chromosomes
from seqmill.genome.files.intervals import RowsByChromosome
from seqmill.genome.models.annotation import Annotation
from seqmill.store.figures.reading import describe_introns

LEAST_GT_AG = 0.9  # real annotations have 95% and more, and shifted ones next to none
_ON_PLUS, _ON_MINUS = (np.frombuffer(ends, np.uint8) for ends in (b"GTAG", b"CTAC"))


class SpliceCheck:
    """Counts distinct introns, and those that start with GT and end with AG."""

    def __init__(self, annotation: Annotation) -> None:
        self._path = annotation.file.path
        self._introns = annotation.introns.drop_duplicates(["code", "start", "end", "strand"])
        self._rows = RowsByChromosome(annotation.file, self._introns)

    def counts_on(self, chromosomes: Chromosomes) -> Counter[str]:
        rows, chromosome = self._rows.on(chromosomes)
        introns, first = self._introns.iloc[rows], chromosomes.letters.bounds[chromosome]
        start, end = introns["start"].to_numpy() + first, introns["end"].to_numpy() + first
        ends = chromosomes.letters.values[np.column_stack((start, start + 1, end - 2, end - 1))]
        is_minus = introns["strand"].to_numpy() < 0
        usual = (ends & 0xDF == np.where(is_minus[:, None], _ON_MINUS, _ON_PLUS)).all(axis=1)
        # A base before one intron and after another is a donor and an acceptor at once.
        twice = sum(
            len(np.intersect1d(start[side] - 1, end[side])) for side in (is_minus, ~is_minus)
        )
        return Counter(
            introns=len(rows),
            gt_ag_introns=int(usual.sum()),
            minus_introns=int(is_minus.sum()),
            donors_that_are_acceptors=twice,
        )

    def warn_if_few(self, counts: Counter[str], fasta: str) -> None:
        if counts["gt_ag_introns"] < LEAST_GT_AG * counts["introns"]:
            warn(
                f"{self._path}: only {describe_introns(counts)} in {fasta}, where nearly all "
                "should. Its coordinates may be shifted, or the files may be of different "
                "assemblies."
            )
