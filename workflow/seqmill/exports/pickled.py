"""The `pickle` export: one dict of glycans, as `train_wurcs_bpe.py` saves it, built in memory."""

import ast
import pickle
from typing import Any

import numpy as np

from seqmill.base.arrays import Array
from seqmill.base.errors import SeqmillError
from seqmill.base.files import atomic_path
from seqmill.glycans.notations import notation_of
from seqmill.jobs.outputs import Export
from seqmill.rows.build import Row, all_rows
from seqmill.store import indexes
from seqmill.store.fields import FIELDS, padding_id
from seqmill.store.token_shards import Vocabulary, indexed_shards, row_order

PROTOCOL = 4  # fixed, so that the bytes do not change with Python's default
TRUE = {"1", "1.0", "true", "t", "yes", "y"}


def write(job: Export) -> None:
    """Pickle a dict with an entry for each row of a split, under its record's id."""
    entries: dict[Any, dict[str, Any]] = {}
    names: list[str] = []
    for file, vocabulary in indexed_shards(job.index):
        shard = file.in_memory()
        names = names or vocabulary.tokens.to_strings()
        records = shard.read("rows")[:, 0].tolist()
        for row, record in zip(all_rows(shard, vocabulary), records, strict=True):
            literal = shard.item("pickle_keys", record).tobytes() if "pickle_keys" in shard else b""
            key = ast.literal_eval(literal.decode()) if literal else row["id"]
            if key in entries:
                raise SeqmillError(
                    f"outputs.{job.output}: two records have the id {key!r}, and the "
                    "`pickle` export can keep only one under a key. Make the ids unique."
                )
            entry = _token_fields(row, names, vocabulary, job.keys.max_length)
            text = vocabulary.record_text(shard, record)
            entries[key] = entry | {notation_of(text).lower(): text} | _metadata_fields(row)
    if order := row_order(indexes.read_index(job.index)):
        items = list(entries.items())
        entries = dict(items[order.item_at(position)] for position in range(len(items)))
    with atomic_path(job.path) as scratch, scratch.open("wb") as stream:
        pickler = pickle.Pickler(stream, PROTOCOL)
        # No memo, which doubles the memory and ties the bytes to object identity.
        pickler.fast = True
        pickler.dump(entries)


def _token_fields(
    row: Row, names: list[str], vocabulary: Vocabulary, max_length: int | None
) -> dict[str, Any]:
    """Give an entry's tokens, and its arrays in small types, padded to `max_length`."""
    length = len(row["input_ids"])

    def padded(key: str, filler: float, dtype: Any) -> Array:
        values = np.full(max_length or length, filler, dtype)
        values[:length] = row[key]
        return values

    small = np.int8 if len(row["residue_distances"]) <= 128 else np.int16
    id_type = np.int16 if len(names) <= 1 << 15 else np.int32
    return {
        "tokens": [names[token_id] for token_id in row["input_ids"].tolist()],
        "token_ids": padded("input_ids", padding_id(vocabulary.roles), id_type),
        **{
            key: padded(key, FIELDS[key].filler, small)
            for key in ("residue_ids", "branch_depths", "linkage_types")
        },
        "attention_mask": padded("attention_mask", 0, np.int8),
        "distance_matrix": row["distance_matrix"].astype(small),
        "length": length,
    }


def _metadata_fields(row: Row) -> dict[str, Any]:
    """Give the four fields that an entry takes from the metadata, or their defaults."""

    def field(name: str, default: str) -> Any:
        value = row["metadata"].get(name)
        return default if value is None or value == "" else value

    def flag(name: str) -> bool:
        value = field(name, "")  # a table gives it as text
        return value.strip().lower() in TRUE if isinstance(value, str) else bool(value)

    return {
        "source": field("source", "unknown"),
        "has_ms": flag("has_ms"),
        "has_3d": flag("has_3d"),
        "iupac_name": field("iupac_name", ""),
    }
