"""A command from its start to its end, with the memory of every process under it."""

import resource
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path

import psutil  # type: ignore[import-untyped]

SECONDS_BETWEEN_SAMPLES = 0.2


def run(command: list[str], folder: str, written: str | None = None) -> dict[str, int]:
    totals = [0]
    ended = threading.Event()

    def sample() -> None:
        while not ended.wait(SECONDS_BETWEEN_SAMPLES):
            with suppress(psutil.Error):  # a process ended meanwhile
                processes = psutil.Process().children(recursive=True)
                totals.append(sum(process.memory_info().rss for process in processes))

    threading.Thread(target=sample, daemon=True).start()
    subprocess.run(command, cwd=folder, check=True)
    ended.set()
    unit = 1 if sys.platform == "darwin" else 1024
    largest = unit * resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
    return {"peak": largest, "together": max(largest, *totals)}


def result(written: str | None = None, **_: object) -> list[bytes]:
    return [Path(written).read_bytes()] if written else []
