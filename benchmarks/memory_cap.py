"""A real limit on memory, past which Linux kills a process."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

ROOT = Path("/sys/fs/cgroup")


@contextmanager
def capped(megabytes: int) -> Iterator[None]:
    """Hold this process, with its page cache, in a new cgroup within its own. That takes root."""
    lines = [line.split(":", 2) for line in Path("/proc/self/cgroup").read_text().splitlines()]
    groups = {controllers: name.lstrip("/") for _, controllers, name in lines}
    if "memory" in groups:  # cgroup v1
        parent, limit = ROOT / "memory" / groups["memory"], "memory.limit_in_bytes"
    else:
        parent, limit = ROOT / groups[""], "memory.max"
    (group := parent / f"seqmill-{os.getpid()}").mkdir()
    try:
        (group / limit).write_text(str(megabytes * 10**6))
        (group / "cgroup.procs").write_text("0")
        yield
    finally:
        (parent / "cgroup.procs").write_text("0")
        group.rmdir()
