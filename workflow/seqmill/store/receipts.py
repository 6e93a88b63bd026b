"""A job's receipt, written last: the checksum of each file that it wrote, and its warnings.

`receipts/encode/genome,train,00000-00003.json` is that of the step `encode`, for those values of
its wildcards. A rule that reads shards through their index has that index's receipt as an input,
since an index can stay the same while its shards change.
"""

import hashlib
import time
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from seqmill.base.errors import SeqmillError
from seqmill.base.files import read_stored, write_json
from seqmill.base.ledger import sha256

VERSION = 1

_NOTED: dict[tuple[int, int], str] = {}  # by inode and time, which a renaming keeps


class Origin(NamedTuple):
    """A digest of a job's fields, and its step's version. Receipts of 0.2.0 have neither."""

    settings_digest: str | None
    step_version: int | None


def note_checksum(path: Path) -> None:
    """Hash a file for the receipt now, while it is still in the page cache."""
    _NOTED[path.stat().st_ino, path.stat().st_mtime_ns] = sha256(path)


def write_and_note(path: Path, parts: Iterable[memoryview]) -> None:
    """Write a file, while another thread hashes it for the receipt."""
    digest = hashlib.sha256()
    with path.open("wb") as file, ThreadPoolExecutor(1) as pool:
        hashed = pool.submit(digest.update, b"")
        for part in parts:
            hashed.result()  # so that no more than two parts are held
            hashed = pool.submit(digest.update, part)
            file.write(part)
    _NOTED[path.stat().st_ino, path.stat().st_mtime_ns] = digest.hexdigest()


def checksum_of(path: Path) -> str:
    """Give a file's SHA-256, from `note_checksum` if that has it."""
    return _NOTED.pop((path.stat().st_ino, path.stat().st_mtime_ns), None) or sha256(path)


def write_receipt(
    path: Path, written: dict[Path, str], warnings: list[str], origin: Origin
) -> None:
    files = {file.relative_to(outdir_of(path)).as_posix(): written[file] for file in written}
    # The time makes each receipt differ: Snakemake overlooks a newer input with known content.
    stamp = {"format_version": VERSION, "written_ns": time.time_ns(), **origin._asdict()}
    write_json(path, stamp | {"files": files, "warnings": warnings})


def read_receipt(path: Path) -> dict[Path, str]:
    """Give each file that the job wrote, with its SHA-256."""
    files = read_stored(path, VERSION, "files")["files"]
    return {outdir_of(path) / name: checksum for name, checksum in files.items()}


def read_origin(path: Path) -> Origin:
    return Origin(*map(read_stored(path, VERSION).get, Origin._fields))


def replace_origin(path: Path, origin: Origin) -> None:
    """Declare that the job's results are those of these settings, as `--touch` does."""
    write_json(path, read_stored(path, VERSION) | origin._asdict())


def is_receipt(path: Path) -> bool:
    try:
        return isinstance(read_stored(path, VERSION, "written_ns", "files")["files"], dict)
    except (OSError, SeqmillError):
        return False


def all_receipts(outdir: Path) -> list[Path]:
    """Give the receipts in a folder, and none of the user's files that may lie among them."""
    return list(filter(is_receipt, outdir.glob("receipts/*/*.json")))


def read_warnings(path: Path) -> list[str]:
    return list(read_stored(path, VERSION, "warnings")["warnings"])


def outdir_of(receipt: Path) -> Path:
    return receipt.parents[2]


def sha256_each(paths: Iterable[Path]) -> Iterator[str]:
    """Hash two files at a time, so that one is read while the other is hashed."""
    with ThreadPoolExecutor(2) as pool:
        yield from pool.map(sha256, paths)
