"""`seqmill run` in a new folder, from whichever Python has the version to be measured."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

from sides import command

NOT_AS_IN_THE_RELEASE = ("stats.json", "meta.pkl", "*.parquet")


def run(python: str, config: str, folder: str, label: str) -> dict[str, float]:
    """`label` only tells measurements apart."""
    Path(folder).mkdir()
    with contextlib.chdir(folder):
        details = command.run([python, "-m", "seqmill", "run", config])
    ends = [log.stat().st_mtime for log in Path(folder).glob("results/logs/encode/*")]
    return {**details, "seconds_a_job": (max(ends) - min(ends)) / (len(ends) - 1)}


def result(python: str, config: str, folder: str, label: str) -> Iterator[bytes]:
    for name in ("records", "tokenizers", "outputs"):
        for path in sorted(Path(folder, "results", name).rglob("*")):
            if not any(map(path.match, NOT_AS_IN_THE_RELEASE)):
                yield str(path).encode() + (path.read_bytes() if path.is_file() else b"")
