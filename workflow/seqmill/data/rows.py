"""Building one row from a token shard."""

import json
import math
from typing import Any

import numpy as np

from seqmill.base.array_file import Arrays
from seqmill.base.arrays import IGNORE, Array
from seqmill.data.records import BASE, SOFT_MASK
from seqmill.data.token_shards import Vocabulary

Row = dict[str, Any]

# The glycan features that have one value a token, each with its value for "none".
NO_FEATURE = {"residue_ids": -1, "unique_res_ids": -1, "branch_depths": -1, "linkage_types": 0}


def padding_id(roles: dict[str, int]) -> int:
    """Return the id to pad rows with: the `pad` token's, else the `eos` token's, else 0."""
    return roles.get("pad", roles.get("eos", 0))


def read_row(shard: Arrays, vocabulary: Vocabulary, index: int, most: int | None = None) -> Row:
    """Build row `index` of a shard, reading only the slices that it needs.

    With `most` it gives a preview of bounded size: at most that many of the record's tokens, no
    distances, and the whole row's `length`.
    """
    record, number, first, stop, first_labelled, stop_labelled, start, end, truncated = shard.read(
        "rows", index, index + 1
    )[0].tolist()
    prefix_ids, suffix_ids = vocabulary.before, vocabulary.after
    length = len(prefix_ids) + stop - first + len(suffix_ids)
    last = stop if most is None else min(stop, first + most)
    if shortened := last < stop:
        stop, suffix_ids = last, []
        first_labelled, stop_labelled = min(first_labelled, stop), min(stop_labelled, stop)
    ids = shard.read("input_ids", first, stop).astype(np.int64)
    before, after = len(prefix_ids), len(suffix_ids)

    def pad_for_template(values: Array, filler: float, dtype: Any = np.int64) -> Array:
        """Add `filler` at both ends of per-token values, where the special tokens go."""
        padded = np.full((before + len(values) + after, *values.shape[1:]), filler, dtype)
        padded[before : before + len(values)] = values
        return padded

    def read_row_span(name: str) -> Array:
        """Read the part that this row covers of an array with one value a base."""
        record_start = shard.read(f"{name}_bounds", record, record + 1).item()
        return shard.read(name, record_start + start, record_start + end)

    if "position_ids" in shard:
        packed = _packed_row(shard, record, ids, first, stop)
        return packed if most is None else packed | {"length": length}
    if "offsets" in shard:
        offsets = shard.read("offsets", first, stop).astype(np.int64)
    else:
        steps = vocabulary.steps[ids]
        starts = start + np.cumsum(steps) - steps
        offsets = np.column_stack((starts, starts + vocabulary.widths[ids]))
    end = int(offsets[-1, 1]) if shortened else end
    origin = shard.read("origins", record, record + 1).item() if "origins" in shard else 0
    text = read_row_span("sequence") if "sequence" in shard else vocabulary.spell(ids)

    input_ids = pad_for_template(ids, 0)
    input_ids[:before], input_ids[before + len(ids) :] = prefix_ids, suffix_ids
    row: Row = {
        "id": shard.item("names", record).tobytes().decode(),
        "row_in_record": number,
        "truncated": bool(truncated),
        "input_ids": input_ids,
        "attention_mask": np.ones_like(input_ids),
        "offsets": pad_for_template(offsets + origin, 0),
        # A row of byte tokens can start or end within a character.
        "sequence": text.tobytes().decode(errors="replace"),
        "metadata": json.loads(shard.item("metadata", record).tobytes())
        if "metadata" in shard
        else {},
    }
    if "dataset" in shard.header:
        row["dataset"] = shard.header["dataset"]
    if "chrom" in shard:
        row |= _place(shard, record, start, end)
    if "labels" in shard:
        stored = shard.read("labels", first_labelled, stop_labelled)
        labels = np.full((len(ids), *stored.shape[1:]), IGNORE)
        labels[first_labelled - first : stop_labelled - first] = stored
        row["labels"] = pad_for_template(labels, IGNORE)
        row["base_labels"] = read_row_span("base_labels").astype(np.int64)
    for name in shard.header.get("tracks", ()):
        values, is_mask = read_row_span(name), name == SOFT_MASK
        means = _token_means(values, offsets - start)
        row[name.removeprefix(BASE)] = pad_for_template(means, 0 if is_mask else np.nan, np.float32)
        row[name] = values.astype(np.int64) if is_mask else values
    if "label" in shard:
        row["label"] = _record_label(shard.read("label", record, record + 1)[0])
    if "label_classes" in shard:
        row["label"] = _class_vector(shard.item("label_classes", record), shard.header["classes"])
    if "residue_distances" in shard:
        for name, filler in NO_FEATURE.items():
            row[name] = pad_for_template(shard.read(name, first, stop), filler)
        if most is None:
            row |= _distance_matrices(shard.item("residue_distances", record), row["residue_ids"])
    if shard.header["anchor"] is not None:
        row["anchor"] = shard.header["anchor"]
    return row if most is None else row | {"length": length}


def _packed_row(shard: Arrays, record: int, ids: Array, first: int, stop: int) -> Row:
    """A packed row is stored as a record, under the name of the one that it starts in."""
    row: Row = {
        "id": shard.item("names", record).tobytes().decode(),
        "row_in_record": shard.read("rows", record, record + 1)[0, 1].item(),
        "truncated": False,
        "input_ids": ids,
        "attention_mask": np.ones_like(ids),
        "position_ids": shard.read("position_ids", first, stop).astype(np.int64),
        "metadata": {},
    }
    if "datasets" in shard:
        row["dataset"] = shard.item("datasets", record).tobytes().decode()
    if "labels" in shard:
        row["labels"] = shard.read("labels", first, stop).astype(np.int64)
    return row


def _place(shard: Arrays, record: int, start: int, end: int) -> Row:
    """Give the place in the genome of the bases from `start` to `end` of a record."""
    low, high, strand = shard.read("coordinates", record, record + 1)[0].tolist()
    place = {
        "chrom": shard.item("chrom", record).tobytes().decode(),
        "start": low + start if strand > 0 else high - end,
        "end": low + end if strand > 0 else high - start,
        "strand": "+" if strand > 0 else "-",
    }
    if "chrom_length" in shard:
        place["chrom_length"] = shard.read("chrom_length", record, record + 1).item()
    return place


def _token_means(values: Array, spans: Array) -> Array:
    """Average the values that are not NaN in each (start, end). With none, that gives NaN."""
    known = ~np.isnan(values)
    terms = np.zeros((2, len(values) + 1))
    terms[:, :-1] = np.where(known, values, 0), known
    sums, counts = np.add.reduceat(terms, spans.ravel(), axis=1)[:, ::2]
    filled = (counts > 0) & (spans[:, 1] > spans[:, 0])
    means: Array = np.divide(sums, counts, out=np.full(len(spans), np.nan), where=filled)
    return means


def _distance_matrices(flat: Array, residue_ids: Array) -> Row:
    """Unflatten a glycan's distances into two matrices: between residues, and between tokens."""
    count = math.isqrt(len(flat))
    # A last row and column of -1, which the tokens with no residue index.
    bordered = np.full((count + 1, count + 1), -1, np.int64)
    bordered[:count, :count] = flat.reshape(count, count)
    return {
        "residue_distances": bordered[:count, :count].copy(),
        "distance_matrix": bordered[residue_ids][:, residue_ids].copy(),
    }


def _class_vector(classes: Array, length: int) -> Array:
    """Give 1 for each class that a record has, and else 0. One with no label has only IGNORE."""
    if IGNORE in classes.tolist():
        return np.full(length, IGNORE, np.int64)
    vector = np.zeros(length, np.int64)
    vector[classes] = 1
    return vector


def _record_label(label: Array) -> Any:
    """Return a single label as a Python number, and an array as int64 or at least float32."""
    if label.ndim == 0:
        return label.item()
    return label.astype(np.result_type(label, np.float32) if label.dtype.kind == "f" else np.int64)
