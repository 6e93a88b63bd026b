"""The annotation, BED files, tracks and VCF beside a genome, read once for each job."""

from collections import Counter
from pathlib import Path

from seqmill.base.errors import SeqmillError, count_of, warn
from seqmill.base.user_files.decoding import read_lines
from seqmill.config.input_files import InputFile
from seqmill.config.keys.fasta import BedKeys, FastaKeys, GenomeLabelKeys
from seqmill.genome.chromosome_names import new_notes, note_records
from seqmill.genome.files.bed import read_bed
from seqmill.genome.files.chromosomes import Chromosomes
from seqmill.genome.files.intervals import IntervalFile
from seqmill.genome.files.tracks import open_track
from seqmill.genome.files.vcf import Vcf
from seqmill.genome.models.annotation import Annotation
from seqmill.genome.models.splice_check import SpliceCheck
from seqmill.genome.records.labels import LabelClass, splice_classes
from seqmill.genome.regions import regions
from seqmill.sources.base import ReadState

RegionKind = (
    regions.WholeRecords | regions.TranscriptRegions | regions.BedRegions | regions.VariantRegions
)


def side_files_of(infile: InputFile, state: ReadState[FastaKeys]) -> "SideFiles":
    """Return the files that go with a FASTA. They are cached until the annotation changes."""
    sample = infile.sample
    annotation = sample.annotation if sample else None
    key = f"`annotation` of '{sample.name}'" if sample and annotation else "`annotation`"
    if key not in state.cache:
        state.cache.clear()
        state.cache[key] = SideFiles(state.options, key, annotation or state.options.annotation)
    files: SideFiles = state.cache[key]
    return files


class SideFiles:
    """Reads the files beside a FASTA into `regions`, label `classes` and `tracks`."""

    def __init__(self, options: FastaKeys, annotation_key: str, annotation: str | None) -> None:
        self._options = options
        self._aliases = _read_aliases(options)
        self.by_key: dict[str, IntervalFile] = {}  # by what messages call each
        self._annotation = None
        if annotation:
            self._annotation = Annotation(annotation, self._aliases, options.where)
            self.by_key[annotation_key] = self._annotation.file
        has_sites = options.genome_labels == "sites"
        self._uses_transcripts = has_sites or isinstance(options.regions, str)
        if self._annotation and self._uses_transcripts:
            self._annotation.check_transcripts()
        self._splice_check = (
            SpliceCheck(self._annotation) if self._annotation and has_sites else None
        )
        self.regions = self._read_regions()
        self.classes = self._read_classes(options.labels) if options.labels else []
        paths = sorted(options.tracks.items())
        self.tracks = {name: open_track(path, self._aliases) for name, path in paths}
        self.by_key |= {f"`tracks.{name}`": track.file for name, track in self.tracks.items()}

    def check(self, chromosomes: Chromosomes, state: ReadState[FastaKeys]) -> Counter[str]:
        """Raise if a feature lies past a chromosome's end. Note the names, and give counts."""
        annotation = self._annotation
        for key, file in self.by_key.items():
            if key not in state.chromosome_names:
                covers = key.startswith(("`annotation", "`tracks"))
                state.chromosome_names[key] = new_notes(
                    Path(file.path).name, file.features(), covers
                )
            note_records(state.chromosome_names[key], chromosomes.names, chromosomes.left_out)
        labelling = {label_class.file for label_class in self.classes} | (
            {annotation.file} if annotation else set()
        )
        for file in filter(labelling.__contains__, self.by_key.values()):
            file.require_within(chromosomes)
        for track in self.tracks.values():
            track.require_within(chromosomes)
        counts = (
            annotation.counts_on(annotation.file.codes_of(chromosomes)) if annotation else Counter()
        )
        if not self._uses_transcripts:  # their features still label both sides of the origin
            del counts["transcripts_across_the_origin"]
        return counts + (
            self._splice_check.counts_on(chromosomes) if self._splice_check else Counter()
        )

    def finish(self, infile: InputFile, counts: Counter[str], state: ReadState[FastaKeys]) -> None:
        """Add a FASTA file's counts to the job's, and warn of doubtful or unused splice sites."""
        options, on_minus = self._options, counts.pop("minus_introns", 0)
        if self._splice_check:
            self._splice_check.warn_if_few(counts, infile.path)
        if on_minus and options.strands != "both" and not options.regions:
            warn(
                f"{infile.path}: the sites of {count_of(on_minus, 'intron')} on the - strand label "
                "nothing, since all records are of the + strand. Set `strands: both`, or `regions`."
            )
        state.counts += counts

    def _read_regions(self) -> RegionKind:
        chosen = self._options.regions
        if self._options.variants and self._options.window:
            vcf = Vcf(self._options.variants, self._aliases)
            self.by_key["`variants`"] = vcf.file
            return regions.VariantRegions(vcf, self._options.window)
        if isinstance(chosen, BedKeys):
            bed = self.by_key["`regions`"] = read_bed(chosen.bed, self._aliases, as_regions=True)
            return regions.BedRegions(bed, chosen.width)
        if chosen and self._annotation:
            return regions.TranscriptRegions(self._annotation, chosen == "longest_transcripts")
        return regions.WholeRecords()

    def _read_classes(self, labels: GenomeLabelKeys) -> list[LabelClass]:
        annotation = self._annotation
        if annotation and self._splice_check:
            return splice_classes(annotation, isinstance(self._options.regions, str))
        classes = []
        for name in labels.classes:
            if name in labels.bed:
                file = read_bed(labels.bed[name], self._aliases, as_regions=False)
                self.by_key[f"`labels.bed.{name}`"] = file
                classes.append(LabelClass.of_features(file, file.table, labels.stranded))
            elif annotation and name in labels.features:
                table = annotation.features(name)
                classes.append(LabelClass.of_features(annotation.file, table, labels.stranded))
        return classes


def _read_aliases(options: FastaKeys) -> dict[str, str]:
    """Map the other files' chromosome names to the FASTA's, from the config or its file."""
    if not (path := options.alias_file):
        return dict(options.aliases)
    aliases: dict[str, str] = {}
    for number, line in enumerate(read_lines(path), 1):
        # No chromosome's name holds a separator, so there is no need to find which one is used.
        names = [word.strip('"') for word in line.replace(",", " ").replace(";", " ").split()]
        if not names or names[0].startswith("#"):
            continue
        if len(names) != 2:
            raise SeqmillError(
                f"{path}, line {number:,}: a line has two columns: a name in the other files, then "
                "the FASTA's."
            )
        other, name = names
        if aliases.setdefault(other, name) != name:
            raise SeqmillError(f"{path}, line {number:,}: '{other}' is already '{aliases[other]}'.")
    return aliases
