"""Finding the files that a config's paths and globs name, and noticing when they change."""

import glob
import hashlib
import os
import re
from dataclasses import dataclass, field
from pathlib import Path

from seqmill.base.errors import SeqmillError
from seqmill.base.typed_json import Typed

LARGEST_HASHED = 1_000_000  # bytes; as for Snakemake's own checksums

# The files of a tokenizer's folder.
MAIN_FILES = ("tokenizer.json", "vocab.txt")
CONFIG_FILES = (
    "tokenizer_config.json",
    "special_tokens_map.json",
    "added_tokens.json",
    "chat_template.jinja",
    "config.json",
)
SOURCE_FILE = "source.json"
EXTRA_FILES = ("training.json", "bpe_vocabulary.json", SOURCE_FILE)


@dataclass
class Sample(Typed):
    """A row of a sample sheet, for one of the FASTA files that it names."""

    name: str
    path: str
    annotation: str | None
    split: str | None
    fields: dict[str, str]  # the other columns


@dataclass(frozen=True)
class InputFile(Typed):
    """A file of a dataset, or some of its rows."""

    path: str
    name: str  # the path without the folders that all the split's files share; safe to store
    size: int  # symbols where the source knows them, else bytes
    sample: Sample | None = None
    part: object = field(default=None, compare=False)  # which rows, if its source has divided it


def matching_files(patterns: list[str]) -> list[str]:
    """Give the patterns' files in the list's order, each glob's sorted, and none twice."""
    files: dict[str, str] = {}
    for pattern in patterns:
        for file in files_of(pattern):
            files.setdefault(os.path.realpath(file), file)
    return list(files.values())


def files_of(pattern: str) -> list[str]:
    """Return the sorted files that one path or glob matches. Raise if there are none."""
    path = os.path.expanduser(pattern)  # noqa: PTH111 (a Path would drop a final slash)
    if Path(path).is_file():  # even if its name looks like a glob
        return [path]
    if Path(path).is_dir():
        raise SeqmillError(f"{pattern} is a folder. Name its files, as in {Path(pattern, '*')}")
    if not glob.has_magic(path):
        start = "" if Path(path).is_absolute() else f" Relative paths start at {Path.cwd()}."
        raise SeqmillError(f"the file {pattern} does not exist.{start}")
    found = sorted(f for f in glob.glob(path, recursive=True) if Path(f).is_file())  # noqa: PTH207
    if not found:
        raise SeqmillError(f"no file matches {pattern}")
    return found


def file_identity(path: str) -> tuple[int, int]:
    """Give a value that is the same for every spelling of a file's path, and for links to it."""
    status = Path(path).stat()
    return status.st_dev, status.st_ino


def refuse_lfs_pointer(path: str | Path) -> None:
    """Raise if a file is a Git LFS pointer, which a clone without LFS has in place of the data."""
    if Path(path).stat().st_size < 1024 and os.access(path, os.R_OK):
        with Path(path).open("rb") as file:
            if re.match(rb"version https://(git-lfs|hawser)\.github\.com/spec/", file.read(60)):
                raise SeqmillError(
                    f"{path} is a Git LFS pointer, and not the file itself. Install Git LFS, and "
                    "run `git lfs pull` in its repository."
                )


def signature(path: str) -> str:
    """Return a file's fingerprint: its hash if it is small, else its size and modification time.

    Unlike a test for a newer time, this also notices an older file that takes its place.
    """
    status = Path(path).stat()
    if status.st_size <= LARGEST_HASHED:
        return hashlib.sha256(Path(path).read_bytes()).hexdigest()[:16]
    return f"{status.st_size}:{status.st_mtime_ns}"


def require_unchanged(signatures: dict[str, str]) -> None:
    """Stop if a file no longer has the signature that it had when the run started."""
    for path, expected in signatures.items():
        if not Path(path).is_file() or signature(path) != expected:
            raise SeqmillError(
                f"{path} changed while the run was going on. Once it is final, run again."
            )


def tokenizer_files(path: str) -> list[Path]:
    """Give the file that holds a pretrained tokenizer, then those beside it that describe it."""
    given = Path(path).expanduser()
    main = next(filter(Path.is_file, [given, *(given / name for name in MAIN_FILES)]), None)
    if main is None:
        lacks = f"holds no {' or '.join(MAIN_FILES)}" if given.is_dir() else "does not exist"
        raise SeqmillError(f"{path} {lacks}.")
    refuse_lfs_pointer(main)
    # A file of another name may just share the folder with them.
    beside = (*CONFIG_FILES, *EXTRA_FILES) if main.name in MAIN_FILES else ()
    return [main, *filter(Path.is_file, map(main.with_name, beside))]
