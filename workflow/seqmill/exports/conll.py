"""The `conll` export: a `token label` line for each token, and an empty line after each row."""

from pathlib import Path

from seqmill.base.arrays import IGNORE
from seqmill.base.errors import SeqmillError
from seqmill.base.files import atomic_path
from seqmill.config.registry import Settings
from seqmill.data.token_shards import indexed_shards
from seqmill.exports.token_text import row_texts


def write(index_path: Path, path: Path, settings: Settings) -> None:
    with atomic_path(path) as scratch, scratch.open("wb") as file:
        for shard, vocabulary in indexed_shards(index_path):
            if "labels" not in shard:
                raise SeqmillError(
                    f"outputs.{settings['name']}: `conll` needs a label for each base, and the "
                    f"dataset '{settings['dataset']}' has none."
                )
            classes = range(len(shard.header["tally"]["labelled_tokens"]))
            endings = [f" {label}\n".encode() for label in (IGNORE, *classes)]
            for _, text in row_texts(shard, vocabulary, endings, b"\n"):
                file.write(text.values.data)
