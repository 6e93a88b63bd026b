"""seqmill's train step under a cap on memory, which it has to find out for itself."""

import threading
from collections.abc import Iterator
from contextlib import nullcontext, suppress
from pathlib import Path
from typing import Any

from memory_cap import capped

SECONDS_BETWEEN_SAMPLES = 0.1


def run(config: dict[str, Any], megabytes: int | None) -> dict[str, Any]:
    sizes, ended = [0], threading.Event()

    def sample() -> None:
        while not ended.wait(SECONDS_BETWEEN_SAMPLES):
            with suppress(OSError):  # a file went meanwhile
                files = Path(config["outdir"], "seqmill_scratch").rglob("*")
                sizes.append(sum(file.stat().st_size for file in files))

    threading.Thread(target=sample, daemon=True).start()
    with capped(megabytes) if megabytes else nullcontext():
        from sides import seqmill_steps  # here, so that its libraries count toward the cap

        details = seqmill_steps.run(config, ["train"], 2)
    ended.set()
    return details | {"scratch": max(sizes)}


def result(config: dict[str, Any], megabytes: int | None) -> Iterator[bytes]:
    for path in sorted(Path(config["outdir"]).glob("tokenizers/*/*")):
        yield path.read_bytes()
