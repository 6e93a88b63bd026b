"""The `hdf5` source: chunks X0, Y0, X1, ... with labels per base, or named arrays."""

import json
import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from seqmill.base.arrays import IGNORE, Array, Ragged
from seqmill.base.errors import SeqmillError
from seqmill.config.input_files import InputFile
from seqmill.config.keys.sources import Hdf5Keys
from seqmill.labels.cells import NUMBER
from seqmill.sources.base import LONGEST_RECORD, Batch, ReadState
from seqmill.sources.hdf5 import onehot
from seqmill.sources.hdf5.layout import Chunk, find_chunks, open_hdf5, require_plausible_size
from seqmill.store.alphabets import ALPHABETS
from seqmill.store.records import LABELS, Records

Faults = dict[int, str]  # what is wrong, by row


class _Rows(NamedTuple):
    chunk: Chunk
    start: int
    stop: int


def divide(files: list[InputFile], options: Hdf5Keys, shard_size: int) -> list[list[InputFile]]:
    """Divide the files' rows into parts of one shard each. A part may span chunks and files."""
    chunks = []
    for file in files:
        found = find_chunks(file.path, options)
        for chunk in found:
            if (size := _row_size(chunk)) > LONGEST_RECORD:
                raise SeqmillError(
                    f"{file.path}: a record of {chunk.x} has {size:,} values, and the limit is "
                    f"{LONGEST_RECORD:,}."
                )
        require_plausible_size(file.path, found)
        chunks += [(file, chunk) for chunk in found]
    parts: list[list[InputFile]] = []
    room = 0
    for file, chunk in chunks:
        _require_same_labels(*chunks[0], file, chunk)
        row_size, start = _row_size(chunk), 0
        while start < chunk.rows:
            if room <= 0:
                parts.append([])
                room = shard_size
            stop = min(start + math.ceil(room / row_size), chunk.rows)
            size = (stop - start) * row_size
            parts[-1].append(replace(file, size=size, part=_Rows(chunk, start, stop)))
            room -= size
            start = stop
    return parts


def _row_size(chunk: Chunk) -> int:
    """Return the size of a row: its sequence's length, or its label's size if that is larger.

    Wide labels, such as Basenji's, must count, or they would decide how much memory is used.
    """
    return max(chunk.length, math.prod(chunk.label_shape or []), 1)


def _require_same_labels(
    first_file: InputFile, first: Chunk, file: InputFile, chunk: Chunk
) -> None:
    def labels(chunk: Chunk) -> str:
        if chunk.y is None:
            return "no labels"
        return f"{chunk.classes} classes" if chunk.classes else f"labels of {chunk.label_shape}"

    if labels(chunk) != labels(first):
        raise SeqmillError(
            f"{file.path}: {chunk.x} has {labels(chunk)}, but {first.x} in {first_file.path} "
            f"has {labels(first)}."
        )


def read(infile: InputFile, state: ReadState[Hdf5Keys]) -> Iterator[Batch]:
    assert isinstance(infile.part, _Rows)
    chunk, first, last = infile.part
    if chunk.classes:
        _check_classes(infile, chunk, state.options)
        state.facts["classes"] = chunk.classes
    row_size = infile.size // (last - first)
    with open_hdf5(infile.path) as file:
        arrays = {key: file[key] for key in (chunk.x, chunk.y) if key}
        step = _rows_per_read(arrays[chunk.x], chunk, row_size, last - first, state.batch_size)
        for start in range(first, last, step):
            stop = min(start + step, last)
            yield _read_rows(arrays, infile, chunk, start, stop, state)
            state.progress.advance((stop - start) * row_size)


def _rows_per_read(x: Any, chunk: Chunk, row_size: int, rows: int, batch_size: int) -> int:
    """Return how many rows to read at once: a batch's worth, but at least one HDF5 chunk's."""
    packed = x.chunks[chunk.axes[0] if chunk.axes else 0] if x.chunks else 1
    return max(batch_size // row_size, min(packed, rows), 1)


def _check_classes(infile: InputFile, chunk: Chunk, options: Hdf5Keys) -> None:
    named, context_label = options.named_classes, options.context_label
    if named is not None and named != chunk.classes:
        problem = f"`label_names` has {named} names"
    elif context_label >= (chunk.classes or 0):
        problem = f"`context_label` is {context_label}"
    else:
        return
    raise SeqmillError(f"{infile.path}: {chunk.y} has {chunk.classes} classes, but {problem}.")


def _read_rows(
    arrays: Any, infile: InputFile, chunk: Chunk, start: int, stop: int, state: ReadState[Hdf5Keys]
) -> Batch:
    faults: Faults = {}
    names = [f"{chunk.x}:{row}" for row in range(start, stop)]
    if chunk.axes is None:
        strings = arrays[chunk.x][start:stop].tolist()
        # Where bases have labels, dropping a letter would move them.
        if state.options.alphabet == "protein" and not chunk.classes:
            strings = [string.removesuffix(b"*") for string in strings]
        sequence = Ragged.of_bytes(strings)
    else:
        x = _rows(arrays[chunk.x], chunk.axes[0], start, stop)
        sequence = _letters(x, chunk, state.options, faults)
    records = Records.whole(Ragged.of_strings(names), sequence)
    if state.several_files:  # names repeat from file to file
        metadata = json.dumps({"file": infile.name})
        records = replace(records, metadata=Ragged.of_strings([metadata] * len(names)))

    if chunk.y is not None:
        y = _rows(arrays[chunk.y], chunk.y_axis, start, stop)
        if chunk.classes:
            y = y.reshape(y.shape[-3:])
            records = _with_base_labels(records, y, chunk, state.options, faults)
            _refuse_leaking_split(infile, records, state.options)
        else:
            label = _without_ignored(_record_labels(y, chunk), state.options.label_ignore)
            _note_unnamed_classes(label, state.options.named_classes, faults)
            records = replace(records, label=label)
    return Batch(records, lambda row: f"record {names[row]}", faults=faults)


def _rows(array: Any, axis: int, start: int, stop: int) -> Array:
    rows: Array = array[(slice(None),) * axis + (slice(start, stop),)]
    return rows


def _letters(x: Array, chunk: Chunk, options: Hdf5Keys, faults: Faults) -> Ragged:
    assert chunk.axes is not None
    x = np.moveaxis(x, chunk.axes, (0, 1, 2))
    rows, length, width = x.shape[:3]  # Basset's fourth axis has length 1
    x = x.reshape(rows, length, width)
    channels = onehot.decode(x, quarters=True)
    _note_bad_positions(chunk.x, x, channels, faults)
    table = options.channels.ljust(256, ALPHABETS[options.alphabet].unknown).encode()
    letters = np.frombuffer(channels.tobytes().translate(table), np.uint8)
    return Ragged(letters, np.arange(rows + 1) * length)


def _note_bad_positions(key: str | None, values: Array, decoded: Array, faults: Faults) -> None:
    bad = decoded == onehot.NOT_ONE_HOT
    for row in np.flatnonzero(bad.any(axis=1)).tolist():
        position = int(bad[row].argmax())
        fault = f"at index {position:,} of {key}, {onehot.describe(values[row, position])}."
        faults.setdefault(row, fault)


def _with_base_labels(
    records: Records, y: Array, chunk: Chunk, options: Hdf5Keys, faults: Faults
) -> Records:
    """Add each row of Y as labels per base, centred on its sequence."""
    classes = onehot.decode(y)
    _note_bad_positions(chunk.y, y, classes, faults)
    lengths, labelled = records.sequence.lengths, y.shape[1]
    surplus = lengths - labelled
    fits = (surplus >= 0) & (surplus % 2 == 0)
    for row in np.flatnonzero(~fits).tolist():
        if lengths[row] or (classes[row] > 0).any():
            why = "is negative" if surplus[row] < 0 else "is odd, so the labels have no middle"
            faults[row] = (
                f"{chunk.x} has {lengths[row]:,} positions and {chunk.y} has {labelled:,}. "
                f"The difference {why}."
            )

    context = np.where(fits, surplus // 2, 0)
    core = np.column_stack((context, np.where(fits, context + labelled, 0)))
    labels = np.full(len(records.sequence.values), options.context_label, classes.dtype)
    if fits.all() and (lengths == lengths[0]).all():
        labels.reshape(len(y), lengths[0])[:, core[0, 0] : core[0, 1]] = classes
    else:
        starts = records.sequence.bounds[:-1] + context
        for row in np.flatnonzero(fits).tolist():
            labels[starts[row] : starts[row] + labelled] = classes[row]
    return replace(records, core=core, tracks={LABELS: Ragged(labels, records.sequence.bounds)})


def _refuse_leaking_split(infile: InputFile, records: Records, options: Hdf5Keys) -> None:
    by_hash = options.split.fractions and not options.split.groups
    if by_hash and records.core[:, 0].any():
        raise SeqmillError(
            f"{infile.path}: these windows have context, so each holds its neighbours' bases, "
            "and `fractions` would leak them between splits. Give one file per split instead: "
            "`path: {train: train.h5, test: test.h5}`, or give their genes as `split.groups`."
        )


def _record_labels(y: Array, chunk: Chunk) -> Array:
    if chunk.y_axis:  # MATLAB reverses all the axes
        y = y.T
    if y.shape[1:] == (1,):
        y = y[:, 0]
    return np.ascontiguousarray(y, np.uint8 if y.dtype == bool else y.dtype.newbyteorder("="))


def _without_ignored(label: Array, ignored: list[str] | None) -> Array:
    """Put IGNORE, or NaN among floats, in place of the values that `label_ignore` lists."""
    if not ignored:
        return label
    is_float = label.dtype.kind == "f"
    values = np.array(list(filter(NUMBER.fullmatch, ignored)), label.dtype if is_float else float)
    return np.where(np.isin(label, values), np.nan if is_float else np.int8(IGNORE), label)


def _note_unnamed_classes(label: Array, named: int | None, faults: Faults) -> None:
    if named is not None and label.ndim == 1:
        for row in np.flatnonzero(label >= named).tolist():
            fault = f"its label is {label[row]}, but `label_names` has {named} names."
            faults.setdefault(row, fault)
