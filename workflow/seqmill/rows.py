"""Building one row from a token shard."""

import json
from typing import Any

import numpy as np

from seqmill.arrayfile import Arrays
from seqmill.arrays import IGNORE, Array
from seqmill.token_shards import Vocabulary

Row = dict[str, Any]


def read_row(shard: Arrays, vocabulary: Vocabulary, index: int) -> Row:
    """Reads that row's slices and nothing else."""
    record, number, first, stop, first_labelled, stop_labelled, start, end, truncated = shard.read(
        "rows", index, index + 1
    )[0].tolist()
    ids = shard.read("input_ids", first, stop).astype(np.int64)
    before, after = len(vocabulary.before), len(vocabulary.after)

    def wrapped(values: Array, filler: int) -> Array:
        """With places for the template's tokens."""
        padded = np.full((before + len(values) + after, *values.shape[1:]), filler, np.int64)
        padded[before : before + len(values)] = values
        return padded

    def spanned(name: str) -> Array:
        record_start = shard.read(f"{name}_bounds", record, record + 1).item()
        return shard.read(name, record_start + start, record_start + end)

    if "offsets" in shard:
        offsets = shard.read("offsets", first, stop).astype(np.int64)
    else:
        steps = vocabulary.steps[ids]
        starts = start + np.cumsum(steps) - steps
        offsets = np.column_stack((starts, starts + vocabulary.widths[ids]))
    if "origins" in shard:
        offsets += shard.read("origins", record, record + 1).item()
    text = spanned("sequence") if "sequence" in shard else vocabulary.spell(ids)

    input_ids = wrapped(ids, 0)
    input_ids[:before], input_ids[before + len(ids) :] = vocabulary.before, vocabulary.after
    row: Row = {
        "id": shard.item("names", record).tobytes().decode(),
        "row_in_record": number,
        "truncated": bool(truncated),
        "input_ids": input_ids,
        "attention_mask": np.ones_like(input_ids),
        "offsets": wrapped(offsets, 0),
        # A row of byte tokens can start or end within a character.
        "sequence": text.tobytes().decode(errors="replace"),
        "metadata": json.loads(shard.item("metadata", record).tobytes())
        if "metadata" in shard
        else {},
    }
    if "labels" in shard:
        labels = np.full(len(ids), IGNORE)
        own = slice(first_labelled - first, stop_labelled - first)
        labels[own] = shard.read("labels", first_labelled, stop_labelled)
        row["labels"] = wrapped(labels, IGNORE)
        row["base_labels"] = spanned("base_labels").astype(np.int64)
    if "label" in shard:
        row["label"] = _record_label(shard.read("label", record, record + 1)[0])
    return row


def _record_label(label: Array) -> Any:
    if label.ndim == 0:
        return label.item()
    return label.astype(np.result_type(label, np.float32) if label.dtype.kind == "f" else np.int64)
