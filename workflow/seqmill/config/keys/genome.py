"""The parts of a genome's keys: sets of regions, labels, background and tracks."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Annotated, Literal

from seqmill.base.typed_json import Typed
from seqmill.config.keys.section import (
    FILLED,
    Length,
    Limits,
    Section,
    Seed,
    Share,
    Text,
    Texts,
    not_a_key,
)

Pad = Annotated[int, Limits(least=0, most=1_000_000_000)]
LetterKind = Literal["unknown", "soft_masked"]
BinStatistic = Literal["sum", "mean", "max", "sum_sqrt", "mean_sqrt", "sum_exp75"]


@dataclass(kw_only=True)
class SetKeys(Section):
    """A set of regions. It has one of `bed`, `features` and `letters`."""

    bed: Text | None = None
    features: Texts = field(default_factory=list)
    width: Length | None = None
    pad: Pad | list[Pad] | None = None
    letters: str | None = not_a_key(None)  # which the user writes as a bare word

    @property
    def pads(self) -> tuple[int, int]:
        """The bases to add before and after each feature."""
        pad = self.pad or 0
        return (pad[0], pad[-1]) if isinstance(pad, list) else (pad, pad)


SetList = Annotated[list[LetterKind | SetKeys], FILLED]
Sets = LetterKind | SetKeys | SetList


def as_sets(written: str | SetKeys | SetList | None) -> list[SetKeys]:
    """Give a set, or a list of them, as a list of mappings."""
    listed = written if isinstance(written, list) else [written]
    return [SetKeys(letters=item) if isinstance(item, str) else item for item in listed if item]


@dataclass(frozen=True)
class LabelClassKeys(Typed):
    name: str
    sets: list[SetKeys]


@dataclass(kw_only=True)
class GenomeLabelKeys(Section):
    """A genome's `labels`. With no class of the user's, they are its splice sites."""

    features: Texts = field(default_factory=list)
    bed: Annotated[dict[Text, Text], FILLED] = field(default_factory=dict)
    classes: Annotated[dict[Text, Sets], FILLED] = field(default_factory=dict)
    stranded: bool = False
    multi: bool = False
    per: Literal["base", "record"] = "base"
    min_overlap: Share | None = None
    # The classes of all three keys in order, which a job's sorted JSON would lose.
    class_list: list[LabelClassKeys] = not_a_key([])
    names: list[str] = not_a_key([])  # with `none`, where class 0 is that


@dataclass(kw_only=True)
class BackgroundKeys(Section):
    ratio: Annotated[float, Limits(above=0, most=1000)] = 1
    match: Literal["none", "gc"] = "none"
    seed: Seed = 0


@dataclass(kw_only=True)
class TrackKeys(Section):
    path: Text
    missing: float | None = None
    pair: str | None = None
    sum_stat: BinStatistic = "mean"
    scale: float = 1
    clip_soft: float | None = None
    clip: Annotated[float, Limits(above=0)] | None = None
    name: str = not_a_key("")


_PLUS = re.compile(r"(?i)plus|forward|fwd|positive|pos|watson|\+")
_MINUS = re.compile(r"(?i)minus|reverse|rev|negative|neg|crick|-")


def unpaired(tracks: list[TrackKeys]) -> list[TrackKeys]:
    """Find two tracks with no `pair` whose names differ only in a word for the strand, or none."""
    by_rest: dict[tuple[str, str], dict[bool, TrackKeys]] = defaultdict(dict)
    for track in (track for track in tracks if track.pair is None):
        for word in (*_PLUS.finditer(track.name), *_MINUS.finditer(track.name)):
            sides = by_rest[track.name[: word.start()].lower(), track.name[word.end() :].lower()]
            sides[word.re is _PLUS] = track
            if len(sides) == 2:
                return [sides[True], sides[False]]
    return []
