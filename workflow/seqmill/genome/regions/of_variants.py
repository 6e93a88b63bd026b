"""Regions around the variants of a VCF."""

from itertools import takewhile
from operator import eq

import numpy as np
import pandas as pd

from seqmill.base.arrays import Array, Ragged
from seqmill.config.keys.fasta import FastaKeys
from seqmill.genome.files.chromosomes import Chromosomes
from seqmill.genome.files.intervals import OTHER_ASSEMBLY, RowsByChromosome, past_the_end
from seqmill.genome.files.vcf import Vcf
from seqmill.genome.regions.regions import Fields, Regions, given, reject_lines
from seqmill.genome.runs import Runs
from seqmill.sources.base import ReadState
from seqmill.store.alphabets import DNA

# VCF writes one of its bases in place of such a letter of the genome.
_BASES_OF = {"R": "AG", "Y": "CT", "S": "CG", "W": "AT", "K": "GT", "M": "AC"}
_BASES_OF |= {"B": "CGT", "D": "AGT", "H": "ACT", "V": "ACG"}


class Variants:
    """Makes a region of `window` bases around each ALT allele of a VCF."""

    kind = "variant"
    is_stranded = False

    def __init__(self, vcf: Vcf, window: int) -> None:
        self.vcf = vcf
        self._window = window
        self._rows = RowsByChromosome(vcf.file, vcf.file.table)

    def on(self, chromosomes: Chromosomes, avoided: Runs, state: ReadState[FastaKeys]) -> Regions:
        rows, chromosome = self._rows.on(chromosomes)
        file = self.vcf.file
        has_bases = file.table["has_bases"].to_numpy()[rows]
        state.counts["alleles_without_bases"] += int((~has_bases).sum())
        table, chromosome = file.table.iloc[rows[has_bases]], chromosome[has_bases]
        faults = _faults(table, chromosome, chromosomes)
        kept = reject_lines(faults, table["line"].to_numpy(), file, state)
        table, chromosome = table[kept], chromosome[kept]

        alleles = list(map(_without_shared_end, table["ref"].tolist(), table["alt"].tolist()))
        ref, alt = (Ragged.of_strings([pair[side] for pair in alleles]) for side in (0, 1))
        unchanged = np.array(
            [_shared_start(*p) * (len(p[0]) == len(p[1]) > 1) for p in alleles], int
        )
        room = self._window - self._window // 2
        state.counts.update(
            variants_past_the_window=int((np.maximum(ref.lengths, alt.lengths) > room).sum()),
            variants_that_failed_a_filter=int((~table["filter"].isin(["PASS", ".", ""])).sum()),
        )

        def describe(indexes: Array) -> tuple[list[str], list[Fields]]:
            keys = ("start", "ref", "alt", "id", "filter", "info", "allele")
            columns = (table[key].iloc[indexes].tolist() for key in keys)
            names, fields = [], []
            for index, start, ref, alt, name, passed, text, allele in zip(
                chromosome[indexes].tolist(), *columns, strict=True
            ):
                names.append(f"{chromosomes.names[index]}:{start + 1}:{ref}:{alt}")
                known = given(variant=names[-1], variant_id=name, filter=passed)
                info, taken = self.vcf.info_fields(text, allele), {"allele", *known}
                fields.append(known | {f"info.{k}" if k in taken else k: info[k] for k in info})
            return names, fields

        start = table["start"].to_numpy() - self._window // 2
        place = (start, start + self._window, np.ones_like(start))
        return Regions(
            chromosome,
            *place,
            describe,
            ref=ref,
            alt=alt,
            unchanged=np.minimum(unchanged, room - 1),
        )


def _without_shared_end(ref: str, alt: str) -> tuple[str, str]:
    """Trim two alleles at their ends, down to one base: `CTTG` and `CTG` give `CT` and `C`."""
    spare = min(len(ref), len(alt)) - 1
    shared = spare and min(_shared_start(ref[::-1], alt[::-1]), spare)
    return ref[: len(ref) - shared], alt[: len(alt) - shared]


def _shared_start(one: str, other: str) -> int:
    return sum(takewhile(bool, map(eq, one, other)))


def _faults(table: pd.DataFrame, chromosome: Array, chromosomes: Chromosomes) -> dict[int, str]:
    """Give the reason for each variant that lies past the end, or whose REF is not the genome's."""
    faults, letters, lengths = {}, chromosomes.letters.values.data, chromosomes.letters.lengths
    offsets = table["start"].to_numpy() + chromosomes.letters.bounds[chromosome]
    variants = zip(offsets.tolist(), table["start"].tolist(), table["ref"].tolist(), strict=True)
    for row, (offset, start, ref) in enumerate(variants):
        found = bytes(letters[offset : offset + len(ref)]) if start >= 0 else b""
        if found.translate(DNA.table) != ref.encode().translate(DNA.table):
            shown = found.decode(errors="replace").upper()
            if not _may_stand_for(shown, ref):
                faults[row] = (
                    f"REF is {ref[:40]}, but {chromosomes.path} has {shown[:40] or 'nothing'} at "
                    f"{chromosomes.names[chromosome[row]]}:{start + 1}. {OTHER_ASSEMBLY}"
                )
    ends = table["end"].to_numpy()
    past = np.flatnonzero(ends > lengths[chromosome]).tolist()
    return faults | {row: past_the_end(chromosomes, chromosome[row], ends[row]) for row in past}


def _may_stand_for(letters: str, ref: str) -> bool:
    pairs = zip(letters, ref, strict=False)
    return len(letters) == len(ref) and all(b in a + _BASES_OF.get(a, "") for a, b in pairs)
