"""The `conll` export: a `token label` line for each token, and an empty line after each row."""

from pathlib import Path

from seqmill.arrays import IGNORE
from seqmill.errors import SeqmillError
from seqmill.exports.token_text import row_texts
from seqmill.files import replacing
from seqmill.registry import Settings
from seqmill.token_shards import indexed_shards


def write(index_path: Path, path: Path, settings: Settings) -> None:
    with replacing(path) as scratch, scratch.open("wb") as file:
        for shard, vocabulary in indexed_shards(index_path):
            if "labels" not in shard:
                raise SeqmillError(
                    f"outputs.{settings['name']}: `conll` needs a label for each base, and the "
                    f"dataset '{settings['dataset']}' has none."
                )
            classes = range(len(shard.header["tally"]["sites"]))
            endings = [f" {label}\n".encode() for label in (IGNORE, *classes)]
            for _, text in row_texts(shard, vocabulary, endings, b"\n"):
                file.write(text.values.data)
