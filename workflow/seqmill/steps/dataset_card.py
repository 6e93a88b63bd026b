"""Write the files that tell Hugging Face `datasets` which Parquet file is which split.

By itself it guesses from the files' names: `test_hard` joins `test`, and `holdout` is left out.
"""

import shutil
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from seqmill.base.files import atomic_path, write_json, write_text
from seqmill.base.ledger import remove_written
from seqmill.config.keys.exports import (
    PARQUET_LINKS,
    PARQUET_LINKS_NOTE,
    parquet_links,
    parquet_name,
)
from seqmill.jobs.outputs import DatasetCard
from seqmill.store.receipts import read_receipt

NOTE = (
    "These are links to the Parquet files one folder up, under the names by which\n"
    '`load_dataset("parquet", data_dir=...)` tells their splits. Give other readers one of those\n'
    "files. This note stops any that reads the whole folder, which would get each row twice.\n"
)
_DTYPES = {"float": "float32", "double": "float64"}  # where Arrow's name is not that of `datasets`


def run(job: DatasetCard) -> None:
    card, receipts = Path(job.paths.dataset_card(job.output)), map(job.parquet_receipt, job.splits)
    checksums = {file: sha for path in receipts for file, sha in read_receipt(Path(path)).items()}
    files = {split: Path(job.parquet_file(split)) for split in job.splits}
    # `datasets` cannot load a split with no rows.
    files = {split: file for split, file in files.items() if pq.read_metadata(file).num_rows}
    config = {
        "config_name": "default",
        # `datasets` keys its cache by this card, and not by the files or their folder. Without the
        # checksums it would give the rows of an earlier run, or of another output.
        "description": " ".join(["SHA-256:", *(checksums[file] for file in files.values())]),
        "data_files": [{"split": parquet_name(s), "path": file.name} for s, file in files.items()],
    }
    # Without `features`, it would take the first split's columns for those of all.
    schemas = [pa.schema([]), *map(pq.read_schema, files.values())]
    columns = pa.unify_schemas(schemas, promote_options="permissive")
    features = [{"name": column.name, **_feature(column.type)} for column in columns]

    remove_written(card.with_name(PARQUET_LINKS))
    if links := parquet_links(job.splits):
        write_text(card.parent / PARQUET_LINKS_NOTE, NOTE)
        for split, file in files.items():
            _link(file, card.parent / links[split])
    write_json(card, {"configs": [config], "dataset_info": {"features": features}})  # JSON is YAML


def _feature(arrow_type: Any) -> dict[str, Any]:
    """Spell a column's type as a dataset card does: `{"list": {"dtype": "int32"}}`."""
    if pa.types.is_list(arrow_type):
        return {"list": _feature(arrow_type.value_type)}
    return {"dtype": _DTYPES.get(str(arrow_type), str(arrow_type))}


def _link(path: Path, link: Path) -> None:
    """Give a file a second name, or copy it where the file system has no hard links."""
    with atomic_path(link) as scratch:
        try:
            scratch.hardlink_to(path)
        except OSError:
            shutil.copyfile(path, scratch)
