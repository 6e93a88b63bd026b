"""Giving the rows' labels the type and shape that a model's loss takes."""

from dataclasses import dataclass

import numpy as np

from seqmill.base.arrays import IGNORE, Array
from seqmill.base.errors import SeqmillError
from seqmill.batches.padding import Piece, stack
from seqmill.labels.summary import is_missing
from seqmill.rows.opened_split import OpenedSplit

LARGEST_FLOAT = np.finfo(np.float32).max


@dataclass(frozen=True)
class ModelLabels:
    """Converts rows' labels for `transformers`, which takes int64 for classes and else float32.

    Cross-entropy skips a class of -100. The other losses skip nothing: they learn -100 as a value,
    and one NaN spoils every weight.
    """

    key: str
    shape: tuple[int, ...]  # of one token's or one record's label in the rows
    are_classes: bool
    allows_missing: bool
    are_signs: bool = False  # the rows have -1 and 1 for what a model knows as 0 and 1

    @classmethod
    def of_split(cls, split: OpenedSplit, keep_missing: bool) -> "ModelLabels | None":
        """Decide the kind of label from the split and `train`, since a small split may mislead."""
        found = [s.labels for s in (split.train, split) if s.labels.key]
        if not found:
            return None
        key, shape = str(found[0].key), found[0].shape
        if key == "labels":  # every loss for tokens must skip the -100 of the special ones
            return cls(key, shape, shape in ((), (1,)), allows_missing=True)
        values = set().union(*(summary.values for summary in found))
        has_floats = any(summary.has_floats for summary in found)
        are_signs = values == {-1, 1} and not has_floats
        if are_signs:
            values = {0, 1}
        names = split.train.index["label_names"]
        if (
            isinstance(names, dict)
            and not has_floats
            and (any(names.values()) or split.index.get("class_type"))
        ):
            return cls(key, shape, are_classes=True, allows_missing=True)  # a class for each column
        if shape or any(summary.has_fractions for summary in found):
            are_classes = skipped = shape == (1,) and not has_floats and values <= {0, 1}
        elif any(s.index["label_names"] or s.index.get("class_type") for s in (split, split.train)):
            are_classes = skipped = min(values) >= 0
        else:  # with `num_labels=1`, a model takes these as numbers
            are_classes = not has_floats and min(values) >= 0
            skipped = are_classes and _look_like_classes(values)
        return cls(key, shape, are_classes, skipped or keep_missing, are_signs)

    def stack(self, pieces: list[Piece], count: int, length: int) -> Array:
        """Give the `labels` of `count` rows of at most `length` tokens. Some may be in no piece."""
        stacked: Array
        if self.key == "labels":
            stacked = (
                stack(pieces, count, IGNORE, np.int64)
                if pieces
                else np.full((count, length, *self.shape), IGNORE)
            )
        else:
            is_whole = sum(len(slots) for slots, _ in pieces) == count
            stacked = stack(pieces, count, 0) if pieces else np.zeros((count, *self.shape))
            if not is_whole:
                has_label = np.isin(np.arange(count), np.concatenate([[], *(s for s, _ in pieces)]))
                stacked[~has_label] = np.nan if stacked.dtype.kind == "f" else IGNORE
        if not self.allows_missing and (missing := is_missing(stacked)).any():
            raise missing_labels("a batch", missing.reshape(count, -1).any(axis=1).sum(), count)
        if self.shape == (1,):  # one class, present or not, is a choice between two
            stacked = stacked[..., 0]
        if self.are_signs:
            stacked = np.where(stacked == -1, 0, stacked)
        if self.are_classes:
            return np.where(is_missing(stacked), IGNORE, stacked).astype(np.int64, copy=False)
        if (too_large := stacked[np.isfinite(stacked) & (np.abs(stacked) > LARGEST_FLOAT)]).size:
            raise SeqmillError(
                f"the label {too_large[0]:g} would be infinite in float32, which a model takes. "
                "Scale the labels, as by their logarithm."
            )
        return stacked.astype(np.float32)


def missing_labels(where: str, lacking: int, rows: int) -> SeqmillError:
    """Build the error for missing labels that the loss cannot skip."""
    return SeqmillError(
        f"{where}: the label is missing, in whole or in part, in {lacking:,} of {rows:,} rows. A "
        "loss for numbers or for several classes cannot skip it. Leave those rows out of each "
        "split with `rows = rows.labelled()`. Or, if your loss skips NaN and -100, use "
        "`rows.collator(keep_missing=True)`."
    )


def _look_like_classes(values: set[int]) -> bool:
    """Tell whether whole numbers count from 0 with few gaps, unlike ratings or temperatures."""
    return values <= {0, 1} or (0 in values and max(values) < 2 * len(values))
