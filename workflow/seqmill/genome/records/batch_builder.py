"""Making a batch of records from windows: their letters, labels, tracks, names and fields."""

from dataclasses import replace
from functools import cache

import numpy as np

from seqmill.base.arrays import Array, Ragged
from seqmill.base.errors import SeqmillError
from seqmill.config.input_files import InputFile
from seqmill.config.keys.fasta import FastaKeys
from seqmill.genome.files.chromosomes import Chromosomes
from seqmill.genome.records.labels import base_labels, record_labels
from seqmill.genome.records.segments import Segments, copy_spans, variant_offsets
from seqmill.genome.records.split_digests import split_digests
from seqmill.genome.regions.regions import Fields, Regions, WholeRecords
from seqmill.genome.regions.windows import GenomeWindows
from seqmill.genome.side_files import SideFiles
from seqmill.sources.base import LONGEST_RECORD, Batch, Windows
from seqmill.sources.fasta.header_fields import parse_fields
from seqmill.sources.fasta.record_fields import RecordFields
from seqmill.store.records import BASE, LABELS, SOFT_MASK, Records

ALLELES = ("ref", "alt")
LARGEST_TRACKS = 4_000_000_000  # bytes for one record


class BatchBuilder:
    """Makes records from windows on a group of chromosomes.

    `first_number` is the number of regions in the file's earlier groups.
    """

    def __init__(
        self,
        infile: InputFile,
        options: FastaKeys,
        files: SideFiles,
        chromosomes: Chromosomes,
        regions: Regions,
        first_number: int,
    ) -> None:
        self._infile = infile
        self._options = options
        self._files = files
        self._chromosomes = chromosomes
        self._regions = regions
        self._first_number = first_number
        self._codes = {file: file.codes_of(chromosomes) for file in files.by_key.values()}
        self._digests = None
        self._are_whole = are_whole = isinstance(files.regions, WholeRecords)
        if options.split.fractions:
            self._digests = split_digests(chromosomes, regions, options.flank, are_whole)

    def build(self, windows: GenomeWindows, record_fields: RecordFields) -> Batch:
        first = int(windows.region[0])
        region_names, region_fields = self._regions.describe(slice(first, windows.region[-1] + 1))
        region_indexes = (windows.region - first).tolist()
        uncut_names = [region_names[region] for region in region_indexes]
        names = self._names(windows, uncut_names)
        self._require_within_limits(windows, names)
        chromosome = self._regions.chromosome[windows.region]
        chrom = [self._chromosomes.names[index] for index in chromosome.tolist()]
        batch = Batch(
            self._records(windows, chromosome, names, chrom),
            lambda index: f"record '{chrom[index]}', in {names[index]}",
            windows=Windows(
                chrom,
                2 * (self._first_number + windows.region) + windows.is_alt,
                windows.span[:, 0],
                self._digests and [self._digests[region] for region in windows.region.tolist()],
                self._options.flank,
                self._options.strands == "both",
                windows.together,
                None if self._are_whole else uncut_names,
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

        tracks, label = {}, None
        if options.labels and (classes := self._files.classes):
            inner, of_regions = segments.without_flanks(options.flank), self._regions.transcript
            transcript = None if of_regions is None else of_regions[windows.region]
            groups = [
                label_class.groups(
                    self._codes[label_class.file][chromosome], segments.strand, transcript
                )
                for label_class in classes
            ]
            if options.labels.per == "record":
                label = record_labels(
                    inner, classes, groups, options.flank, options.labels.min_overlap
                )
            else:
                tracks[LABELS] = base_labels(inner, classes, groups, options.labels.multi)
        if options.soft_mask:
            tracks[SOFT_MASK] = segments.orient((letters >= ord("a")).view(np.int8))
        for name, track in self._files.tracks.items():
            values = np.full(len(letters), np.nan, np.float32)
            track.fill(values, segments, self._codes[track.file][chromosome])
            tracks[BASE + name] = segments.orient(values)
        self._write_alts(letters, windows, segments.bounds)
        segments.complement(segments.orient(letters))
        return Records.whole(
            Ragged.of_strings(names),
            Ragged(letters, segments.bounds),
            tracks={name: Ragged(values, segments.bounds) for name, values in tracks.items()},
            label=label,
            chrom=Ragged.of_strings(chrom),
            coordinates=windows.coordinates,
            chrom_length=chrom_length,
        )

    def _write_alts(self, letters: Array, windows: GenomeWindows, bounds: Array) -> None:
        """Write each variant's ALT bases into the letters of its `alt` record."""
        if (alt := self._regions.alt) is None:
            return
        records = np.flatnonzero(windows.is_alt)
        targets = bounds[records] + variant_offsets(windows, self._regions)[records]
        starts, ends = alt.bounds[windows.region[records]], alt.bounds[windows.region[records] + 1]
        lengths = np.minimum(ends - starts, bounds[records + 1] - targets)
        copy_spans(letters, targets, alt.values, starts, lengths)


def _beside(fields: Fields, added: Fields, prefix: str) -> Fields:
    """Merge `added` into `fields`. A field whose name is taken is renamed `PREFIX.NAME`."""
    return {f"{prefix}.{k}" if k in added else k: value for k, value in fields.items()} | added
