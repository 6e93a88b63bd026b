"""The `index.json` that lists a folder's shards. A shard that it does not list is never read."""

from collections.abc import Collection
from pathlib import Path
from typing import Any

from seqmill.base.files import read_json, require_version, write_json

NAME = "index.json"
VERSION = 1

Index = dict[str, Any]


def write_index(path: Path, index: Index) -> None:
    listed = {shard["file"] for shard in index["shards"]}
    remove_others(path.parent, "*.h5", listed)
    write_json(path, {"format_version": VERSION, **index})


def read_index(path: Path) -> Index:
    index: Index = read_json(path)
    require_version(path, index, VERSION)
    return index


def shard_paths(index_path: Path) -> list[Path]:
    return [index_path.with_name(shard["file"]) for shard in read_index(index_path)["shards"]]


def remove_others(folder: Path, pattern: str, keep: Collection[str]) -> None:
    """Delete what an earlier run, on other input, left in the folder."""
    for path in folder.glob(pattern):
        if path.name not in keep:
            path.unlink(missing_ok=True)
