"""Giving each token the label of one of its bases."""

from dataclasses import dataclass

import numpy as np

from seqmill.base.arrays import IGNORE, Array, Ragged
from seqmill.base.kernels import hot_loop, inline, kernel
from seqmill.store.row_windows import token_starts
from seqmill.store.token_shards import RowTable
from seqmill.store.tokens import TokenArrays, Tokens

RULES = ["first", "center", "any", "majority"]
FIRST, CENTER, ANY = range(3)


@dataclass(frozen=True)
class TokenLabels:
    """The tokens' labels, with counts for the statistics. A site is a base of a class above 0."""

    labels: Array  # one per token; IGNORE for those in no row
    has_label: Array  # one per row
    tokens: Array  # by class: the tokens that carry it
    sites_kept: Array  # by class above 0: the bases whose label a token carries


def label_tokens(
    tokens: Tokens, base_labels: Ragged, rows: RowTable, rule: str, classes: int
) -> TokenLabels:
    """Give each token in the rows the label of the base that `rule` picks among those it covers.

    The rule is `first`, `center`, `any`, which takes the first base of a class above 0, or
    `majority`, which takes the most frequent class and on a tie the one met first.
    """
    labelled = TokenLabels(
        np.full(len(tokens.ids.values), IGNORE, base_labels.values.dtype),
        np.zeros(len(rows), bool),
        np.zeros(classes, np.int64),
        np.zeros(classes, np.int64),
    )
    record_starts = base_labels.bounds[rows.record]
    positions = rows.start
    if not np.array_equal(rows.first_labelled, rows.first_token):
        positions = token_starts(tokens, rows.record, rows.first_labelled)
    table = np.column_stack((rows.first_labelled, rows.stop_labelled, record_starts, positions))
    out = (labelled.labels, labelled.has_label, labelled.tokens, labelled.sites_kept)
    if rule == "majority":
        _label_by_majority(tokens.as_arrays, base_labels.values, table, out)
    else:
        _label_rows(tokens.as_arrays, base_labels.values, table, RULES.index(rule), out)
    return labelled


def label_tokens_by_class(
    tokens: Tokens, base_labels: Ragged, rows: RowTable, rule: str
) -> TokenLabels:
    """Label the tokens for each class separately, where a base has a 0 or 1 per class."""
    by_class = [
        label_tokens(tokens, Ragged(column.copy(), base_labels.bounds), rows, rule, 2)
        for column in base_labels.values.T
    ]
    return TokenLabels(
        np.column_stack([column_labels.labels for column_labels in by_class]),
        by_class[0].has_label,
        np.array([column_labels.tokens[1] for column_labels in by_class]),
        np.array([column_labels.sites_kept[1] for column_labels in by_class]),
    )


@kernel
def count_bases(base_labels: Array, classes: int) -> Array:
    """Count the bases of each class."""
    counts = np.zeros(classes, np.int64)
    for start in range(0, len(base_labels), 64):
        block = base_labels[start : start + 64]
        differences = 0
        for index in range(len(block)):  # classes come in long runs, and this loop is vectorized
            differences |= block[index] ^ block[0]
        for label in block if differences else block[:1]:
            if label >= 0:
                counts[label] += 1 if differences else len(block)
    return counts


@kernel
def _label_by_majority(
    as_arrays: TokenArrays, base_labels: Array, rows: Array, out: tuple[Array, Array, Array, Array]
) -> None:
    """Fill `out` as `_label_rows` does, with the most frequent class among each token's bases."""
    ids, steps, widths, offsets = as_arrays
    labels, has_label, tokens, sites_kept = out
    votes = np.zeros(len(tokens), np.int64)
    last_kept = np.full(len(tokens), -1)  # by class, since overlapping tokens share bases
    for row in range(len(rows)):
        first, stop, record_start, position = rows[row]
        for token in range(first, stop):
            if len(offsets):
                start, end = offsets[token, 0], offsets[token, 1]
            else:
                start, end = position, position + widths[ids[token]]
                position += steps[ids[token]]
            start, end = record_start + start, record_start + end
            winner = _most_frequent(base_labels, start, end, votes)
            if winner < 0:
                continue
            labels[token], has_label[row] = winner, True
            tokens[winner] += 1
            for base in range(max(start, last_kept[winner] + 1), end if winner else 0):
                if base_labels[base] == winner:
                    sites_kept[winner] += 1
                    last_kept[winner] = base


@inline
def _most_frequent(bases: Array, start: int, end: int, votes: Array) -> int:
    """Return the most frequent class in [start, end), or IGNORE. `votes` is and stays all zero."""
    for base in range(start, end):
        if bases[base] >= 0:
            votes[bases[base]] += 1
    winner, most = np.int64(IGNORE), 0
    for base in range(start, end):
        label = np.int64(bases[base])
        if label >= 0:
            if votes[label] > most:
                winner, most = label, votes[label]
            votes[label] = 0
    return int(winner)


@kernel
def _label_rows(
    as_arrays: TokenArrays,
    base_labels: Array,
    rows: Array,
    rule: int,
    out: tuple[Array, Array, Array, Array],
) -> None:
    """Fill `out`, the arrays of a `TokenLabels`, row by row.

    Each of `rows` is (first token, stop token, the record's start in `base_labels`, the first
    token's offset in the record).
    """
    ids, steps, widths, offsets = as_arrays
    labels, has_label, tokens, sites_kept = out
    last_site = -1  # overlapping tokens can take their label from the same base
    for row in range(len(rows)):
        token, stop, record_start, position = rows[row]
        bases = base_labels[record_start:]
        while token < stop:
            rest = (ids[token:stop], steps, widths, offsets[token:stop])
            done, zeros, position, site = _label_until_site(
                rest, bases, position, rule, labels[token:]
            )
            token += done
            tokens[0] += zeros
            has_label[row] |= zeros > 0 or site >= 0
            if site >= 0:
                tokens[bases[site]] += 1
                sites_kept[bases[site]] += record_start + site > last_site
                last_site = max(record_start + site, last_site)


@hot_loop
def _label_until_site(
    as_arrays: TokenArrays, bases: Array, position: int, rule: int, labels: Array
) -> tuple[int, int, int, int]:
    """Label tokens up to and including the first whose class is above 0.

    Returns how many it went through, how many got 0, where the next token starts, and the base that
    gave the class above 0, or -1.
    """
    ids, steps, widths, offsets = as_arrays
    zeros = 0
    for token in range(len(ids)):
        if len(offsets):
            start, end = offsets[token, 0], offsets[token, 1]
            if start == end:
                continue
        else:
            start, end = position, position + widths[ids[token]]
            position += steps[ids[token]]
        base, label = _pick_base(bases, start, end, rule)
        labels[token] = label
        if label > 0:
            return token + 1, zeros, position, base
        zeros += label == 0
    return len(ids), zeros, position, -1


@inline
def _pick_base(bases: Array, start: int, end: int, rule: int) -> tuple[int, int]:
    """Return the base in [start, end) that the rule picks, and the token's label.

    The base is meaningful only if the label is above 0.
    """
    base = start + ((end - start) >> 1) if rule == CENTER else start
    label = bases[np.uint64(base)]
    if rule == ANY:
        while label <= 0 and base + 1 < end:
            base += 1
            label = max(label, bases[np.uint64(base)])
    return base, label
