"""Many rows of a shard at once, as Arrow columns. They equal what `read_row` gives one by one."""

import json
from typing import Any

import numpy as np
import pyarrow as pa

from seqmill.base.array_file import Arrays
from seqmill.base.arrays import IGNORE, Array, Ragged, bounds_of
from seqmill.data.rows import read_row
from seqmill.data.token_shards import RowTable, Vocabulary

# Other integer arrays are int16: they hold classes, or counts of residues.
INTEGER_TYPES = {
    "input_ids": np.int32,
    "position_ids": np.int32,
    "attention_mask": np.int8,
    "offsets": np.int64,
    "label": np.int64,
}


def table_of(shard: Arrays, vocabulary: Vocabulary, numbers: range) -> Any:
    """Give these rows as an Arrow table, with `metadata` as JSON text."""
    if shard.header.get("tracks") or "residue_distances" in shard or "label_classes" in shard:
        rows = [read_row(shard, vocabulary, number) for number in numbers]
        return pa.table({key: _column(key, [row[key] for row in rows]) for key in rows[0]})
    return pa.table(_Columns(shard, vocabulary, numbers).all())


def _column(key: str, values: list[Any]) -> Any:
    if key == "metadata":
        return pa.array(map(json.dumps, values))
    if not isinstance(values[0], np.ndarray):
        return pa.array(values)
    shapes = np.array([value.shape for value in values])
    return _nested(key, np.concatenate([value.ravel() for value in values]), shapes)


def _nested(key: str, flat: Array, shapes: Array) -> Any:
    """Give a column of arrays of these shapes, as lists within lists."""
    dtype = np.result_type(flat, np.float32) if flat.dtype.kind == "f" else INTEGER_TYPES.get(key)
    column = pa.array(flat.astype(dtype or np.int16, copy=False))
    for axis in reversed(range(shapes.shape[1])):  # from the inside out
        lists, sizes = shapes[:, :axis].prod(axis=1), shapes[:, axis]
        if (sizes == sizes[0]).all() and sizes[0]:
            bounds = np.arange(0, len(column) + 1, sizes[0], dtype=np.int32)
        else:
            bounds = bounds_of(np.repeat(sizes, lists)).astype(np.int32)
        column = pa.ListArray.from_arrays(bounds, column)
    return column


def _lists(key: str, items: Ragged) -> Any:
    inner = np.tile(np.array(items.values.shape[1:], np.int64), (len(items), 1))
    return _nested(key, items.values.ravel(), np.column_stack((items.lengths, inner)))


def _strings(texts: Ragged) -> Any:
    buffers = pa.py_buffer(texts.bounds.astype(np.int32)), pa.py_buffer(texts.values)
    column = pa.StringArray.from_buffers(len(texts), *buffers)
    try:
        column.validate(full=True)
    except pa.ArrowInvalid:  # a row of byte tokens can start or end within a character
        return pa.array([text.decode(errors="replace") for text in texts.to_bytes()])
    return column


def _slices(values: Array, starts: Array, stops: Array) -> Ragged:
    if np.array_equal(starts[1:], stops[:-1]):
        return Ragged(values[starts[0] : stops[-1]], bounds_of(stops - starts))
    edges = np.column_stack((starts, stops)).ravel()
    return Ragged(values, edges).take(np.arange(0, len(edges), 2))


class _Columns:
    def __init__(self, shard: Arrays, vocabulary: Vocabulary, numbers: range) -> None:
        self._shard, self._vocabulary = shard, vocabulary
        self._rows = RowTable.of_matrix(shard.read("rows", numbers.start, numbers.stop))
        self._ids = self._by_token("input_ids")

    def all(self) -> dict[str, Any]:
        shard, rows = self._shard, self._rows
        ids = self._wrapped(self._ids, self._vocabulary.before, self._vocabulary.after)
        columns = {
            "id": _strings(self._by_record("names")),
            "row_in_record": rows.row_in_record,
            "truncated": rows.truncated.astype(bool),
            "input_ids": _lists("input_ids", ids),
            "attention_mask": _lists(
                "attention_mask", Ragged(np.ones(len(ids.values), np.int8), ids.bounds)
            ),
        }
        if "position_ids" in shard:
            columns["position_ids"] = _lists("position_ids", self._by_token("position_ids"))
        else:
            columns |= {"offsets": _lists("offsets", self._offsets()), "sequence": self._sequence()}
        columns["metadata"] = self._metadata()
        if "datasets" in shard:
            columns["dataset"] = _strings(self._by_record("datasets"))
        elif "dataset" in shard.header:
            columns["dataset"] = pa.repeat(shard.header["dataset"], len(rows))
        if "chrom" in shard:
            columns |= self._places()
        if "labels" in shard:
            columns["labels"] = _lists("labels", self._labels())
        if "base_labels" in shard:
            columns["base_labels"] = _lists("base_labels", self._by_base("base_labels"))
        if "label" in shard:
            columns["label"] = self._record_labels()
        if shard.header["anchor"] is not None:
            columns["anchor"] = np.full(len(rows), shard.header["anchor"])
        return columns

    def _by_token(self, name: str) -> Ragged:
        return _slices(self._shard.read(name), self._rows.first_token, self._rows.stop_token)

    def _by_record(self, name: str) -> Ragged:
        bounds, records = self._shard.read(f"{name}_bounds"), self._rows.record
        starts, stops = (bounds[records + side].astype(np.int64) for side in (0, 1))
        return _slices(self._shard.read(name), starts, stops)

    def _by_base(self, name: str) -> Ragged:
        starts = self._shard.read(f"{name}_bounds")[self._rows.record].astype(np.int64)
        return _slices(self._shard.read(name), starts + self._rows.start, starts + self._rows.end)

    def _wrapped(self, items: Ragged, before: list[int], after: list[int]) -> Ragged:
        if not (fillers := [*before, *after]):
            return items
        places = np.repeat(items.spans, [len(before), len(after)], axis=1).ravel()
        filling = np.tile(fillers, len(items)).reshape(-1, *[1] * (items.values.ndim - 1))
        values = np.insert(items.values.astype(np.int64), places, filling, axis=0)
        return Ragged(values, bounds_of(items.lengths + len(fillers)))

    def _padded(self, items: Ragged, filler: int) -> Ragged:
        template = self._vocabulary.before, self._vocabulary.after
        return self._wrapped(items, *([filler] * len(side) for side in template))

    def _offsets(self) -> Ragged:
        shard, ids, shifts = self._shard, self._ids, np.zeros(len(self._rows), np.int64)
        if "origins" in shard:
            shifts += shard.read("origins")[self._rows.record]
        if "offsets" in shard:
            offsets = self._by_token("offsets").values.astype(np.int64)
        else:
            starts = bounds_of(self._vocabulary.steps[ids.values])
            shifts += self._rows.start - starts[ids.bounds[:-1]]
            offsets = np.column_stack(
                (starts[:-1], starts[:-1] + self._vocabulary.widths[ids.values])
            )
        if shifts.any():
            offsets += np.repeat(shifts, ids.lengths)[:, None]
        return self._padded(Ragged(offsets, ids.bounds), 0)

    def _sequence(self) -> Any:
        if "sequence" in self._shard:
            return _strings(self._by_base("sequence"))
        spellings = self._vocabulary.spellings
        buffers = [None, pa.py_buffer(spellings.bounds), pa.py_buffer(spellings.values)]
        spelled = pa.Array.from_buffers(pa.large_binary(), len(spellings), buffers).take(
            self._ids.values
        )
        bounds = bounds_of(self._rows.end - self._rows.start)
        return _strings(Ragged(np.frombuffer(spelled.buffers()[2], np.uint8), bounds))

    def _metadata(self) -> Any:
        if "metadata" not in self._shard:
            return pa.repeat("{}", len(self._rows))
        return _strings(self._by_record("metadata"))

    def _places(self) -> dict[str, Any]:
        shard, rows = self._shard, self._rows
        low, high, strand = shard.read("coordinates")[rows.record].astype(np.int64).T
        places = {
            "chrom": _strings(self._by_record("chrom")),
            "start": np.where(strand > 0, low + rows.start, high - rows.end),
            "end": np.where(strand > 0, low + rows.end, high - rows.start),
            "strand": pa.array(np.where(strand > 0, "+", "-")),
        }
        if "chrom_length" in shard:
            places["chrom_length"] = shard.read("chrom_length")[rows.record].astype(np.int64)
        return places

    def _labels(self) -> Ragged:
        labels, rows = self._by_token("labels"), self._rows
        edges = (rows.first_token, rows.first_labelled, rows.stop_labelled, rows.stop_token)
        runs = np.diff(np.column_stack(edges)).ravel()
        values = labels.values.copy()
        values[np.repeat(np.tile([True, False, True], len(rows)), runs)] = IGNORE
        return self._padded(Ragged(values, labels.bounds), IGNORE)

    def _record_labels(self) -> Any:
        labels = self._shard.read("label")[self._rows.record]
        if labels.ndim == 1:
            return labels.astype({"f": float, "b": bool}.get(labels.dtype.kind, np.int64))
        return _nested("label", labels.ravel(), np.tile(labels.shape[1:], (len(labels), 1)))
