"""The source for a FASTA dataset that sets a genome's keys, such as `regions` or `tracks`."""

from collections import Counter
from collections.abc import Iterator

from seqmill.config.input_files import InputFile
from seqmill.config.keys.fasta import FastaKeys
from seqmill.genome.files.chromosomes import read_chromosomes
from seqmill.genome.records.batch_builder import BatchBuilder
from seqmill.genome.regions.growth_check import GrowthCheck
from seqmill.genome.regions.windows import cut_windows
from seqmill.genome.side_files import side_files_of
from seqmill.sources.base import Batch, ReadState
from seqmill.sources.fasta.record_fields import RecordFields


def read(infile: InputFile, state: ReadState[FastaKeys]) -> Iterator[Batch]:
    options, files = state.options, side_files_of(infile, state)
    fields = RecordFields(infile, state, "sample" if infile.sample else files.regions.kind)
    batch_size = state.batch_size // -(-options.track_bytes_per_base // 8)
    counts: Counter[str] = Counter()
    regions_before, growth = 0, GrowthCheck(infile, state, files)
    for chromosomes in read_chromosomes(infile, state, unique=bool(files.by_key)):
        counts += files.check(chromosomes, state)
        regions = files.regions.on(chromosomes, state)
        growth.add(chromosomes, regions)
        builder = BatchBuilder(infile, options, files, chromosomes, regions, regions_before)
        for windows in cut_windows(regions, options, batch_size):
            yield builder.build(windows, fields)
        regions_before += len(regions.start)
        del chromosomes, regions, builder  # before the next chromosome is read
    fields.check_whole_file()
    files.finish(infile, counts, state)
