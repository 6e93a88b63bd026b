"""The source for a FASTA dataset that sets a genome's keys, such as `regions` or `tracks`."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from seqmill.config.input_files import InputFile
from seqmill.config.keys.fasta import FastaKeys
from seqmill.genome.files.chromosomes import Chromosomes, read_chromosomes
from seqmill.genome.records.batch_builder import BatchBuilder
from seqmill.genome.regions.background import Background, Placed
from seqmill.genome.regions.growth_check import GrowthCheck
from seqmill.genome.regions.windows import cut_windows
from seqmill.genome.side_files import side_files_of
from seqmill.sources.base import Batch, ReadState
from seqmill.sources.fasta.record_fields import RecordFields


def read(infile: InputFile, state: ReadState[FastaKeys]) -> Iterator[Batch]:
    options, uncounted = state.options, replace(state.uncounted(), wants=state.wants)

    def read_again() -> Iterator[Chromosomes]:
        return read_chromosomes(infile, uncounted, unique=False)

    def place_again() -> Iterator[Placed]:
        return map(lambda group: files.place(group, uncounted), read_again())  # noqa: C417 (it holds none)

    files = side_files_of(infile, state, read_again)
    kind = "sample" if infile.sample else files.regions.kind
    label_field = files.vcf.field_name(options.label_column_as_typed) if files.vcf else None
    fields = RecordFields(infile, state, kind, label_field)
    growth = GrowthCheck(infile, state, place_again)
    background = Background(infile.path, place_again(), state) if options.background else None
    batch_size = state.batch_size // -(-options.track_bytes_per_base // 8)
    counts, regions_before = Counter[str](), 0
    for chromosomes in read_chromosomes(infile, state, unique=bool(files.by_key)):
        counts += files.check(chromosomes, state)
        _, avoided, regions = files.place(chromosomes, state)
        growth.add(chromosomes, regions)
        regions = background.add_to(regions, chromosomes) if background else regions
        builder = BatchBuilder(infile, state, files, chromosomes, regions, regions_before)
        for windows in cut_windows(regions, options, avoided, batch_size, counts):
            yield builder.build(windows, fields)
        regions_before += len(regions)
        del _, chromosomes, regions, builder  # before the next chromosome is read
    fields.check_whole_file()
    files.finish(infile, counts, state)
