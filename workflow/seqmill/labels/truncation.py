"""Finding records that `overflow: truncate` turns into the same row, though their labels differ."""

import hashlib
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

import numpy as np

from seqmill.base.arrays import IGNORE, Array
from seqmill.base.kernels import kernel
from seqmill.store.array_file import Arrays
from seqmill.store.token_shards import RowTable, open_shard

_CONFLICTS = """
    SELECT row, COUNT(*), MAX(tokens) FROM cut GROUP BY row
    HAVING MIN(label) < MAX(label) AND MIN(record) < MAX(record)
"""
_EXAMPLE = """
    SELECT name, record, label FROM cut WHERE row = ?
    ORDER BY (record != ?) + (label != ?) DESC, name LIMIT 1
"""


class LabelConflicts(NamedTuple):
    records: int  # that share their row with a different record of another label
    longest: int  # tokens in the longest of them, without the template
    example: tuple[str, str]  # the names of two


def label_conflicts(shards: Sequence[Path], width: int) -> LabelConflicts | None:
    """Find records with different labels that truncation to `width` tokens makes the same row.

    Most rows are ruled out by a checksum. The others are grouped in a temporary SQLite file.
    """
    checksums = np.sort(np.concatenate([_full_rows(open_shard(path), width)[1] for path in shards]))
    repeated = np.unique(checksums[1:][checksums[1:] == checksums[:-1]])
    if not len(repeated):
        return None
    with closing(sqlite3.connect("")) as database:
        database.execute("CREATE TABLE cut (row, record, label, tokens, name)")
        for shard in map(open_shard, shards):
            full, checksums = _full_rows(shard, width)
            entries = _entries(shard, full[np.isin(checksums, repeated)], width)
            database.executemany("INSERT INTO cut VALUES (?, ?, ?, ?, ?)", entries)
        row, records, longest = database.execute(
            f"WITH found(row, n, tokens) AS ({_CONFLICTS}) "
            "SELECT MIN(row), SUM(n), MAX(tokens) FROM found"
        ).fetchone()
        if row is None:
            return None
        one, *hashes = database.execute(_EXAMPLE, (row, None, None)).fetchone()
        other, *_ = database.execute(_EXAMPLE, (row, *hashes)).fetchone()
    return LabelConflicts(records, longest, (one, other))


def _full_rows(shard: Arrays, width: int) -> tuple[Array, Array]:
    """Give the labelled records whose row has `width` tokens, and a checksum of each such row."""
    if "label" not in shard and "label_classes" not in shard:
        return np.arange(0), np.empty(0, np.uint64)
    rows = RowTable.of_matrix(shard.read("rows"))
    records = rows.record[rows.stop_token - rows.first_token == width]
    ids = shard.ragged("input_ids")
    return records, _checksums(ids.values, ids.bounds[records].astype(np.int64), width)


@kernel
def _checksums(ids: Array, starts: Array, width: int) -> Array:
    """Hash `width` ids from each start, as FNV-1a hashes bytes."""
    checksums = np.full(len(starts), np.uint64(0xCBF29CE484222325))
    for row, start in enumerate(starts):
        for token in ids[start : start + width]:
            checksums[row] = (checksums[row] ^ np.uint64(token)) * np.uint64(0x100000001B3)
    return checksums


def _entries(
    shard: Arrays, records: Array, width: int
) -> Iterator[tuple[bytes, bytes, bytes, int, str]]:
    """Yield the hashes of each record's row, whole tokens and label, with its length and name."""
    if not len(records):
        return
    ids, names = shard.ragged("input_ids"), shard.ragged("names").take(records).to_strings()
    pairs = shard.read("whole_pairs")[records] if "whole_pairs" in shard else [None] * len(names)
    for span, name, label, pair in zip(
        ids.spans[records].tolist(), names, _label_hashes(shard, records), pairs, strict=True
    ):
        if label is not None:
            tokens = ids.values[slice(*span)]
            whole, length = (tokens, len(tokens)) if pair is None else (pair, int(pair[0]))
            yield _hash(tokens[:width]), _hash(whole), label, length, name


def _label_hashes(shard: Arrays, records: Array) -> Iterator[bytes | None]:
    """Hash these records' labels, whatever type the shard stores them in. None is no label."""
    if "label_classes" in shard:
        sets = shard.ragged("label_classes").take(records)
        for start, end in sets.spans.tolist():
            classes = sets.values[start:end].astype(np.int64)
            yield None if start < end and classes[0] == IGNORE else _hash(classes)
        return
    stored = shard.read("label")
    labels = stored.reshape(len(stored), -1)[records].astype(np.float64) + 0.0  # -0 becomes 0
    missing = (np.isnan(labels) | (labels == IGNORE)).all(axis=1)
    for label, is_missing in zip(labels, missing.tolist(), strict=True):
        yield None if is_missing else _hash(label)


def _hash(values: Array) -> bytes:
    return hashlib.blake2b(values.tobytes(), digest_size=12).digest()
