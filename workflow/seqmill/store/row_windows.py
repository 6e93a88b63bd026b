"""Cutting each record's tokens into rows."""

from dataclasses import replace

import numpy as np

from seqmill.base.arrays import Array, Ragged, bounds_of
from seqmill.base.kernels import kernel
from seqmill.store.token_shards import RowTable
from seqmill.store.tokens import Tokens


def cut_rows(tokens: Tokens, capacity: int | None, overlap: int, truncate: bool) -> RowTable:
    """Cut records into rows of at most `capacity` tokens, with `overlap` shared by neighbours.

    Ten tokens, with a capacity of 6 and an overlap of 2, give the rows [0, 6) and [4, 10), which
    label [0, 5) and [5, 10): each token where it is farthest from an edge. With `truncate`, a
    record gives only its first row.
    """
    lengths = tokens.ids.lengths
    longest = int(lengths.max(initial=0)) + overlap + 1
    capacity = longest if capacity is None else min(capacity, longest)
    stride = capacity - overlap
    further = 0 if truncate else -(-np.maximum(lengths - capacity, 0) // stride)
    counts = np.where(lengths > 0, 1 + further, 0)

    record = np.repeat(np.arange(len(lengths)), counts)
    number = np.arange(len(record)) - bounds_of(counts)[record]
    record_end = tokens.ids.bounds[record + 1]
    first = tokens.ids.bounds[record] + number * stride
    stop = np.minimum(first + capacity, record_end)
    last_row = number == counts[record] - 1
    half = (overlap + 1) // 2  # a tie goes to the earlier row
    last = stop - 1
    if tokens.offsets is None:
        last_width = tokens.widths[tokens.ids.values[last]]
        end = token_starts(tokens, record, last) + last_width
    else:
        end = tokens.offsets[last, 1].astype(np.int64)
    return RowTable(
        record=record,
        row_in_record=number,
        first_token=first,
        stop_token=stop,
        first_labelled=np.where(number > 0, first + half, first),
        stop_labelled=np.where(last_row, stop, first + stride + half),
        start=token_starts(tokens, record, first),
        end=end,
        truncated=last_row & (stop < record_end),
    )


def token_starts(tokens: Tokens, records: Array, wanted: Array) -> Array:
    """Return the byte offset at which each `wanted` token starts within its record.

    `wanted` indexes `tokens.ids.values`, in ascending order, and `records` gives each one's record.
    """
    if tokens.offsets is not None:
        return np.asarray(tokens.offsets[wanted, 0], np.int64)
    return _starts_from_steps(tokens.ids.values, tokens.steps, tokens.ids.bounds[records], wanted)


def with_whole_characters(rows: RowTable, text: Ragged) -> RowTable:
    """Move each row's `start` back and its `end` on, where they lie within a UTF-8 character."""
    origins, start, end = text.bounds[rows.record], rows.start.copy(), rows.end.copy()
    for _ in range(3):
        start -= text.values[origins + start] & 0xC0 == 0x80
        following = text.values.take(origins + end, mode="clip")
        end += (following & 0xC0 == 0x80) & (origins + end < len(text.values))
    return replace(rows, start=start, end=end)


def only_unknown(sequence: Ragged, rows: RowTable, unknown: int) -> Array:
    """Return a mask of the rows that span nothing but the `unknown` letter, such as N."""
    record_starts = sequence.bounds[rows.record]
    return _all_equal(
        sequence.values, record_starts + rows.start, record_starts + rows.end, unknown
    )


@kernel
def _starts_from_steps(ids: Array, steps: Array, record_firsts: Array, wanted: Array) -> Array:
    """Find where each wanted token starts by summing the steps of those before it in its record."""
    starts = np.empty(len(wanted), np.int64)
    reached = position = 0
    for row in range(len(wanted)):
        if reached <= record_firsts[row]:
            reached, position = record_firsts[row], 0
        for token_id in ids[reached : wanted[row]]:
            position += steps[token_id]
        reached = wanted[row]
        starts[row] = position
    return starts


@kernel
def _all_equal(text: Array, starts: Array, ends: Array, letter: int) -> Array:
    equal = np.ones(len(starts), np.bool_)
    for row in range(len(starts)):
        for position in range(starts[row], ends[row]):
            if text[position] != letter:
                equal[row] = False
                break
    return equal
