"""The `conll` export: a `token label` line for each token, and an empty line after each row."""

from collections.abc import Iterator

from seqmill.base.arrays import IGNORE, Array, Ragged
from seqmill.base.errors import SeqmillError
from seqmill.base.files import atomic_path
from seqmill.exports.order import items_in_order, numbered_shards
from seqmill.exports.token_text import row_texts
from seqmill.jobs.outputs import Export


def write(job: Export) -> None:
    with atomic_path(job.path) as scratch, scratch.open("wb") as file:
        texts = items_in_order(job, _texts(job))
        file.writelines(text.values.data for text in texts)


def _texts(job: Export) -> Iterator[tuple[Array, Ragged]]:
    for first, shard, vocabulary in numbered_shards(job.index):
        if "labels" not in shard:
            raise SeqmillError(
                f"outputs.{job.output}: `conll` needs a label for each base, and the "
                f"dataset '{job.keys.dataset}' has none."
            )
        classes = range(int(shard.read("labels").max(initial=0)) + 1)
        endings = [f" {label}\n".encode() for label in (IGNORE, *classes)]
        for rows, text in row_texts(shard, vocabulary, endings, b"\n"):
            yield first + rows, text
