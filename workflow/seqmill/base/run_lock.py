"""The lock that lets one run at a time write to an `outdir`.

The system releases it when the run's process ends, even by `kill -9`. Jobs can outlive a killed
run, so the lock's file also names the run that took it last, and a job of any other stops.
"""

import errno
import fcntl
import os
import re
import secrets
import socket
from pathlib import Path
from typing import BinaryIO

from seqmill.base.errors import SeqmillError

STATE_FOLDER = ".seqmill"
RUN_VARIABLE = "SEQMILL_RUN"  # tells a job which run it belongs to
HOLDER = re.compile(rb"seqmill run (?P<run>[0-9a-f]{16}), (?P<process>process \d+ on \S*)\n")
_WITHOUT_LOCKS = (errno.ENOLCK, errno.ENOSYS, errno.EOPNOTSUPP)  # as on Lustre with `noflock`

_held: dict[Path, BinaryIO] = {}


def lock_path(outdir: Path) -> Path:
    return outdir / STATE_FOLDER / "lock"


def take_lock(outdir: Path) -> str:
    """Lock the folder until `release_locks` or this process's end, and give this run's name."""
    path = lock_path(outdir.resolve())
    if not _held:
        os.environ[RUN_VARIABLE] = secrets.token_hex(8)
    if path not in _held:
        path.parent.mkdir(parents=True, exist_ok=True)
        _held[path] = file = _locked(path, outdir)
        process = f"process {os.getpid()} on {socket.gethostname()}"
        file.write(f"seqmill run {os.environ[RUN_VARIABLE]}, {process}\n".encode())
        file.truncate()
        os.fsync(file.fileno())
    return os.environ[RUN_VARIABLE]


def release_locks() -> None:
    os.environ.pop(RUN_VARIABLE, None)
    while _held:
        _held.popitem()[1].close()


def last_run(outdir: Path) -> str | None:
    """Give the name of the run that took the folder's lock last."""
    holder = _holder(outdir)
    return holder["run"].decode() if holder else None


def require_lock_of_this_run(outdir: Path) -> None:
    """Raise if a later run than this job's has taken the folder's lock."""
    if RUN_VARIABLE in os.environ and last_run(outdir) not in (None, os.environ[RUN_VARIABLE]):
        raise SeqmillError(f"a later run has taken over {outdir}, so this one has stopped.")


def _locked(path: Path, outdir: Path) -> BinaryIO:
    # Opened without emptying it, since it may be another run's.
    file = os.fdopen(os.open(path, os.O_RDWR | os.O_CREAT, 0o666), "r+b", buffering=0)
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError as error:
        if error.errno not in _WITHOUT_LOCKS:
            file.close()
            holder = _holder(outdir)
            process = f" ({holder['process'].decode()})" if holder else ""
            raise SeqmillError(
                f"another run{process} is writing to {outdir} and has locked it, since two at "
                "once would mix their results. Wait for it to end, or give this config another "
                "`outdir`."
            ) from None
    return file


def _holder(outdir: Path) -> re.Match[bytes] | None:
    path = lock_path(outdir)
    return HOLDER.match(path.read_bytes()) if path.is_file() else None
