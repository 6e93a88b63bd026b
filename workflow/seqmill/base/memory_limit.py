"""How much memory this process can count on."""

import os
import resource
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

OWN_CGROUPS = Path("/proc/self/cgroup")
CGROUP_ROOT = Path("/sys/fs/cgroup")


def usable_memory(granted_mb: int | None) -> int:
    """Give the least of the job's grant, the machine's memory and the limits in force, in bytes."""
    # Snakemake's megabytes are decimal.
    limits = [(granted_mb or 0) * 10**6, os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")]
    limits += [resource.getrlimit(resource.RLIMIT_AS)[0], *_cgroup_limits()]
    return min(limit for limit in limits if limit > 0)


def _cgroup_limits() -> Iterator[int]:
    """Yield the memory limits of this process's cgroup and of those above it.

    SLURM sets the limit on the job's cgroup, and runs the process a few levels below that.
    """
    for line in OWN_CGROUPS.read_text().splitlines() if OWN_CGROUPS.exists() else []:
        _, controllers, name = line.split(":", 2)
        if not controllers:  # cgroup v2
            root, file = CGROUP_ROOT, "memory.max"
        elif "memory" in controllers.split(","):
            root, file = CGROUP_ROOT / "memory", "memory.limit_in_bytes"
        else:
            continue
        group = Path(name.lstrip("/"))
        for folder in (group, *group.parents):
            with suppress(OSError, ValueError):  # there is no such file, or it says "max"
                yield int((root / folder / file).read_text())
