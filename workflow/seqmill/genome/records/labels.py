"""Labelling bases or records from splice sites, annotated features and BED files."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from seqmill.base.arrays import IGNORE, Array
from seqmill.base.errors import SeqmillError
from seqmill.genome.files.intervals import IntervalFile, Runs
from seqmill.genome.models.annotation import Annotation
from seqmill.genome.records.segments import Segments


@dataclass(frozen=True)
class LabelClass:
    """The bases that one class covers, as runs per `chromosome`, `strand` or `transcript`."""

    file: IntervalFile
    runs: Runs
    grouped_by: str

    @classmethod
    def of_features(cls, file: IntervalFile, table: pd.DataFrame, stranded: bool) -> "LabelClass":
        """Make a class of a table's intervals. If `stranded`, one with no strand is on both."""
        if not stranded:
            return cls(file, Runs.merged(table["code"], table), "chromosome")
        if len(table) and not table["strand"].any():
            raise SeqmillError(f"{file.path}: `stranded` is set, but its features have no strand.")
        sides = [table[table["strand"] != -sign].assign(strand=sign) for sign in (1, -1)]
        both = pd.concat(sides)
        groups = _strand_groups(both["code"].to_numpy(), both["strand"].to_numpy())
        return cls(file, Runs.merged(groups, both), "strand")

    def groups(self, codes: Array, strand: Array, transcript: Array | None) -> Array:
        """Give the group of runs that labels each record: by chromosome, strand or transcript."""
        if self.grouped_by == "chromosome":
            return codes
        if self.grouped_by == "transcript" and transcript is not None:
            codes = transcript
        return _strand_groups(codes, strand)


def _strand_groups(codes: Array, strand: Array) -> Array:
    groups: Array = 2 * codes.astype(np.int64) + (strand < 0)
    return groups


def splice_classes(annotation: Annotation, by_transcript: bool) -> list[LabelClass]:
    """Give the acceptors and the donors: an exon's first and last base beside an intron."""
    introns = annotation.introns
    forward = introns["strand"].to_numpy() >= 0
    owners = introns["transcript" if by_transcript else "code"].to_numpy()
    groups = _strand_groups(owners, introns["strand"].to_numpy())
    before, after = introns["start"].to_numpy() - 1, introns["end"].to_numpy()
    return [
        LabelClass(
            annotation.file,
            Runs.merged(groups, pd.DataFrame({"start": sites, "end": sites + 1})),
            "transcript" if by_transcript else "strand",
        )
        for sites in (np.where(forward, after, before), np.where(forward, before, after))
    ]


def base_labels(
    segments: Segments, classes: list[LabelClass], groups: list[Array], multi: bool
) -> Array:
    """Give each base the first class that covers it, counted from 1, or a 0 or 1 for each class.

    A base in no segment gets IGNORE.
    """
    dtype = np.int8 if multi or len(classes) < 128 else np.int16
    unmarked = np.full(segments.bounds[-1], IGNORE, dtype)
    segments.fill(unmarked, 0)
    if not multi:
        for index in reversed(range(len(classes))):
            value = np.array([index + 1], dtype)
            segments.paint(unmarked, groups[index], classes[index].runs, value)
        return segments.orient(unmarked)
    labels = np.empty((len(unmarked), len(classes)), dtype)
    for index, label_class in enumerate(classes):
        column = unmarked.copy()
        segments.paint(column, groups[index], label_class.runs, np.ones(1, dtype))
        labels[:, index] = segments.orient(column)
    return labels


def record_labels(
    segments: Segments,
    classes: list[LabelClass],
    groups: list[Array],
    flank: int,
    min_overlap: float,
) -> Array:
    """Give a record a 1 for each class that covers `min_overlap` of it or more, flanks aside."""
    lengths = np.maximum(np.diff(segments.bounds) - 2 * flank, 1)
    pairs = zip(groups, classes, strict=True)
    shares = np.column_stack(
        [segments.covered(group, label_class.runs) / lengths for group, label_class in pairs]
    )
    labels: Array = ((shares > 0) & (shares >= min_overlap)).astype(np.int8)
    return labels
