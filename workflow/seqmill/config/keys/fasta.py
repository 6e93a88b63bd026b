"""The keys of the format `fasta`, with those that make it a genome."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated, Literal, Self

from seqmill.base.demand import LONGEST_CHROMOSOME, UNPACKED, Demand
from seqmill.config.input_files import InputFile
from seqmill.config.keys.dataset import LabelCellKeys, LabelPlace
from seqmill.config.keys.genome import (
    BackgroundKeys,
    GenomeLabelKeys,
    SetKeys,
    SetList,
    Sets,
    TrackKeys,
    as_sets,
)
from seqmill.config.keys.section import (
    FILLED,
    LETTERED,
    Length,
    Limits,
    Name,
    Share,
    ShortForm,
    Text,
    Texts,
    not_a_key,
)
from seqmill.labels.names import BACKGROUND_CLASSES, SPLICE_CLASSES

# FASTA is streamed, unless one of these keys needs whole chromosomes.
_GENOME_KEYS = (
    *("annotation", "regions", "avoid", "background", "spliced", "labels", "flank", "soft_mask"),
    *("tracks", "bin", "variants", "samples"),
)
_TRANSCRIPTS = ("transcripts", "longest_transcripts")
MOST_THREADS = 8

RegionWord = Literal["transcripts", "longest_transcripts", "unknown", "soft_masked"]
_SPLICE_SITES = ShortForm(Literal["splice_sites"], lambda _: GenomeLabelKeys(names=SPLICE_CLASSES))
_TRUE_OR_FALSE = ShortForm(bool, lambda wanted: BackgroundKeys() if wanted else None)
Track = Annotated[TrackKeys, ShortForm(Text, lambda path: TrackKeys(path=path))]


@dataclass(kw_only=True)
class FastaKeys(LabelCellKeys, name="fasta"):
    module = "seqmill.sources.fasta.reader"
    alphabets = LETTERED

    window: Length | None = None
    stride: Annotated[int, Limits(least=1, most=10**12)] | None = None
    max_unknown: Share | None = None
    annotation: Text | None = None
    where: Annotated[dict[Text, Texts], FILLED] | None = None
    min_gt_ag: Share = 0.5
    regions: RegionWord | SetKeys | SetList | None = None
    avoid: Sets | None = None
    short_windows: Literal["keep", "drop", "pad"] = "keep"
    background: Annotated[BackgroundKeys, _TRUE_OR_FALSE] | None = None
    spliced: Literal["exons", "cds"] | None = None
    labels: Annotated[GenomeLabelKeys, _SPLICE_SITES] | None = None
    flank: Annotated[int, Limits(least=0, most=100_000_000)] = 0
    strands: Literal["one", "both"] = "one"
    soft_mask: bool = False
    tracks: Text | Annotated[dict[Name, Track], FILLED] | None = None
    bin: Length | None = None
    variants: Text | None = None
    aliases: Annotated[dict[Text, str], Limits(shortest=1, case_counts=True)] = field(
        default_factory=dict
    )
    samples: Text | None = None

    track_list: list[TrackKeys] = not_a_key([])  # in order, from the mapping or the sheet
    strands_stated: bool = not_a_key(False)
    label_column_as_typed: str = not_a_key("")  # since the INFO keys of a VCF have case

    def problems(self) -> Iterator[str]:
        self.strands_stated = self.states("strands")
        self.label_column_as_typed = self.label_field.strip() if self.variants else ""
        if self.join and self.genome_keys:
            yield f"`join` is for whole FASTA records, and takes no `{min(self.genome_keys)}`."
        yield from super().problems()
        if self.label_type == "per_letter" and self.window:
            yield (
                "`label_type: per_letter` takes no `window`. Cut rows with an output's "
                "`max_length`."
            )
        if self.stride and not self.window:
            yield "`stride` needs `window`."
        if self.short_windows != "keep" and not self.window:
            yield "`short_windows` needs `window`."

    def demand(self, files: list[InputFile], jobs: int, shard_size: int) -> Demand:
        """Add to a genome's demand one chromosome, its tracks, and the other files' tables."""
        streamed = super().demand(files, jobs, shard_size)
        if not self.genome_keys:
            return streamed
        annotations = (file.sample.annotation for file in files if file.sample)
        sizes = {
            path: Path(path).stat().st_size
            for path in (*self.side_files, *self.name_files, *filter(None, annotations))
        }
        bigwigs = sum(sizes.pop(p) for p in list(sizes) if p.lower().endswith((".bw", ".bigwig")))
        text = sum(
            size * (4 * UNPACKED if path.endswith(("z", "zst", "bz2")) else 1)
            for path, size in sizes.items()
        )
        symbols, width = streamed.processed, self.track_bytes_per_base
        held = 300e6 + 2 * min(symbols, LONGEST_CHROMOSOME) + text
        # A shard's tracks are bounded, but not those of one record.
        held += streamed.held * self.strand_count * (1.5 if self.window else 1 + width / 2)
        held += 4 * width * ((self.window or 0) + 2 * self.flank) * self.strand_count
        if self.background:  # a bit per base, and the candidates
            held += min(UNPACKED * max(file.size for file in files) / 7, 4e9) + 200e6
        return Demand(held, symbols * (self.strand_count + bool(self.background)) + text + bigwigs)

    def for_extraction(self) -> Self:
        sheet = self.tracks if isinstance(self.tracks, str) else None  # `track_list` has the rest
        return replace(super().for_extraction(), tracks=sheet)

    @property
    def threads(self) -> int:
        return min(max(len(self.track_list) // 2, 1), MOST_THREADS)

    @property
    def genome_keys(self) -> set[str]:
        """The keys that are set and that make this dataset a genome."""
        keys = {key: getattr(self, key) for key in _GENOME_KEYS}
        keys["tracks"] = self.tracks or self.track_list
        keys |= {"strands": self.strands == "both", "short_windows": self.short_windows != "keep"}
        return {key for key, is_set in keys.items() if is_set}

    @property
    def reader(self) -> tuple[str, str]:
        return ("seqmill.genome.reader", "genome") if self.genome_keys else super().reader

    @property
    def are_transcripts(self) -> bool:
        """Whether the regions are transcripts."""
        return self.regions in _TRANSCRIPTS

    @property
    def width(self) -> int | None:
        """The length of every region, if they are one set with a `width`."""
        return self.regions.width if isinstance(self.regions, SetKeys) else None

    @property
    def sets(self) -> list[tuple[str, SetKeys]]:
        """Every set of regions, with the key that it stands under."""
        sets = [("regions", s) for s in as_sets(None if self.are_transcripts else self.regions)]
        sets += [("avoid", keys) for keys in as_sets(self.avoid)]
        classes = self.labels.class_list if self.labels else []
        return sets + [(f"labels.{c.name}", keys) for c in classes for keys in c.sets]

    @property
    def alias_file(self) -> str | None:
        return self.aliases["file"] if list(self.aliases) == ["file"] else None

    @property
    def side_files(self) -> list[str]:
        sheet = self.tracks if isinstance(self.tracks, str) else None
        named = [
            self.annotation,
            self.variants,
            self.samples,
            self.alias_file,
            sheet,
            *super().side_files,
        ]
        named += [*(keys.bed for _, keys in self.sets), *(track.path for track in self.track_list)]
        return list(dict.fromkeys(filter(None, named)))

    @property
    def genome_labels(self) -> LabelPlace | None:
        if not self.labels:
            return None
        if self.labels.per == "record":
            return "record"
        return "stretches" if self.labels.class_list else "sites"

    @property
    def has_record_labels(self) -> bool:
        """Whether `label` tells regions from their background, as it does with no other labels."""
        return bool(self.background and self.width and not (self.labels or self.label_column))

    @property
    def asks_for_labels(self) -> bool:
        return bool(self.labels) or super().asks_for_labels

    @property
    def has_base_labels(self) -> bool:
        return self.genome_labels in ("sites", "stretches") or super().has_base_labels

    @property
    def class_names(self) -> list[str] | None:
        if self.has_record_labels:
            return BACKGROUND_CLASSES
        return self.label_keys.names or (self.labels.names if self.labels else None)

    @property
    def track_names(self) -> list[str]:
        return [track.name for track in self.track_list]

    @property
    def strand_count(self) -> int:
        return 2 if self.strands == "both" else 1

    @property
    def records_together(self) -> int:
        return self.strand_count * (2 if self.variants else 1)

    @property
    def track_bytes_per_base(self) -> int:
        """The bytes that a base's labels and tracks take, rounded up."""
        labels, tracks = self.labels, len(self.track_list)
        classes = len(labels.names) if labels and labels.multi and labels.per == "base" else 1
        return classes + (-(-2 * tracks // self.bin) if self.bin else 4 * tracks)
