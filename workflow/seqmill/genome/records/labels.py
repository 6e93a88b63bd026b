"""Labelling bases or records with classes, each of which is a set of regions."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from seqmill.base.arrays import IGNORE, Array, bounds_of
from seqmill.base.kernels import kernel
from seqmill.config.keys.genome import SetKeys
from seqmill.genome.models.gene_models import GeneModels
from seqmill.genome.records.segments import Segments
from seqmill.genome.regions.sets import AnySet, FileSet, Intervals
from seqmill.genome.runs import Runs, keys_of

USUAL_OVERLAP = 0.5


@dataclass(frozen=True)
class Layer:
    """Features that label their chromosome's records or, `by_transcript`, their transcript's."""

    features: Intervals
    by_transcript: bool
    stranded: bool  # whether only on their own strand. One with none is then on both.

    def groups(self, chromosome: Array, strand: Array, transcript: Array | None) -> Array:
        """Give the group of runs that labels each record."""
        owner = transcript if self.by_transcript and transcript is not None else chromosome
        groups: Array = 2 * owner + (strand < 0) * self.stranded
        return groups

    @cached_property
    def runs(self) -> Runs:
        return Runs.merged(0, *self._keys)

    @cached_property
    def by_middle(self) -> tuple[Array, Array, Array]:
        """The middle, start and end of each feature, as keys in the order of the middles."""
        starts, ends = self._keys
        middles = starts + (ends - starts) // 2
        order = np.argsort(middles, kind="stable")
        return middles[order], starts[order], ends[order]

    @cached_property
    def _keys(self) -> tuple[Array, Array]:
        found = self.features.select(self.features.end > self.features.start)
        both = np.flatnonzero((found.strand == 0) & self.stranded)
        strand = np.r_[found.strand, np.full(len(both), -1)]
        found = found.select(np.r_[np.arange(len(found.start)), both])
        groups = self.groups(found.chromosome, strand, found.transcript)
        return keys_of(groups, found.start), keys_of(groups, found.end)


LabelClass = list[Layer]
Owners = tuple[Array, Array, Array | None]  # each record's chromosome, strand and transcript


def layers_of(features: Intervals, are_transcripts: bool, stranded: bool) -> LabelClass:
    """Make a class of features. A record that is a transcript gets no other transcript's."""
    is_owned = (features.transcript >= 0) & are_transcripts
    sides = (side for side in (False, True) if (is_owned == side).any())
    return [Layer(features.select(is_owned == side), side, stranded) for side in sides]


def splice_site_sets(models: GeneModels) -> list[list[AnySet]]:
    """Give the acceptors and the donors: an exon's first and last base beside an intron."""
    introns = models.introns()
    introns = introns[introns["strand"] != 0]
    forward, before, after = introns["strand"] > 0, introns["start"] - 1, introns["end"]
    sites: list[pd.Series] = [after.where(forward, before), before.where(forward, after)]
    return [[FileSet(models.file, introns.assign(start=at, end=at + 1), SetKeys())] for at in sites]


def base_labels(
    segments: Segments, classes: list[LabelClass], owners: Owners, multi: bool
) -> Array:
    """Give each base the first class that covers it, counted from 1, or a 0 or 1 for each class.

    A base in no segment gets IGNORE.
    """
    dtype = np.int8 if multi or len(classes) < 128 else np.int16
    unmarked = np.full(segments.bounds[-1], IGNORE, dtype)
    segments.fill(unmarked, 0)

    def painted(labels: Array, index: int, value: int) -> Array:
        for layer in classes[index]:
            segments.paint(labels, layer.groups(*owners), layer.runs, np.array([value], dtype))
        return labels

    if not multi:
        for index in reversed(range(len(classes))):
            painted(unmarked, index, index + 1)
        return segments.orient(unmarked)
    labels = np.empty((len(unmarked), len(classes)), dtype)
    for index in range(len(classes)):
        labels[:, index] = segments.orient(painted(unmarked.copy(), index, 1))
    return labels


def record_labels(
    segments: Segments,
    classes: list[LabelClass],
    owners: Owners,
    lengths: Array,
    min_overlap: float | None,
) -> Array:
    """Give a record a 1 for each class that covers `min_overlap` of its `lengths` bases or more.

    With none stated, a class counts if it covers half, or the record holds half of one feature.
    """
    labels = np.zeros((len(lengths), len(classes)), np.int8)
    least = USUAL_OVERLAP if min_overlap is None else min_overlap
    for column, layers in zip(labels.T, classes, strict=True):
        shares = _covered(segments, layers, owners) / np.maximum(lengths, 1)
        column |= (shares > 0) & (shares >= least)
        for layer in layers if min_overlap is None else ():
            column |= _holds_half_of_one(segments, layer, layer.groups(*owners))
    return labels


def _covered(segments: Segments, layers: LabelClass, owners: Owners) -> Array:
    """Count each record's bases that any layer covers."""
    if len(layers) == 1:
        return segments.covered(layers[0].groups(*owners), layers[0].runs)
    marks = np.zeros(segments.bounds[-1], np.int8)
    for layer in layers:
        segments.paint(marks, layer.groups(*owners), layer.runs, np.ones(1, np.int8))
    return np.diff(bounds_of(marks)[segments.bounds]) if layers else np.zeros(len(segments.strand))


def _holds_half_of_one(segments: Segments, layer: Layer, groups: Array) -> Array:
    order = np.argsort(segments.record, kind="stable")
    starts = keys_of(groups[segments.record], segments.start)[order]
    bounds = bounds_of(np.bincount(segments.record, minlength=len(groups)))
    return _holds_half(bounds, starts, starts + segments.length[order], layer.by_middle)


@kernel
def _holds_half(
    bounds: Array, starts: Array, ends: Array, features: tuple[Array, Array, Array]
) -> Array:
    """Mark the records whose segments hold half of a feature, whose middle must lie among them."""
    middles, lows, highs = features
    holds = np.zeros(len(bounds) - 1, np.bool_)
    for record in np.flatnonzero(np.diff(bounds)):
        first, stop = bounds[record], bounds[record + 1]
        feature, last = np.searchsorted(middles, starts[first:stop].min()), ends[first:stop].max()
        while feature < len(middles) and middles[feature] <= last and not holds[record]:
            shared = 0
            for segment in range(first, stop):
                shared += max(
                    min(ends[segment], highs[feature]) - max(starts[segment], lows[feature]), 0
                )
            holds[record] = 2 * shared >= highs[feature] - lows[feature]
            feature += 1
    return holds
