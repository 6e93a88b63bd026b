"""Regions from whole chromosomes, from the merged stretches of sets, or from one set's features."""

import numpy as np
import pandas as pd

from seqmill.base.arrays import Array
from seqmill.config.keys.fasta import FastaKeys
from seqmill.genome.files.chromosomes import Chromosomes
from seqmill.genome.files.intervals import past_the_end
from seqmill.genome.models.gene_models import GeneModels
from seqmill.genome.regions.of_transcripts import transcript_fields
from seqmill.genome.regions.regions import Fields, Regions, given, place_names, reject_lines
from seqmill.genome.regions.sets import AnySet, FileSet, Intervals, union_on
from seqmill.genome.runs import Runs, keys_of
from seqmill.sources.base import ReadState


class WholeRecords:
    """Makes a region of each FASTA record."""

    kind = "header"
    is_stranded = False

    def on(self, chromosomes: Chromosomes, avoided: Runs, state: ReadState[FastaKeys]) -> Regions:
        def describe(indexes: Array) -> tuple[list[str], list[Fields]]:
            return [chromosomes.names[index] for index in indexes.tolist()], [{}] * len(indexes)

        lengths = chromosomes.letters.lengths
        ones = np.ones_like(lengths)
        return Regions(np.arange(len(lengths)), ones - 1, lengths, ones, describe)


class Stretches:
    """Makes a region of each stretch that some sets cover, or with none, of each chromosome."""

    kind = "header"
    is_stranded = False

    def __init__(self, sets: list[AnySet]) -> None:
        self._sets = sets

    def on(self, chromosomes: Chromosomes, avoided: Runs, state: ReadState[FastaKeys]) -> Regions:
        lengths = chromosomes.letters.lengths
        whole = Runs.merged(np.arange(len(lengths)), 0, lengths)
        covered = union_on(self._sets, chromosomes) if self._sets else whole
        left = covered.without(avoided)
        sizes = (int((runs.ends - runs.starts).sum()) for runs in (covered, left))
        state.counts["avoided_bases"] += next(sizes) - next(sizes)
        place = (*left.unpacked(), np.ones(len(left), np.int64))

        def describe(indexes: Array) -> tuple[list[str], list[Fields]]:
            names = place_names(chromosomes, *(column[indexes] for column in place))
            return names, [{}] * len(names)

        return Regions(*place, describe)


class BedLines:
    """Makes a region of each BED line, on its strand."""

    kind = "BED line"

    def __init__(self, lines: FileSet) -> None:
        self._lines = lines
        self.is_stranded = bool(lines.table["strand"].any())

    def on(self, chromosomes: Chromosomes, avoided: Runs, state: ReadState[FastaKeys]) -> Regions:
        found = self._lines.on(chromosomes, keeps_width=True)
        table, lengths = self._lines.table.iloc[found.row], chromosomes.letters.lengths
        start, end = table["start"].to_numpy(), table["end"].to_numpy()
        outside = np.flatnonzero(np.minimum(start + 1, end) > lengths[found.chromosome]).tolist()
        faults = {
            row: past_the_end(chromosomes, found.chromosome[row], end[row]) for row in outside
        }
        kept = reject_lines(faults, table["line"].to_numpy(), self._lines.file, state)
        place, table = _place(found.select(kept)), table[kept]

        def describe(indexes: Array) -> tuple[list[str], list[Fields]]:
            names = place_names(chromosomes, *(column[indexes] for column in place))
            cells = zip(
                *(table[key].iloc[indexes].tolist() for key in ("name", "score")), strict=True
            )
            return names, [given(name=name, score=score) for name, score in cells]

        return Regions(*place, describe)


class FeaturePlaces:
    """Makes a region of `width` bases at each distinct place of some features, on its strand."""

    kind = "feature"
    is_stranded = True

    def __init__(self, features: FileSet, models: GeneModels) -> None:
        self._features = features
        self._models = models

    def on(self, chromosomes: Chromosomes, avoided: Runs, state: ReadState[FastaKeys]) -> Regions:
        found = self._features.on(chromosomes, keeps_width=True)
        places = pd.Series(keys_of(2 * found.chromosome + (found.strand < 0), found.start))
        found = found.select(~places.duplicated().to_numpy())
        found = found.select(np.lexsort((-found.strand, found.start, found.chromosome)))
        place = _place(found)

        def describe(indexes: Array) -> tuple[list[str], list[Fields]]:
            names = place_names(chromosomes, *(column[indexes] for column in place))
            owners = found.transcript[indexes]
            fields = iter(transcript_fields(self._models, owners[owners >= 0]))
            return names, [next(fields) if owner >= 0 else {} for owner in owners.tolist()]

        return Regions(*place, describe)


def _place(found: Intervals) -> tuple[Array, Array, Array, Array]:
    return found.chromosome, found.start, found.end, np.where(found.strand < 0, -1, 1)
