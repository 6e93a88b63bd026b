"""What jobs tell their run through files: their progress, and their warnings and errors.

The messages are held back until the run ends, and then printed once each, wherever the jobs ran. A
run that will print them makes the folder `.seqmill/messages`. Without it, jobs print their own.
"""

import hashlib
import json
import sys
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from seqmill.base.files import read_json, write_json
from seqmill.base.progress import Status
from seqmill.base.run_lock import STATE_FOLDER

FOLDER = f"{STATE_FOLDER}/messages"
_NAME = "[0-9a-f]" * 16


class Collected(NamedTuple):
    warnings: list[str]
    errors: list[str]
    some_printed_theirs: bool  # for want of room to store them


def start_collecting(outdir: Path) -> None:
    """Make the folder for messages, and clear it of earlier errors and progress.

    The warnings of a run that was killed are kept, since its finished jobs will not rerun.
    """
    (outdir / FOLDER).mkdir(parents=True, exist_ok=True)
    for path in (outdir / FOLDER).glob(f"{_NAME}.*"):
        if b'"Warning' not in path.read_bytes() or b'"Error' in path.read_bytes():
            path.unlink()


def leave(log: Path, messages: list[str]) -> None:
    """Store the messages of the job with this log, in place of those of its earlier attempts."""
    path = _path(log, ".json")
    try:
        if path.parent.is_dir():
            return write_json(path, messages) if messages else path.unlink(missing_ok=True)
    except OSError:  # the disk may be full, which is then what the message says
        with suppress(OSError):
            _path(log, ".printed").touch()
    for message in messages:
        print(message, file=sys.stderr)


def write_progress(log: Path, status: Status) -> None:
    with suppress(OSError):
        _path(log, ".progress").write_text(json.dumps(status))


def read_progress(log: Path) -> Status | None:
    """Give the last progress of the job with this log. A short job reports none."""
    with suppress(OSError, ValueError):
        return Status(*read_json(_path(log, ".progress")))
    return None


def finish_collecting(outdir: Path) -> Collected:
    """Return the distinct messages of all jobs, and delete their files."""
    files = list((outdir / FOLDER).glob(f"{_NAME}.*"))
    messages = sorted(
        {text for path in files if path.suffix == ".json" for text in read_json(path)}
    )
    for path in files:
        path.unlink()
    with suppress(OSError):
        (outdir / FOLDER).rmdir()
    return Collected(
        [message for message in messages if not message.startswith("Error")],
        [message for message in messages if message.startswith("Error")],
        any(path.suffix == ".printed" for path in files),
    )


def _path(log: Path, suffix: str) -> Path:
    name = hashlib.sha256(f"{log.parent.name}/{log.name}".encode()).hexdigest()[:16]
    return log.parents[2] / FOLDER / (name + suffix)
