"""The `conll` export: a `token label` line for each token, and an empty line after each row."""

from collections.abc import Iterator
from pathlib import Path

from seqmill.base.arrays import IGNORE, Array, Ragged
from seqmill.base.errors import SeqmillError
from seqmill.base.files import atomic_path
from seqmill.config.registry import Settings
from seqmill.exports.order import items_in_order, numbered_shards
from seqmill.exports.token_text import row_texts


def write(index_path: Path, path: Path, settings: Settings) -> None:
    with atomic_path(path) as scratch, scratch.open("wb") as file:
        texts = items_in_order(index_path, _texts(index_path, settings))
        file.writelines(text.values.data for text in texts)


def _texts(index_path: Path, settings: Settings) -> Iterator[tuple[Array, Ragged]]:
    for first, shard, vocabulary in numbered_shards(index_path):
        if "labels" not in shard:
            raise SeqmillError(
                f"outputs.{settings['name']}: `conll` needs a label for each base, and the "
                f"dataset '{settings['dataset']}' has none."
            )
        classes = range(int(shard.read("labels").max(initial=0)) + 1)
        endings = [f" {label}\n".encode() for label in (IGNORE, *classes)]
        for rows, text in row_texts(shard, vocabulary, endings, b"\n"):
            yield first + rows, text
