"""The `dnabert` export: a row's tokens on one line, and a TSV where records have a label each."""

from pathlib import Path

from seqmill.base.errors import SeqmillError
from seqmill.base.files import atomic_path
from seqmill.config.registry import Settings
from seqmill.data.token_shards import indexed_shards
from seqmill.exports.token_text import row_texts


def write(index_path: Path, path: Path, settings: Settings) -> None:
    with_labels = path.suffix == ".tsv"
    with atomic_path(path) as scratch, scratch.open("wb") as file:
        file.write(b"sequence\tlabel\n" if with_labels else b"")
        for shard, vocabulary in indexed_shards(index_path):
            labels = shard.optional("label") if with_labels else None
            if "label_classes" in shard or (labels is not None and labels.ndim > 1):
                raise SeqmillError(
                    f"outputs.{settings['name']}: `dnabert` takes one label a record, and these "
                    "records have several. Use the `parquet` export."
                )
            for rows, text in row_texts(shard, vocabulary, [b" "], b""):
                text.values[text.bounds[1:] - 1] = ord("\t" if with_labels else "\n")
                if labels is None:
                    file.write(text.values.data)
                    continue
                for tokens, label in zip(
                    text.to_bytes(), labels[rows.record].tolist(), strict=True
                ):
                    file.write(tokens + f"{label}\n".encode())
