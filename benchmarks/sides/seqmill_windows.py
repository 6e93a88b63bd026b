"""A command that makes labelled windows, with its result in the form of OpenSpliceAI's."""

from collections.abc import Iterator

import seqmill
from sides import command as any_command


def run(command: list[str], output: str) -> dict[str, int]:
    return any_command.run(command)


def result(command: list[str], output: str) -> Iterator[bytes]:
    windows = []
    for row in seqmill.open_output(output):
        (labelled,) = (row["base_labels"] >= 0).nonzero()
        own = slice(labelled[0], labelled[-1] + 1)
        classes = row["base_labels"][own].astype("i1")
        windows.append(row["sequence"][own].encode() + classes.tobytes())
    yield from sorted(windows)
