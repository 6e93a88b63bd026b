"""The keys of the format `fasta`, with those that make it a genome."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Literal

from seqmill.base.demand import LONGEST_CHROMOSOME, UNPACKED, Demand
from seqmill.config.input_files import InputFile
from seqmill.config.keys.dataset import LabelCellKeys, LabelPlace
from seqmill.config.keys.section import (
    FILLED,
    LETTERED,
    Length,
    Limits,
    Name,
    Section,
    Share,
    ShortForm,
    Text,
    Texts,
    not_a_key,
)
from seqmill.labels.names import SPLICE_CLASSES

# FASTA is streamed, unless one of these keys needs whole chromosomes.
_GENOME_KEYS = (
    *("annotation", "regions", "labels", "flank", "soft_mask", "tracks", "variants", "samples"),
)


@dataclass(kw_only=True)
class BedKeys(Section):
    bed: Text
    width: Length | None = None


@dataclass(kw_only=True)
class GenomeLabelKeys(Section):
    """A genome's `labels`. With neither `features` nor `bed`, they are its splice sites."""

    features: Texts = field(default_factory=list)
    bed: Annotated[dict[Text, Text], FILLED] = field(default_factory=dict)
    stranded: bool = False
    multi: bool = False
    per: Literal["base", "record"] = "base"
    min_overlap: Share = 0.5
    classes: list[str] = not_a_key([])  # in order, which a job's sorted JSON would lose


_SPLICE_SITES = ShortForm(
    Literal["splice_sites"], lambda _: GenomeLabelKeys(classes=SPLICE_CLASSES)
)


@dataclass(kw_only=True)
class FastaKeys(LabelCellKeys, name="fasta"):
    module = "seqmill.sources.fasta.reader"
    alphabets = LETTERED

    window: Length | None = None
    stride: Annotated[int, Limits(least=1, most=10**12)] | None = None
    max_unknown: Share | None = None
    annotation: Text | None = None
    where: Annotated[dict[Text, Texts], FILLED] | None = None
    regions: Literal["transcripts", "longest_transcripts"] | BedKeys | None = None
    labels: Annotated[GenomeLabelKeys, _SPLICE_SITES] | None = None
    flank: Annotated[int, Limits(least=0, most=100_000_000)] = 0
    strands: Literal["one", "both"] = "one"
    soft_mask: bool = False
    tracks: Annotated[dict[Name, Text], FILLED] = field(default_factory=dict)
    variants: Text | None = None
    aliases: Annotated[dict[Text, Text], Limits(shortest=1, case_counts=True)] = field(
        default_factory=dict
    )
    samples: Text | None = None

    def problems(self) -> Iterator[str]:
        yield from super().problems()
        if self.label_type == "per_letter" and self.window:
            yield (
                "`label_type: per_letter` takes no `window`. Cut rows with an output's "
                "`max_length`."
            )
        if self.stride and not self.window:
            yield "`stride` needs `window`."

    def demand(self, files: list[InputFile], jobs: int, shard_size: int) -> Demand:
        """Add to a genome's demand one chromosome, its tracks, and the other files' tables."""
        streamed = super().demand(files, jobs, shard_size)
        if not self.genome_keys:
            return streamed
        # A shard's tracks are bounded, but not those of a whole chromosome.
        tracks, strands = 1 if self.window else self.track_bytes_per_base, self.strand_count
        annotations = (file.sample.annotation for file in files if file.sample)
        text = sum(
            Path(path).stat().st_size * (4 * UNPACKED if path.endswith(("z", "zst", "bz2")) else 1)
            for path in {*self.side_files, *self.name_files, *filter(None, annotations)}
            if not path.lower().endswith((".bw", ".bigwig"))
        )
        held = 300e6 + 2 * min(streamed.processed, LONGEST_CHROMOSOME) + text
        held += streamed.held * strands * (1 + tracks / 2)
        return Demand(held, streamed.processed * strands + text)

    @property
    def genome_keys(self) -> set[str]:
        """The keys that are set and that make this dataset a genome."""
        keys = {key for key in _GENOME_KEYS if getattr(self, key)}
        return keys | {"strands"} if self.strands == "both" else keys

    @property
    def reader(self) -> tuple[str, str]:
        return ("seqmill.genome.reader", "genome") if self.genome_keys else super().reader

    @property
    def alias_file(self) -> str | None:
        return self.aliases["file"] if list(self.aliases) == ["file"] else None

    @property
    def side_files(self) -> list[str]:
        regions = self.regions.bed if isinstance(self.regions, BedKeys) else None
        named = [self.annotation, self.variants, self.samples, regions, self.alias_file]
        named += [*(self.labels.bed.values() if self.labels else ()), *self.tracks.values()]
        return list(filter(None, named))

    @property
    def genome_labels(self) -> LabelPlace | None:
        if not self.labels:
            return None
        if self.labels.per == "record":
            return "record"
        return "stretches" if self.labels.features or self.labels.bed else "sites"

    @property
    def asks_for_labels(self) -> bool:
        return bool(self.labels) or super().asks_for_labels

    @property
    def has_base_labels(self) -> bool:
        return self.genome_labels in ("sites", "stretches") or super().has_base_labels

    @property
    def class_names(self) -> list[str] | None:
        return self.label_names or (self.labels.classes if self.labels else None)

    @property
    def strand_count(self) -> int:
        return 2 if self.strands == "both" else 1

    @property
    def records_together(self) -> int:
        return self.strand_count * (2 if self.variants else 1)

    @property
    def track_bytes_per_base(self) -> int:
        """The bytes that a base's labels and tracks take."""
        labels = self.labels
        classes = len(labels.classes) if labels and labels.multi and labels.per == "base" else 1
        return classes + 4 * len(self.tracks)
