"""The `nanogpt` export: bare ids, and the other files that nanoGPT's `train.py` opens."""

import pickle
import shutil
from pathlib import Path

import numpy as np

from seqmill.base.errors import warn
from seqmill.base.files import atomic_path, write_json
from seqmill.config.datasets import TRAIN
from seqmill.config.outputs import NANOGPT_META, NANOGPT_VAL
from seqmill.config.registry import Settings
from seqmill.data import indexes
from seqmill.data.token_shards import indexed_shards
from seqmill.exports.documents import documents
from seqmill.tokenizers import byte_names

VERSION = 1
PROTOCOL = 4  # fixed, so that the bytes do not change with Python's default


def write(index_path: Path, path: Path, settings: Settings) -> None:
    index, split, where = indexes.read_index(index_path), path.stem, f"outputs.{settings['name']}"
    vocab_size = index["vocab_size"]
    dtype = np.dtype("<u2" if vocab_size <= 1 << 16 else "<u4")
    if dtype.itemsize > 2:
        warn(
            f"{where}: a vocabulary of {vocab_size:,} needs ids of 32 bits, but nanoGPT reads 16. "
            "In its train.py, change np.uint16 to np.uint32."
        )
    with atomic_path(path) as scratch:
        with scratch.open("wb") as file:
            file.writelines(own.values.data for own in documents(index_path, dtype, settings))
        about = {
            "format_version": VERSION,
            "dtype": dtype.name,
            "vocab_size": vocab_size,
            "eos_id": index["roles"].get("eos"),
            "tokens": scratch.stat().st_size // dtype.itemsize,
        }
        write_json(path.with_suffix(".json"), about)
    if split == settings["val_split"] and path.name != NANOGPT_VAL:
        with atomic_path(path.with_name(NANOGPT_VAL)) as scratch:
            shutil.copyfile(path, scratch)
        if split.lower() == "test":
            warn(
                f"{where}: {NANOGPT_VAL} is the split '{split}', and nanoGPT picks its model by it."
            )
    if split == TRAIN:
        with atomic_path(path.with_name(NANOGPT_META)) as scratch:
            meta = {"format_version": VERSION, "vocab_size": vocab_size, **_tables(index_path)}
            scratch.write_bytes(pickle.dumps(meta, PROTOCOL))


def _tables(index_path: Path) -> dict[str, object]:
    """nanoGPT's `sample.py` decodes with `itos`, and reads a prompt's letters with `stoi`."""
    texts: list[str] = []
    for shard, vocabulary in indexed_shards(index_path):
        spellings = vocabulary.spellings
        if "spellings" not in shard and {"Ġ", "Ċ"} <= set(names := vocabulary.tokens.to_strings()):
            spellings = byte_names.spelled(names)  # a pretrained byte-level vocabulary
        texts = [text.decode(errors="replace") for text in spellings.to_bytes()]
        break
    return {"itos": dict(enumerate(texts)), "stoi": {text: n for n, text in enumerate(texts)}}
