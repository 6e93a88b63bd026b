"""The `dnabert` export: one line of tokens per row, as a TSV if each record has a label."""

from collections.abc import Iterator

from seqmill.base.arrays import Array, Ragged
from seqmill.base.errors import SeqmillError
from seqmill.base.files import atomic_path
from seqmill.exports.order import items_in_order, numbered_shards
from seqmill.exports.token_text import row_texts
from seqmill.jobs.outputs import Export


def write(job: Export) -> None:
    with_labels = job.path.suffix == ".tsv"
    with atomic_path(job.path) as scratch, scratch.open("wb") as file:
        file.write(b"sequence\tlabel\n" if with_labels else b"")
        lines = items_in_order(job, _lines(job, with_labels))
        file.writelines(batch.values.data for batch in lines)


def _lines(job: Export, with_labels: bool) -> Iterator[tuple[Array, Ragged]]:
    for first, shard, vocabulary in numbered_shards(job.index):
        labels = shard.optional("label") if with_labels else None
        if "label_classes" in shard or (labels is not None and labels.ndim > 1):
            raise SeqmillError(
                f"outputs.{job.output}: `dnabert` takes one label per record, and these "
                "records have several. Use the `parquet` export."
            )
        if labels is not None:
            labels = labels[shard.read("rows")[:, 0]]
        for rows, text in row_texts(shard, vocabulary, [b" "], b""):
            text.values[text.bounds[1:] - 1] = ord("\t" if with_labels else "\n")
            if labels is not None:
                pairs = zip(text.to_bytes(), labels[rows].tolist(), strict=True)
                text = Ragged.of_bytes([line + f"{label}\n".encode() for line, label in pairs])
            yield first + rows, text
