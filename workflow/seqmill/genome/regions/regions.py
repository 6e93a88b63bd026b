"""Where a genome's records lie: whole chromosomes, transcripts, BED lines, or around variants."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from seqmill.base.arrays import Array, Ragged
from seqmill.base.errors import warn
from seqmill.config.input_files import InputFile
from seqmill.config.keys.fasta import FastaKeys
from seqmill.genome.files.bed import NO_SUMMIT
from seqmill.genome.files.chromosomes import Chromosomes
from seqmill.genome.files.intervals import (
    OTHER_ASSEMBLY,
    IntervalFile,
    RowsByChromosome,
    past_the_end,
)
from seqmill.genome.files.vcf import Vcf
from seqmill.genome.models.annotation import Annotation
from seqmill.sources.base import ReadState
from seqmill.store.alphabets import DNA

Fields = dict[str, Any]


@dataclass(frozen=True)
class Regions:
    """The regions on one group of chromosomes. Each array has one item per region."""

    chromosome: Array  # an index of the group
    start: Array
    end: Array
    strand: Array  # 1 or -1
    # For a slice of the regions: their names, and their fields.
    describe: Callable[[slice], tuple[list[str], list[Fields]]]
    transcript: Array | None = None  # a row of `Annotation.transcripts`
    ref_length: Array | None = None  # of the variant in the region's middle
    alt: Ragged | None = None


class WholeRecords:
    """Makes a region of each FASTA record."""

    kind = "header"  # what messages call the owner of a record's fields

    def on(self, chromosomes: Chromosomes, state: ReadState[FastaKeys]) -> Regions:
        lengths = chromosomes.letters.lengths

        def describe(part: slice) -> tuple[list[str], list[Fields]]:
            names = chromosomes.names[part]
            return names, [{}] * len(names)

        ones = np.ones_like(lengths)
        return Regions(np.arange(len(lengths)), ones - 1, lengths, ones, describe)


class TranscriptRegions:
    """Makes a region of each transcript, or of each gene's longest."""

    kind = "transcript"

    def __init__(self, annotation: Annotation, only_longest: bool) -> None:
        self._annotation = annotation
        table = annotation.transcripts[~annotation.transcripts["wraps"]]
        if only_longest:
            self._warn_of_missing_genes()
            longest = (table["end"] - table["start"]).groupby(table["gene"]).idxmax()
            table = table.loc[np.sort(longest)]
        self._table = table
        self._rows = RowsByChromosome(annotation.file, table)
        names = pd.Series(annotation.spell(table["name"].to_numpy()), dtype="str")
        if len(repeats := names[names.duplicated() & (names != "")]):
            warn(
                f"{annotation.file.path}: transcripts in different places share an id, such as "
                f"'{repeats.iloc[0]}' ({len(repeats):,} in all). Each is a record of its own."
            )

    def on(self, chromosomes: Chromosomes, state: ReadState[FastaKeys]) -> Regions:
        rows, chromosome = self._rows.on(chromosomes)
        table, file_name = self._table.iloc[rows], Path(self._annotation.file.path).name

        def describe(part: slice) -> tuple[list[str], list[Fields]]:
            chosen = table.iloc[part]
            spelt, genes = (
                self._annotation.spell(chosen[key].to_numpy()) for key in ("name", "gene")
            )
            names = [
                n or f"{file_name}:{line}" for n, line in zip(spelt, chosen["line"], strict=True)
            ]
            pairs = zip(names, genes, strict=True)
            return names, [{"transcript": name, "gene": gene or name} for name, gene in pairs]

        return Regions(chromosome, *_place(table), describe, transcript=table.index.to_numpy())

    def _warn_of_missing_genes(self) -> None:
        annotation = self._annotation
        shared = annotation.introns.duplicated(["code", "start", "end", "strand"]).any()
        every = pd.concat([annotation.transcripts["gene"], annotation.left_out["gene"]])
        if shared and every.is_unique:
            warn(
                f"{annotation.file.path}: each transcript has a gene of its own, though some share "
                "introns. So `longest_transcripts` keeps every isoform."
            )


class BedRegions:
    """Makes a region of each BED line, or of `width` bases around its summit or middle."""

    kind = "BED line"

    def __init__(self, file: IntervalFile, width: int | None) -> None:
        self._file = file
        self._width = width
        self._rows = RowsByChromosome(file, file.table)

    def on(self, chromosomes: Chromosomes, state: ReadState[FastaKeys]) -> Regions:
        rows, chromosome = self._rows.on(chromosomes)
        table = self._file.table.iloc[rows]
        faults = _past_ends(table, chromosome, chromosomes)
        table, chromosome = _without(faults, table, chromosome, self._file, state)
        start, end, strand = _place(table)
        if self._width:
            summit = table["summit"].to_numpy()
            middle = np.where(summit == NO_SUMMIT, (start + end) // 2, start + summit)
            start = middle - self._width // 2
            end = start + self._width

        def describe(part: slice) -> tuple[list[str], list[Fields]]:
            places = zip(
                *(column[part].tolist() for column in (chromosome, start, end, strand)), strict=True
            )
            names = [
                f"{chromosomes.names[index]}:{low}-{high}" + "(-)" * (sign < 0)
                for index, low, high, sign in places
            ]
            cells = zip(*(table[key].iloc[part].tolist() for key in ("name", "score")), strict=True)
            return names, [_given(name=name, score=score) for name, score in cells]

        return Regions(chromosome, start, end, strand, describe)


class VariantRegions:
    """Makes a region of `window` bases around each ALT allele of a VCF."""

    kind = "variant"

    def __init__(self, vcf: Vcf, window: int) -> None:
        self._vcf = vcf
        self._window = window
        self._rows = RowsByChromosome(vcf.file, vcf.file.table)

    def on(self, chromosomes: Chromosomes, state: ReadState[FastaKeys]) -> Regions:
        rows, chromosome = self._rows.on(chromosomes)
        file = self._vcf.file
        has_bases = file.table["has_bases"].to_numpy()[rows]
        state.counts["alleles_without_bases"] += int((~has_bases).sum())
        table, chromosome = file.table.iloc[rows[has_bases]], chromosome[has_bases]
        faults = _past_ends(table, chromosome, chromosomes)
        faults = _wrong_refs(table, chromosome, chromosomes) | faults
        table, chromosome = _without(faults, table, chromosome, file, state)

        alt = Ragged.of_strings(table["alt"].tolist())
        first = table["start"].to_numpy()
        ref_length, room = table["end"].to_numpy() - first, self._window - self._window // 2
        state.counts.update(
            variants_past_the_window=int((np.maximum(ref_length, alt.lengths) > room).sum()),
            variants_that_failed_a_filter=int((~table["filter"].isin(["PASS", ".", ""])).sum()),
        )

        def describe(part: slice) -> tuple[list[str], list[Fields]]:
            keys = ("start", "ref", "alt", "id", "filter", "info", "allele")
            columns = (table[key].iloc[part].tolist() for key in keys)
            names, fields = [], []
            for index, start, ref, alt, name, passed, text, allele in zip(
                chromosome[part].tolist(), *columns, strict=True
            ):
                names.append(f"{chromosomes.names[index]}:{start + 1}:{ref}:{alt}")
                known = _given(variant=names[-1], variant_id=name, filter=passed)
                info, taken = self._vcf.info_fields(text, allele), {"allele", *known}
                fields.append(known | {f"info.{k}" if k in taken else k: info[k] for k in info})
            return names, fields

        start = first - self._window // 2
        place = (start, start + self._window, np.ones_like(start))
        return Regions(chromosome, *place, describe, ref_length=ref_length, alt=alt)


def _place(table: pd.DataFrame) -> tuple[Array, Array, Array]:
    return table["start"].to_numpy(), table["end"].to_numpy(), np.where(table["strand"] < 0, -1, 1)


def _given(**cells: Any) -> Fields:
    return {key: cell for key, cell in cells.items() if cell not in ("", ".")}


def _past_ends(table: pd.DataFrame, chromosome: Array, chromosomes: Chromosomes) -> dict[int, str]:
    ends = table["end"].to_numpy()
    faulty = np.flatnonzero(ends > chromosomes.letters.lengths[chromosome]).tolist()
    return {row: past_the_end(chromosomes, chromosome[row], ends[row]) for row in faulty}


def _wrong_refs(table: pd.DataFrame, chromosome: Array, chromosomes: Chromosomes) -> dict[int, str]:
    faults, letters = {}, chromosomes.letters.values.data
    offsets = table["start"].to_numpy() + chromosomes.letters.bounds[chromosome]
    variants = zip(offsets.tolist(), table["start"].tolist(), table["ref"].tolist(), strict=True)
    for row, (offset, start, ref) in enumerate(variants):
        found = bytes(letters[offset : offset + len(ref)]) if start >= 0 else b""
        if found.translate(DNA.table) != ref.encode().translate(DNA.table):
            faults[row] = (
                f"REF is {ref[:40]}, but {chromosomes.path} has "
                f"{found[:40].decode(errors='replace').upper() or 'nothing'} at "
                f"{chromosomes.names[chromosome[row]]}:{start + 1}. {OTHER_ASSEMBLY}"
            )
    return faults


def _without(
    faults: dict[int, str],
    table: pd.DataFrame,
    chromosome: Array,
    file: IntervalFile,
    state: ReadState[FastaKeys],
) -> tuple[pd.DataFrame, Array]:
    """Raise at the first faulty row or, with `on_error: skip`, list them and return the rest."""
    infile, lines = InputFile(file.path, Path(file.path).name, 0), table["line"].to_numpy()
    for row in sorted(faults):
        state.reject(infile, f"line {lines[row]:,}", faults[row])
    kept = ~np.isin(np.arange(len(table)), list(faults))
    return table[kept], chromosome[kept]
