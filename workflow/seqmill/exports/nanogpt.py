"""The `nanogpt` export: bare ids, and beside them a JSON file that gives their type."""

from pathlib import Path

import numpy as np

from seqmill.base.errors import warn
from seqmill.base.files import atomic_path, write_json
from seqmill.config.registry import Settings
from seqmill.data import indexes
from seqmill.exports.documents import write_ids

VERSION = 1


def write(index_path: Path, path: Path, settings: Settings) -> None:
    index = indexes.read_index(index_path)
    vocab_size, eos_id = index["vocab_size"], index["roles"].get("eos")
    if eos_id is None and sum(shard["records"] for shard in index["shards"]) > 1:
        warn(
            f"outputs.{settings['name']}: with no end token, `nanogpt` joins the records unmarked."
        )
    dtype = np.dtype("<u2" if vocab_size <= 1 << 16 else "<u4")
    with atomic_path(path) as scratch:
        write_ids(index_path, scratch, dtype, eos_id)
        about = {
            "format_version": VERSION,
            "dtype": dtype.name,
            "vocab_size": vocab_size,
            "eos_id": eos_id,
            "tokens": scratch.stat().st_size // dtype.itemsize,
        }
        write_json(path.with_suffix(".json"), about)
