"""The `nanogpt` export: bare ids, and the other files that nanoGPT's `train.py` opens."""

import hashlib
import pickle
import shutil
from pathlib import Path

import numpy as np

from seqmill.base.errors import SeqmillError
from seqmill.base.files import atomic_path, read_json, write_json
from seqmill.base.ledger import remove_written
from seqmill.config.datasets import TRAIN
from seqmill.config.outputs import NANOGPT_META, NANOGPT_VAL
from seqmill.config.registry import Settings
from seqmill.data import indexes
from seqmill.data.result_paths import ResultPaths
from seqmill.data.token_shards import Vocabulary, indexed_shards
from seqmill.exports.documents import documents
from seqmill.tokenizers import byte_names

VERSION = 1
META_VERSION = 2
PROTOCOL = 4  # fixed, so that the bytes do not change with Python's default
ID_TYPE = np.dtype("<u2")
LARGEST_VOCABULARY = 1 << 16
# The SHA-256 of GPT-2's tokens in the order of their ids, with a line end between them.
GPT2_VOCABULARY = "e35a33a0b2250c932ffdafc4c3a3552aef0cc7af7a11e9ebfddf1d2a6517371f"


def write(index_path: Path, path: Path, settings: Settings) -> None:
    index, split = indexes.read_index(index_path), path.stem
    vocab_size = index["vocab_size"]
    if vocab_size > LARGEST_VOCABULARY:
        raise SeqmillError(
            f"outputs.{settings['name']}: nanoGPT reads ids of 16 bits, which hold "
            f"{LARGEST_VOCABULARY:,} tokens, and the tokenizer '{settings['tokenizer']}' has "
            f"{vocab_size:,}. Use a smaller one. Or change np.uint16 to np.int32 in nanoGPT's "
            "train.py, and give it the same ids in 32 bits, from the .bin files of:\n"
            "  export: [megatron]"
        )
    with atomic_path(path) as scratch:
        with scratch.open("wb") as file:
            file.writelines(ids.values.data for ids in documents(index_path, ID_TYPE, settings))
        about = {
            "format_version": VERSION,
            "dtype": ID_TYPE.name,
            "vocab_size": vocab_size,
            "eos_id": index["roles"].get("eos"),
            "tokens": scratch.stat().st_size // ID_TYPE.itemsize,
        }
        write_json(path.with_suffix(".json"), about)
    if split == settings["val_split"] and path.name != NANOGPT_VAL:
        with atomic_path(path.with_name(NANOGPT_VAL)) as scratch:
            shutil.copyfile(path, scratch)
    if split == TRAIN:
        _write_meta(index_path, path.with_name(NANOGPT_META), vocab_size, settings)


def _write_meta(index_path: Path, path: Path, vocab_size: int, settings: Settings) -> None:
    """Write `meta.pkl`, unless the tokenizer is GPT-2's, which nanoGPT takes where there is none.

    `train.py` reads `vocab_size` from it. `sample.py` decodes with `itos`, and looks up each
    character of a prompt in `stoi`, which is right only where every token is one character.
    """
    meta: dict[str, object] = {"format_version": META_VERSION, "vocab_size": vocab_size}
    for shard, vocabulary in indexed_shards(index_path):
        names = vocabulary.tokens.to_strings()
        if hashlib.sha256("\n".join(names).encode()).hexdigest() == GPT2_VOCABULARY:
            remove_written(path)
            return
        spec = read_json(
            Path(ResultPaths(str(settings["outdir"])).tokenizer(settings["tokenizer"]))
        )
        on_bytes = "ByteLevel" in str(spec["pre_tokenizer"])
        texts = _texts(vocabulary, names if on_bytes and "spellings" not in shard else None)
        meta["itos"] = dict(enumerate(texts))
        specials = {token["content"] for token in spec["added_tokens"] if token["special"]}
        if not on_bytes and all(len(name) == 1 or name in specials for name in names):
            meta["stoi"] = {text: number for number, text in enumerate(texts)}
        break
    with atomic_path(path) as scratch:
        scratch.write_bytes(pickle.dumps(meta, PROTOCOL))


def _texts(vocabulary: Vocabulary, byte_level_names: list[str] | None) -> list[str]:
    """Give the text of each token. A pretrained byte-level vocabulary has only the names."""
    spellings = byte_names.spelled(byte_level_names) if byte_level_names else vocabulary.spellings
    return [text.decode(errors="replace") for text in spellings.to_bytes()]
