"""One measurement: `python worker.py REQUEST REPLY`. It runs in peers' environments too."""

import hashlib
import json
import os
import resource
import sys
import time
from collections.abc import Iterable
from importlib import import_module
from pathlib import Path
from typing import Any


def digest(items: Iterable[bytes]) -> str | None:
    """Equal only for the same items, cut alike and in the same order. None if there are none."""
    state, count = hashlib.sha256(), 0
    for item in items:
        state.update(len(item).to_bytes(8, "little"))
        state.update(item)
        count += 1
    return state.hexdigest() if count else None


def peak_bytes() -> int:
    if sys.platform == "linux":  # where getrusage would count the parent's memory at the fork
        return 1024 * int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0])
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


def measure(request: dict[str, Any]) -> dict[str, Any]:
    if sys.platform == "linux":  # holds a side to its cores, whatever threads it starts
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: request["threads"]])
    side = import_module(f"sides.{request['side']}")
    job = request["job"]
    if request["warm_up"]:
        side.run(**job | request["warm_up"])
    started = time.perf_counter()
    details = side.run(**job) or {}
    seconds = details.pop("seconds", time.perf_counter() - started)  # a side may time only a part
    peak = details.pop("peak", None) or peak_bytes()
    result = digest(side.result(**job)) if hasattr(side, "result") else None
    return {"seconds": seconds, "peak": peak, "digest": result, "details": details}


if __name__ == "__main__":
    Path(sys.argv[2]).write_text(json.dumps(measure(json.loads(sys.argv[1]))))
