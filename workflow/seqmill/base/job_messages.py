"""Jobs' warnings and errors, held back until the run ends.

They are then printed after Snakemake's own lines, once each, wherever the jobs ran. A run that will
print them makes the folder `.seqmill/messages`. Without it, jobs print their own.
"""

import hashlib
import sys
from contextlib import suppress
from pathlib import Path

from seqmill.base.files import read_json, write_json
from seqmill.base.run_lock import STATE_FOLDER

FOLDER = f"{STATE_FOLDER}/messages"
_FILES = "[0-9a-f]" * 16 + ".json"


def start_collecting(outdir: Path) -> None:
    """Make the folder for messages, and clear it of earlier errors.

    The warnings of a run that was killed are kept, since its finished jobs will not rerun.
    """
    (outdir / FOLDER).mkdir(parents=True, exist_ok=True)
    for path in (outdir / FOLDER).glob(_FILES):
        if b'"Warning' not in path.read_bytes() or b'"Error' in path.read_bytes():
            path.unlink()


def leave(log: Path, messages: list[str]) -> None:
    """Store the messages of the job with this log, in place of those of its earlier attempts."""
    path = _path(log)
    try:
        if path.parent.is_dir():
            return write_json(path, messages) if messages else path.unlink(missing_ok=True)
    except OSError:
        pass  # the disk may be full, which is then what the message says
    for message in messages:
        print(message, file=sys.stderr)


def has_left_an_error(log: Path) -> bool:
    return _path(log).exists() and any(map(is_error, read_json(_path(log))))


def finish_collecting(outdir: Path) -> list[str]:
    """Return the distinct messages of all jobs, warnings first, and delete their files."""
    messages = set()
    for path in list((outdir / FOLDER).glob(_FILES)):
        messages.update(read_json(path))
        path.unlink()
    with suppress(OSError):
        (outdir / FOLDER).rmdir()
    return sorted(messages, key=lambda message: (is_error(message), message))


def is_error(message: str) -> bool:
    return message.startswith("Error")


def _path(log: Path) -> Path:
    name = hashlib.sha256(f"{log.parent.name}/{log.name}".encode()).hexdigest()[:16]
    return log.parents[2] / FOLDER / f"{name}.json"
