"""`seqmill run` in a new folder, from whichever Python has the version to be measured."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

from sides import command


def run(python: str, config: str, folder: str, label: str) -> dict[str, int]:
    """`label` only tells measurements apart."""
    Path(folder).mkdir()
    with contextlib.chdir(folder):
        return command.run([python, "-m", "seqmill", "run", config])


def result(python: str, config: str, folder: str, label: str) -> Iterator[bytes]:
    for name in ("records", "tokenizers", "outputs"):
        for path in sorted(Path(folder, "results", name).rglob("*")):
            yield str(path).encode() + (path.read_bytes() if path.is_file() else b"")
