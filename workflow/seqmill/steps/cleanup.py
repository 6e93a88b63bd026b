"""Clearing from an output's folder what no longer belongs to it."""

import re
import shutil
from collections.abc import Collection
from pathlib import Path

from seqmill.config.registry import EXPORTS


def remove_exports(folder: Path, split: str) -> None:
    own = re.compile(rf"{re.escape(split)}(-\d{{5}}\.parquet|\.(?!parquet)[a-z]+)")
    for export in EXPORTS:
        for path in (folder / export).glob("*"):
            if own.fullmatch(path.name):
                path.unlink()


def remove_other_splits(folder: Path, splits: Collection[str]) -> None:
    for path in (folder / "shards").iterdir():
        if path.is_dir() and path.name not in splits:
            remove_exports(folder, path.name)
            shutil.rmtree(path)
