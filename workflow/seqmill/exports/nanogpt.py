"""The `nanogpt` export: bare ids, and the other files that nanoGPT's `train.py` opens."""

import hashlib
import pickle
import shutil
from pathlib import Path

import numpy as np

from seqmill.base.errors import SeqmillError
from seqmill.base.files import atomic_path, read_json, write_json
from seqmill.base.ledger import remove_written
from seqmill.config.keys.exports import NANOGPT_META, NANOGPT_VAL
from seqmill.exports.documents import documents
from seqmill.jobs.outputs import Export
from seqmill.store import indexes
from seqmill.store.receipts import write_and_note
from seqmill.store.token_shards import Vocabulary, indexed_shards
from seqmill.tokenizers import byte_names

VERSION = 1
META_VERSION = 2
PROTOCOL = 4  # fixed, so that the bytes do not change with Python's default
ID_TYPE = np.dtype("<u2")
LARGEST_VOCABULARY = 1 << 16
# The SHA-256 of GPT-2's tokens in the order of their ids, with a line end between them.
GPT2_VOCABULARY = "e35a33a0b2250c932ffdafc4c3a3552aef0cc7af7a11e9ebfddf1d2a6517371f"


def write(job: Export) -> None:
    index = indexes.read_index(job.index)
    vocab_size = index["vocab_size"]
    if vocab_size > LARGEST_VOCABULARY:
        raise SeqmillError(
            f"outputs.{job.output}: nanoGPT reads ids of 16 bits, which hold "
            f"{LARGEST_VOCABULARY:,} tokens, and the tokenizer '{job.keys.tokenizer}' has "
            f"{vocab_size:,}. Use a smaller one. Or change np.uint16 to np.int32 in nanoGPT's "
            "train.py, and give it the same ids in 32 bits, from the .bin files of:\n"
            "  export: [megatron]"
        )
    with atomic_path(job.path) as scratch:
        write_and_note(scratch, (ids.values.data for ids in documents(job, ID_TYPE)))
        about = {
            "format_version": VERSION,
            "dtype": ID_TYPE.name,
            "vocab_size": vocab_size,
            "eos_id": index["roles"].get("eos"),
            "tokens": scratch.stat().st_size // ID_TYPE.itemsize,
        }
        write_json(job.path.with_suffix(".json"), about)
    if NANOGPT_VAL in job.extra_files and job.path.name != NANOGPT_VAL:
        with atomic_path(job.path.with_name(NANOGPT_VAL)) as scratch:
            shutil.copyfile(job.path, scratch)
    if NANOGPT_META in job.extra_files:
        _write_meta(job, job.path.with_name(NANOGPT_META), vocab_size)


def _write_meta(job: Export, path: Path, vocab_size: int) -> None:
    """Write `meta.pkl`, unless the tokenizer is GPT-2's, which nanoGPT takes where there is none.

    `train.py` reads `vocab_size` from it. `sample.py` decodes with `itos`, and looks up each
    character of a prompt in `stoi`, which is right only where every token is one character.
    """
    meta: dict[str, object] = {"format_version": META_VERSION, "vocab_size": vocab_size}
    for shard, vocabulary in indexed_shards(job.index):
        names = vocabulary.tokens.to_strings()
        if hashlib.sha256("\n".join(names).encode()).hexdigest() == GPT2_VOCABULARY:
            remove_written(path)
            return
        spec = read_json(Path(job.paths.tokenizer(job.keys.tokenizer)))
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
