"""The `index.json` that lists a folder's shards. A shard that it does not list is never read."""

from pathlib import Path
from typing import Any

from seqmill.base.files import read_stored, write_json

NAME = "index.json"
VERSION = 2
# Stands beside an index while its shards are being replaced, so that no reader gets a mix.
OUTDATED = ".outdated"

Index = dict[str, Any]


def write_index(path: Path, index: Index) -> None:
    write_json(path, {"format_version": VERSION, **index})
    path.with_name(OUTDATED).unlink(missing_ok=True)


def mark_outdated(folder: Path) -> None:
    """Mark the folder's index as outdated until it is rewritten. Call before replacing a shard."""
    if (folder / NAME).exists():
        (folder / OUTDATED).touch()


def read_index(path: Path) -> Index:
    return read_stored(path, VERSION, "shards", "source", "reading")


def shard_paths(index_path: Path) -> list[Path]:
    return [index_path.with_name(shard["file"]) for shard in read_index(index_path)["shards"]]
