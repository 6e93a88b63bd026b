"""The annotation, BED files, tracks and VCF beside a genome, read once for each job."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from seqmill.base.errors import SeqmillError, count_of
from seqmill.config.input_files import InputFile
from seqmill.config.keys.fasta import FastaKeys
from seqmill.config.keys.genome import SetKeys, as_sets
from seqmill.genome.chromosome_names import new_notes, note_records
from seqmill.genome.files.aliases import read_aliases
from seqmill.genome.files.bed import Bed
from seqmill.genome.files.chromosomes import Chromosomes
from seqmill.genome.files.intervals import IntervalFile
from seqmill.genome.files.tracks import TrackFile, open_track
from seqmill.genome.files.vcf import Vcf
from seqmill.genome.intron_check import FEWEST_JUDGED, require_usual_introns
from seqmill.genome.models import introns
from seqmill.genome.models.gene_models import GeneModels
from seqmill.genome.records.labels import LabelClass, layers_of, splice_site_sets
from seqmill.genome.records.split_digests import with_split_digests
from seqmill.genome.regions import of_sets
from seqmill.genome.regions.background import Placed
from seqmill.genome.regions.of_transcripts import Transcripts
from seqmill.genome.regions.of_variants import Variants
from seqmill.genome.regions.regions import RegionKind
from seqmill.genome.regions.sets import AnySet, FileSet, LetterSet, features_on, union_on
from seqmill.genome.runs import POSITIONS, Runs
from seqmill.sources.base import ReadState


def side_files_of(
    infile: InputFile, state: ReadState[FastaKeys], read_again: Callable[[], Iterable[Chromosomes]]
) -> "SideFiles":
    """Return the files that go with a FASTA. They are cached until the annotation changes."""
    sample = infile.sample
    annotation = sample.annotation if sample else None
    key = f"`annotation` of '{sample.name}'" if sample and annotation else "`annotation`"
    if key not in state.cache:
        state.cache.clear()
        state.cache[key] = SideFiles(state.options, key, annotation or state.options.annotation)
    files: SideFiles = state.cache[key]
    files.derive(read_again)
    return files


class SideFiles:
    """Reads the files beside a FASTA, and derives from them its regions, classes and tracks."""

    def __init__(self, options: FastaKeys, annotation_key: str, annotation: str | None) -> None:
        self._options, aliases = options, read_aliases(options)
        self.by_key: dict[str, IntervalFile | TrackFile] = {}  # by what messages call each
        self._models = GeneModels(annotation, aliases, options.where) if annotation else None
        if self._models:
            self.by_key[annotation_key] = self._models.file
        self._beds: dict[str, Bed] = {}
        for key, path in ((key, keys.bed) for key, keys in options.sets if keys.bed):
            if path not in self._beds:
                self._beds[path] = Bed(path, aliases)
                self.by_key[f"`{key}`" + f", {path}" * (f"`{key}`" in self.by_key)] = self._beds[
                    path
                ].file
            if key != "avoid" and not len(self._beds[path].file.table):
                raise SeqmillError(
                    f"{path} has no intervals. Give `{key}` a BED file that has some."
                )
        self.vcf = Vcf(options.variants, aliases) if options.variants else None
        if self.vcf:
            self.by_key["`variants`"] = self.vcf.file
        self.tracks = [(keys, open_track(keys, aliases)) for keys in options.track_list]
        self.by_key |= {f"`tracks.{keys.name}`": file for keys, file in self.tracks}
        self._is_derived = False

    def derive(self, read_genome: Callable[[], Iterable[Chromosomes]]) -> None:
        """Work out the regions and the sets. Only transcripts with no strand need the genome."""
        options, models = self._options, self._models
        if models and introns.lacks_strands(models):
            introns.find_strands(models, read_genome())
        elif self._is_derived:
            return
        self._is_derived, has_sites = True, options.genome_labels == "sites"
        if models and (has_sites or options.are_transcripts):
            models.require_transcripts(with_introns=has_sites)
        self._introns = introns.distinct_introns(models) if models else None
        self._avoided = self._sets(as_sets(options.avoid))
        self.regions = self._region_kind()
        classes = options.labels.class_list if options.labels else []
        self._classes = [self._sets(c.sets, options.are_transcripts) for c in classes]
        if models and has_sites:
            self._classes = splice_site_sets(models)
        self._stranded = has_sites or bool(options.labels and options.labels.stranded)
        for found in (s for sets in self._classes for s in sets if isinstance(s, FileSet)):
            if self._stranded and not has_sites and not found.table["strand"].any():
                raise SeqmillError(
                    f"{found.file.path}: `stranded` is set, but its features have no strand."
                )

    def place(self, chromosomes: Chromosomes, state: ReadState[FastaKeys]) -> Placed:
        """Find what is avoided on these chromosomes, and their regions."""
        avoided = union_on(self._avoided, chromosomes)
        if any(isinstance(s, LetterSet) and s.kind == "unknown" for s in self._avoided):
            avoided = _with_the_outside(avoided, chromosomes)  # where a record would have N
        regions = self.regions.on(chromosomes, avoided, state)
        if self._options.split.fractions:
            are_whole = isinstance(self.regions, of_sets.WholeRecords)
            regions = with_split_digests(chromosomes, regions, self._options.flank, are_whole)
        return Placed(chromosomes, avoided, regions)

    def classes_on(self, chromosomes: Chromosomes) -> list[LabelClass]:
        found = (features_on(sets, chromosomes) for sets in self._classes)
        return [layers_of(f, self._options.are_transcripts, self._stranded) for f in found]

    def check(self, chromosomes: Chromosomes, state: ReadState[FastaKeys]) -> Counter[str]:
        """Raise if a file does not fit these chromosomes. Note their names, and give counts."""
        for key, file in self.by_key.items():
            if key not in state.chromosome_names:
                covers = key.startswith(("`annotation", "`tracks"))
                state.chromosome_names[key] = new_notes(
                    Path(file.path).name, file.features(), covers
                )
            note_records(state.chromosome_names[key], chromosomes.names, chromosomes.left_out)
        cut = sum(file.check(chromosomes) for _, file in self.tracks)
        are_lines = isinstance(self.regions, of_sets.BedLines)  # which `on_error` may skip
        strict = {keys.bed for key, keys in self._options.sets if key != "regions" or not are_lines}
        for path, bed in self._beds.items():
            if path in strict:
                bed.file.require_within(chromosomes, may_overhang=True)
            rows, chromosome = bed.file.overhanging(chromosomes)
            cut += int((rows["start"] < chromosomes.letters.lengths[chromosome]).sum())
        counts = Counter(features_cut_at_an_end=cut)
        if self._models and self._introns:
            self._models.file.require_within(chromosomes, may_overhang=False)
            codes = self._models.file.codes_of(chromosomes)
            counts += self._models.counts_on(codes) + self._introns.counts_on(chromosomes)
            if self._options.genome_labels == "sites" and not self._options.are_transcripts:
                counts["transcripts_without_strand"] = introns.count_unstranded(self._models, codes)
        return counts

    def finish(self, infile: InputFile, counts: Counter[str], state: ReadState[FastaKeys]) -> None:
        """Add a FASTA file's counts to the job's. Raise if its introns or their sites are amiss."""
        options, on_minus = self._options, counts.pop("minus_introns", 0)
        if self._models and counts["introns"] >= FEWEST_JUDGED:
            require_usual_introns(f"{self._models.file.path} on {infile.path}", counts, options)
        if options.genome_labels != "sites":
            del counts["donors_that_are_acceptors"]
        elif on_minus and not (options.strands_stated or self.regions.is_stranded):
            raise SeqmillError(
                f"{infile.path}: the sites of {count_of(on_minus, 'intron')} on the - strand would "
                "label nothing, since all records are on +. Set `strands: both` for a copy of each "
                "record on -, or `strands: one` to leave those sites out."
            )
        state.counts += counts

    def _region_kind(self) -> RegionKind:
        options, keys, models = self._options, self._options.regions, self._models
        if self.vcf and options.window:
            return Variants(self.vcf, options.window)
        if models and options.are_transcripts:
            return Transcripts(models, options)
        if isinstance(keys, SetKeys) and keys.bed:
            return of_sets.BedLines(self._bed_lines(self._beds[keys.bed], keys))
        if isinstance(keys, SetKeys) and keys.width and models:
            return of_sets.FeaturePlaces(self._features(models, keys, False), models)
        if keys or options.avoid:
            return of_sets.Stretches(self._sets(as_sets(keys)))
        return of_sets.WholeRecords()

    def _sets(self, listed: list[SetKeys], by_transcript: bool = False) -> list[AnySet]:
        def each() -> Iterator[AnySet]:
            for keys in listed:
                if keys.letters:
                    yield LetterSet(keys.letters)
                elif keys.bed:
                    bed = self._beds[keys.bed]
                    yield (
                        self._bed_lines(bed, keys)
                        if keys.width
                        else FileSet(bed.file, bed.blocks(), keys)
                    )
                elif self._models:
                    yield self._features(self._models, keys, by_transcript)

        return list(each())

    def _bed_lines(self, bed: Bed, keys: SetKeys) -> FileSet:
        table = bed.file.table.assign(offset=bed.summits()) if keys.width else bed.file.table
        return FileSet(bed.file, table, keys)

    def _features(self, models: GeneModels, keys: SetKeys, by_transcript: bool) -> FileSet:
        table = pd.concat([models.features(kind, by_transcript) for kind in keys.features])
        return FileSet(models.file, table, keys)


def _with_the_outside(runs: Runs, chromosomes: Chromosomes) -> Runs:
    """Add to runs all that lies before the start or past the end of each chromosome."""
    lengths = chromosomes.letters.lengths
    inside = Runs.merged(np.arange(len(lengths)), 0, lengths).without(runs)
    return Runs(np.array([-POSITIONS]), np.array([len(lengths) * POSITIONS])).without(inside)
