"""The ledger of the files that seqmill wrote into `outdir`. It replaces or deletes no other.

A file is known by its path and a mark of its content: its size and time, which are quick to
compare, or its SHA-256, which still holds after a copy. Each process appends its marks to a
journal of its own, since appends from several nodes can overwrite each other. A run's start joins
the journals into one.
"""

import hashlib
import json
import os
import secrets
import shutil
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path

from seqmill.base.errors import SeqmillError, comma_list
from seqmill.base.run_lock import STATE_FOLDER, require_lock_of_this_run

# The mark of a file or folder with a random name: whatever it holds is seqmill's.
SCRATCH_MARK = "scratch"
_HEADER = b'{"format": "seqmill-ledger", "format_version": 1}\n'

_of_running_job: list["Ledger"] = []


class Ledger:
    """Knows which files under `outdir` are as seqmill wrote them."""

    def __init__(self, outdir: Path) -> None:
        self.outdir = outdir
        self._folder = outdir / STATE_FOLDER / "ledger"
        self._journal = self._new_journal()

    @cached_property
    def marks(self) -> dict[str, set[str]]:
        """The marks of each file, by its path from `outdir`."""
        marks = defaultdict(set)
        for journal in self._journals():
            for line in journal.read_bytes().splitlines()[1:]:
                with suppress(ValueError):  # a kill or a full disk may have cut it short
                    name, mark = json.loads(line)
                    marks[name].add(mark)
        return dict(marks)

    def name_of(self, path: Path) -> str:
        return path.relative_to(self.outdir).as_posix()

    def note(self, entries: Iterable[tuple[Path, str]]) -> None:
        """Store a mark for each of these files."""
        named = [(self.name_of(path), mark) for path, mark in entries]
        self._append(self._journal, named)
        if "marks" in vars(self):
            self.remember(named)

    def remember(self, entries: Iterable[tuple[str, str]]) -> None:
        """Add marks, by path from `outdir`, in memory only. `join_journals` stores them later."""
        for name, mark in entries:
            self.marks.setdefault(name, set()).add(mark)

    def has(self, path: Path) -> bool:
        """Tell whether this is a file that seqmill wrote, and that nobody has changed since."""
        marks = self.marks.get(self.name_of(path))
        if not (marks and path.is_file()):
            return False
        if (mark := size_and_time(path)) in marks or sha256(path) in marks:
            marks.add(mark)
            return True
        return False

    def files_under(self, folder: Path) -> list[Path]:
        """Give each path under the folder that seqmill has ever written to."""
        prefix = f"{self.name_of(folder)}/"
        names = sorted(name for name in self.marks if name.startswith(prefix))
        return [self.outdir / name for name in names]

    def remove(self, path: Path) -> None:
        """Delete seqmill's files at or under this path, and the folders that this empties."""
        for file in filter(self.has, self.files_under(path) if path.is_dir() else [path]):
            file.unlink()
            with suppress(OSError):
                for folder in file.parents[: len(file.parts) - len(path.parts)]:
                    folder.rmdir()

    def remove_scratch(self) -> None:
        """Delete the half-written files and the sorting folders that killed jobs left."""
        for name in [name for name, marks in self.marks.items() if SCRATCH_MARK in marks]:
            shutil.rmtree(self.outdir / name, ignore_errors=True)
            with suppress(OSError):
                (self.outdir / name).unlink()

    def join_journals(self) -> None:
        """Merge the journals into one, leaving out deleted files. The caller must hold the lock."""
        old, kept = self._journals(), []
        for name, marks in self.marks.items():
            with suppress(OSError):
                present = size_and_time(self.outdir / name)
                # Every checksum stays, but of the sizes and times only the present one.
                kept += [(name, mark) for mark in marks if ":" not in mark or mark == present]
        self._append(self._new_journal(), kept)
        for journal in old:
            journal.unlink()

    def _new_journal(self) -> Path:
        return self._folder / f"{secrets.token_hex(8)}.jsonl"

    def _journals(self) -> list[Path]:
        return [path for path in self._folder.glob("*.jsonl") if _starts_with(path, _HEADER)]

    def _append(self, journal: Path, entries: list[tuple[str, str]]) -> None:
        self._folder.mkdir(parents=True, exist_ok=True)
        lines = "".join(f"{json.dumps(entry)}\n" for entry in entries).encode()
        with journal.open("ab") as file:
            file.write(lines if file.tell() else _HEADER + lines)


@contextmanager
def keeping_ledger(outdir: Path) -> Iterator[Ledger]:
    """Within the block, the functions below work on this folder's ledger."""
    _of_running_job.append(ledger := Ledger(outdir))
    ledger.note([])  # the header, before any of the job's threads writes
    try:
        yield ledger
    finally:
        _of_running_job.pop()


def note_scratch(path: Path) -> None:
    """Note a file or folder with a random name, for the next run to delete after a kill."""
    if ledger := _ledger_of(path):
        ledger.note([(path, SCRATCH_MARK)])


def note_checksums(checksums: dict[Path, str]) -> None:
    """Note that seqmill wrote these files as they are now, with these SHA-256."""
    if checksums and (ledger := _ledger_of(next(iter(checksums)))):
        ledger.note([*checksums.items(), *((path, size_and_time(path)) for path in checksums)])


def put_in_place(scratch: Path, path: Path, is_result: bool) -> None:
    """Rename a finished file. A job's result never replaces a file that is not seqmill's."""
    if ledger := _ledger_of(path):
        require_lock_of_this_run(ledger.outdir)
        if is_result and os.path.lexists(path) and not ledger.has(path):
            raise in_the_way([path])
        ledger.note([(path, size_and_time(scratch))])
    scratch.replace(path)


def is_written(path: Path) -> bool:
    """Tell whether this file is as seqmill wrote it. Outside a job, none is."""
    ledger = _ledger_of(path)
    return ledger is not None and ledger.has(path)


def written_under(folder: Path) -> list[Path]:
    """Give the files under a folder that seqmill once wrote, changed or not. Only in a job."""
    ledger = _ledger_of(folder)
    return list(filter(Path.is_file, ledger.files_under(folder))) if ledger else []


def remove_written(path: Path) -> None:
    """Delete those files at or under the path that are as seqmill wrote them. Only in a job."""
    if (ledger := _ledger_of(path)) and path.exists():
        require_lock_of_this_run(ledger.outdir)
        ledger.remove(path)


def in_the_way(paths: list[Path]) -> SeqmillError:
    """Return the error for files that a run needs to replace but may not."""
    it, holds = ("it", "holds") if len(paths) == 1 else ("them", "hold")
    return SeqmillError(
        f"this run needs {comma_list(paths, 50)}, which {holds} something that seqmill did not "
        f"write or that was changed since. Move or delete {it}, or give the results a folder of "
        "their own:\n  outdir: seqmill_results"
    )


def size_and_time(path: Path) -> str:
    status = path.stat()
    return f"{status.st_size}:{status.st_mtime_ns}"


def sha256(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def _ledger_of(path: Path) -> Ledger | None:
    return next((found for found in _of_running_job if path.is_relative_to(found.outdir)), None)


def _starts_with(path: Path, start: bytes) -> bool:
    with suppress(OSError), path.open("rb") as file:
        return file.read(len(start)) == start
    return False
