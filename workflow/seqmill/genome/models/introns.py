"""Reading introns' ends in the genome: to check an annotation, and to find missing strands."""

from collections import Counter
from collections.abc import Iterable

import numpy as np
import pandas as pd

from seqmill.base.arrays import Array
from seqmill.genome.files.chromosomes import Chromosomes
from seqmill.genome.files.intervals import RowsByChromosome
from seqmill.genome.models.gene_models import GeneModels

_USUAL = (b"GTAG",)
_TELLING = (b"GTAG", b"GCAG", b"ATAC")
_COMPLEMENT = bytes.maketrans(b"ACGT", b"TGCA")


class IntronEnds:
    """Reads the first two and the last two bases of some introns."""

    def __init__(self, models: GeneModels, introns: pd.DataFrame) -> None:
        self._introns = introns
        self._rows = RowsByChromosome(models.file, introns)

    def on(self, chromosomes: Chromosomes) -> tuple[pd.DataFrame, Array]:
        """Give the introns on these chromosomes, with `start` and `end` as indexes of letters.

        Also gives each one's four bases on the + strand, in upper case.
        """
        rows, chromosome = self._rows.on(chromosomes)
        introns, first = self._introns.iloc[rows], chromosomes.letters.bounds[chromosome]
        start, end = introns["start"].to_numpy() + first, introns["end"].to_numpy() + first
        ends = chromosomes.letters.values[np.column_stack((start, start + 1, end - 2, end - 1))]
        ends = np.where(ends & 0xDF == ord("U"), ord("T"), ends & 0xDF).astype(np.uint8)
        return introns.assign(start=start, end=end), ends.view("S4").ravel()

    def counts_on(self, chromosomes: Chromosomes) -> Counter[str]:
        """Count the introns, those that read GT-AG, and those on the - strand."""
        introns, ends = self.on(chromosomes)
        is_minus = introns["strand"].to_numpy() < 0
        usual = _strands_shown(ends, _USUAL) == np.where(is_minus, -1, 1)
        # A base before one intron and after another is a donor and an acceptor at once.
        sides = (introns[is_minus], introns[~is_minus])
        twice = sum(len(np.intersect1d(side["start"] - 1, side["end"])) for side in sides)
        return Counter(
            introns=len(introns),
            gt_ag_introns=int(usual.sum()),
            minus_introns=int(is_minus.sum()),
            donors_that_are_acceptors=twice,
        )


def distinct_introns(models: GeneModels) -> IntronEnds:
    introns = models.introns().drop_duplicates(["code", "start", "end", "strand"])
    return IntronEnds(models, introns[introns["strand"] != 0])


def lacks_strands(models: GeneModels) -> bool:
    """Tell whether a kept transcript has introns and no strand."""
    return bool(len(_unstranded(models)))


def count_unstranded(models: GeneModels, codes: Array) -> int:
    """Count those of them that lie on these chromosomes."""
    return int(models.file.count_by_code(_unstranded(models))[codes].sum())


def _unstranded(models: GeneModels) -> pd.DataFrame:
    table = models.transcripts
    return table[table["kept"] & (table["strand"] == 0) & pd.Series(models.is_spliced, table.index)]


def find_strands(models: GeneModels, genome: Iterable[Chromosomes]) -> None:
    """Give each transcript with no strand the one on which most of its introns can be spliced."""
    introns = models.introns()
    unstranded = IntronEnds(models, introns[introns["strand"] == 0])
    for chromosomes in genome:
        models.file.require_within(chromosomes, may_overhang=False)
        found, ends = unstranded.on(chromosomes)
        votes = (
            pd.Series(_strands_shown(ends, _TELLING)).groupby(found["transcript"].to_numpy()).sum()
        )
        models.set_strands(votes.index.to_numpy(), np.sign(votes.to_numpy()))


def _strands_shown(ends: Array, spliced: tuple[bytes, ...]) -> Array:
    """Give 1 for ends that are among `spliced`, -1 for those that are so on the other strand."""
    turned = [pair[::-1].translate(_COMPLEMENT) for pair in spliced]
    strands: Array = np.isin(ends, spliced).astype(np.int64) - np.isin(ends, turned)
    return strands
