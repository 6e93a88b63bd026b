"""Giving each token the label of one of its bases."""

from dataclasses import dataclass

import numpy as np

from seqmill.arrays import IGNORE, Array, Ragged
from seqmill.encoding.cutting import token_starts
from seqmill.kernels import kernel
from seqmill.token_shards import RowTable
from seqmill.tokens import Tokens

RULES = ["first", "center", "any"]
FIRST, CENTER, ANY = range(3)


@dataclass(frozen=True)
class Labelled:
    labels: Array  # one a token; IGNORE for those in no row
    has_label: Array  # one a row
    tokens: Array  # by class: the tokens that carry it
    sites_kept: Array  # by class above 0: the bases whose label a token carries


def label_tokens(
    tokens: Tokens, base_labels: Ragged, rows: RowTable, rule: str, classes: int
) -> Labelled:
    labelled = Labelled(
        np.full(len(tokens.ids.values), IGNORE, base_labels.values.dtype),
        np.zeros(len(rows), bool),
        np.zeros(classes, np.int64),
        np.zeros(classes, np.int64),
    )
    _label(
        tokens.ids.values,
        tokens.steps,
        tokens.widths,
        tokens.listed_offsets,
        base_labels.values,
        np.column_stack(
            (
                rows.first_labelled,
                rows.stop_labelled,
                base_labels.bounds[rows.record],
                token_starts(tokens, rows.record, rows.first_labelled),
            )
        ),
        RULES.index(rule),
        labelled.labels,
        labelled.has_label,
        labelled.tokens,
        labelled.sites_kept,
    )
    return labelled


def count_sites(base_labels: Array, classes: int) -> Array:
    """The bases of each class above 0."""
    sites = np.zeros(classes, np.int64)
    for start in range(0, len(base_labels), 1 << 20):
        block = base_labels[start : start + (1 << 20)]
        sites += np.bincount(block[block > 0], minlength=classes)
    return sites


@kernel
def _label(
    ids: Array,
    steps: Array,
    widths: Array,
    offsets: Array,
    base_labels: Array,
    rows: Array,
    rule: int,
    labels: Array,
    has_label: Array,
    tokens: Array,
    sites_kept: Array,
) -> None:
    last_site = -1  # overlapping tokens can take their label from the same base
    for row in range(len(rows)):
        first, stop, record_start, position = rows[row, 0], rows[row, 1], rows[row, 2], rows[row, 3]
        position += record_start
        zeros = others = 0
        for index in range(first, stop):
            token = np.uint64(index)
            if len(offsets):
                start, end = record_start + offsets[token, 0], record_start + offsets[token, 1]
                if start == end:
                    continue
            else:
                start, end = position, position + widths[ids[token]]
                position += steps[ids[token]]

            base = start + (end - start) // 2 if rule == CENTER else start
            label = base_labels[np.uint64(base)]
            while rule == ANY and label <= 0 and base + 1 < end:
                base += 1
                label = max(label, base_labels[np.uint64(base)])

            labels[token] = label
            zeros += label == 0
            if label > 0:
                others += 1
                tokens[label] += 1
                sites_kept[label] += base > last_site
                last_site = max(base, last_site)
        tokens[0] += zeros
        has_label[row] = zeros + others > 0
