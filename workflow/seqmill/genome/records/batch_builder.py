"""Making a batch of records from windows: their letters, labels, tracks, names and fields."""

from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from seqmill.base.arrays import Array, Ragged, bounds_of
from seqmill.base.errors import SeqmillError
from seqmill.config.input_files import InputFile
from seqmill.config.keys.fasta import FastaKeys
from seqmill.genome.files.chromosomes import Chromosomes
from seqmill.genome.records.labels import base_labels, record_labels
from seqmill.genome.records.segments import Segments, copy_spans, variant_offsets
from seqmill.genome.records.track_values import TrackValues
from seqmill.genome.regions.of_sets import WholeRecords
from seqmill.genome.regions.regions import Fields, Regions
from seqmill.genome.regions.windows import GenomeWindows
from seqmill.genome.side_files import SideFiles
from seqmill.sources.base import LONGEST_RECORD, Batch, ReadState, Windows
from seqmill.sources.fasta.header_fields import parse_fields
from seqmill.sources.fasta.record_fields import RecordFields
from seqmill.store.records import BASE, LABELS, SOFT_MASK, Records, spans_of

ALLELES = ("ref", "alt")
LARGEST_TRACKS = 4_000_000_000  # bytes for one record


class BatchBuilder:
    """Makes records from windows on a group of chromosomes.

    `first_number` is the number of regions in the file's earlier groups.
    """

    def __init__(
        self,
        infile: InputFile,
        state: ReadState[FastaKeys],
        files: SideFiles,
        chromosomes: Chromosomes,
        regions: Regions,
        first_number: int,
    ) -> None:
        self._infile = infile
        self._options = state.options
        self._files = files
        self._chromosomes = chromosomes
        self._regions = regions
        self._first_number = first_number
        self._classes = files.classes_on(chromosomes)
        self._tracks = TrackValues(files.tracks, chromosomes, state.threads)

    def build(self, windows: GenomeWindows, record_fields: RecordFields) -> Batch:
        regions, (distinct, inverse) = self._regions, np.unique(windows.region, return_inverse=True)
        region_names, region_fields = regions.describe(distinct)
        region_indexes, region_numbers = inverse.tolist(), windows.region.tolist()
        uncut_names = [region_names[region] for region in region_indexes]
        names = self._names(windows, uncut_names)
        self._require_within_limits(windows, names)
        chromosome = self._regions.chromosome[windows.region]
        chrom = [self._chromosomes.names[index] for index in chromosome.tolist()]
        group_names = uncut_names
        if regions.group_names:
            group_names = [regions.group_names[region] for region in region_numbers]
        batch = Batch(
            self._records(windows, chromosome, names, chrom),
            lambda index: f"record '{chrom[index]}', in {names[index]}",
            windows=Windows(
                chrom,
                2 * (self._first_number + windows.region) + windows.is_alt,
                windows.span[:, 0],
                regions.digests and [regions.digests[region] for region in region_numbers],
                self._options.flank,
                self._options.strands == "both",
                windows.together,
                None if isinstance(self._files.regions, WholeRecords) else group_names,
            ),
        )
        shared_fields = cache(self._shared_fields)

        def fields_of(owner: tuple[int, int, bool]) -> Fields:
            index, region, is_alt = owner
            allele = {"allele": ALLELES[is_alt]} if self._regions.alt is not None else {}
            return _beside(shared_fields(index), allele | region_fields[region], "genome")

        owners = zip(chromosome.tolist(), region_indexes, windows.is_alt.tolist(), strict=True)
        batch = record_fields.add_to(batch, list(owners), fields_of)
        split = self._infile.sample.split if self._infile.sample else None
        return replace(batch, splits=[split] * len(names)) if split else batch

    def _names(self, windows: GenomeWindows, names: list[str]) -> list[str]:
        if self._regions.alt is not None:
            endings = [f":{ALLELES[is_alt]}" for is_alt in windows.is_alt.tolist()]
        elif self._options.window:
            endings = [f":{start}-{end}" for start, end in windows.span.tolist()]
        else:
            endings = [""] * len(names)
        parts = zip(names, endings, windows.is_reversed.tolist(), strict=True)
        return [name + ending + ":rc" * is_reversed for name, ending, is_reversed in parts]

    def _shared_fields(self, chromosome: int) -> Fields:
        """Give the fields of a chromosome's header, and those of its sample."""
        fields = parse_fields(self._chromosomes.headers[chromosome].description)
        sample = self._infile.sample
        sample_fields = {"sample": sample.name, **sample.fields} if sample else {}
        return _beside(fields, sample_fields, "header")

    def _require_within_limits(self, windows: GenomeWindows, names: list[str]) -> None:
        limit = min(LONGEST_RECORD, LARGEST_TRACKS // self._options.track_bytes_per_base)
        if windows.lengths.max() > limit:
            raise SeqmillError(
                f"{self._infile.path}, {names[windows.lengths.argmax()]}: the limit is {limit:,} "
                "letters with these labels and tracks. Cut longer records with `window`."
            )

    def _records(
        self, windows: GenomeWindows, chromosome: Array, names: list[str], chrom: list[str]
    ) -> Records:
        source, options = self._chromosomes.letters, self._options
        chrom_length = source.bounds[chromosome + 1] - source.bounds[chromosome]
        segments = Segments.of_windows(windows, self._regions, chrom_length)
        letters = np.full(segments.bounds[-1], ord("N"), np.uint8)
        starts = source.bounds[chromosome[segments.record]] + segments.start
        segments.copy(letters, source.values, starts)

        inner = segments.without_flanks(options.flank)
        tracks, columns = {}, self._places(windows)
        if options.labels:
            transcript = self._regions.transcript
            owners = (
                chromosome,
                segments.strand,
                None if transcript is None else transcript[windows.region],
            )
            if options.labels.per == "record":
                lengths, least = np.diff(windows.span).ravel(), options.labels.min_overlap
                columns["label"] = record_labels(inner, self._classes, owners, lengths, least)
            else:
                tracks[LABELS] = base_labels(inner, self._classes, owners, options.labels.multi)
        elif options.has_record_labels and self._regions.is_background is not None:
            columns["label"] = (~self._regions.is_background[windows.region]).astype(np.int8)
        if options.soft_mask:
            tracks[SOFT_MASK] = segments.orient((letters >= ord("a")).view(np.int8))
        if options.bin:
            columns["targets"] = self._tracks.by_bin(inner, chromosome, options.flank, options.bin)
        elif options.track_list:
            by_name = self._tracks.by_base(segments, chromosome)
            tracks |= {BASE + name: values for name, values in by_name.items()}
        self._write_alleles(letters, windows, segments.bounds)
        segments.complement(segments.orient(letters))
        return Records.whole(
            Ragged.of_strings(names),
            Ragged(letters, segments.bounds),
            tracks={name: Ragged(values, segments.bounds) for name, values in tracks.items()},
            chrom=Ragged.of_strings(chrom),
            chrom_length=chrom_length,
            **columns,
        )

    def _places(self, windows: GenomeWindows) -> dict[str, Any]:
        """Give the columns of `Records` that say where each window lies on its chromosome."""
        regions, coordinates, core = self._regions, windows.coordinates, windows.core
        columns: dict[str, Any] = {}
        if regions.blocks is not None:
            columns["blocks"] = self._blocks(windows, coordinates[:, :2])
            coordinates = np.column_stack((spans_of(columns["blocks"]), coordinates[:, 2]))
            core = spans_of(self._blocks(windows, core))
        if self._options.flank or self._options.short_windows == "pad":
            columns["core_coordinates"] = core
        if regions.unchanged is not None:
            offsets = variant_offsets(windows, regions) + regions.unchanged[windows.region]
            columns["variant"] = np.where(
                windows.is_reversed, windows.lengths - 1 - offsets, offsets
            )
        return columns | {"coordinates": coordinates}

    def _blocks(self, windows: GenomeWindows, spans: Array) -> Ragged:
        owner, _, start, length = self._regions.on_genome(windows.region, *spans.T)
        return Ragged(np.column_stack((start, start + length)), bounds_of(np.bincount(owner)))

    def _write_alleles(self, letters: Array, windows: GenomeWindows, bounds: Array) -> None:
        """Write each variant's alleles into its records. REF may settle an ambiguous letter."""
        for is_alt, allele in ((False, self._regions.ref), (True, self._regions.alt)):
            if allele is not None:
                records = np.flatnonzero(windows.is_alt == is_alt)
                targets = bounds[records] + variant_offsets(windows, self._regions)[records]
                starts, ends = (allele.bounds[windows.region[records] + edge] for edge in (0, 1))
                lengths = np.minimum(ends - starts, bounds[records + 1] - targets)
                copy_spans(letters, targets, allele.values, starts, lengths)


def _beside(fields: Fields, added: Fields, prefix: str) -> Fields:
    """Merge `added` into `fields`. A field whose name is taken is renamed `PREFIX.NAME`."""
    return {f"{prefix}.{k}" if k in added else k: value for k, value in fields.items()} | added
