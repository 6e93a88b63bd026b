"""Jobs' warnings and errors, held back until the run ends.

There they come after Snakemake's own lines, once each, wherever the jobs ran. A run that will
show them says so by making the folder `logs/notes`. Without it, jobs print their own.
"""

import hashlib
import shutil
import sys
from pathlib import Path

from seqmill.base.files import read_json, write_json

FOLDER = "notes"


def start(logs: Path) -> None:
    shutil.rmtree(logs / FOLDER, ignore_errors=True)
    (logs / FOLDER).mkdir(parents=True, exist_ok=True)


def leave(log: Path, messages: list[str]) -> None:
    """These replace the messages of the job's earlier attempts."""
    folder = log.parents[1] / FOLDER
    path = folder / f"{hashlib.sha256(job_name(log).encode()).hexdigest()[:16]}.json"
    try:
        if folder.is_dir():
            return write_json(path, messages) if messages else path.unlink(missing_ok=True)
    except OSError:
        pass  # the disk may be full, which is then what the message says
    for message in messages:
        print(message, file=sys.stderr)


def finish(logs: Path) -> list[str]:
    """The distinct messages, warnings first."""
    messages = {message for path in (logs / FOLDER).glob("*.json") for message in read_json(path)}
    shutil.rmtree(logs / FOLDER, ignore_errors=True)
    return sorted(messages, key=lambda message: (message.startswith("Error"), message))


def job_name(log: Path) -> str:
    """`logs/train/bpe4k.log` gives `train bpe4k`."""
    return f"{log.parent.name} {log.stem}"
