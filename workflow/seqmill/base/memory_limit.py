"""How much memory this process can count on."""

import os
import resource
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

OWN_CGROUPS = Path("/proc/self/cgroup")
CGROUP_ROOT = Path("/sys/fs/cgroup")
OWN_PAGES = Path("/proc/self/statm")
MACHINE_SHARE = 0.8  # the rest is for the system and the user's other programs
THREADS_ADDRESSES = 300 << 20  # bytes that threads' stacks and heaps map, and mostly leave unused


def usable_memory(granted_mb: int | None) -> int:
    """Give the least of the job's grant, the machine's memory and the limits in force, in bytes."""
    machine = int(MACHINE_SHARE * os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"))
    mapped, resident = _own_memory()
    limits = [machine, *_cgroup_limits(resident)]
    if granted_mb:
        limits.append(granted_mb * 10**6)  # Snakemake's megabytes are decimal
    if (addresses := resource.getrlimit(resource.RLIMIT_AS)[0]) > 0:  # as `ulimit -v` sets it
        limits.append(addresses - (mapped - resident) - THREADS_ADDRESSES)
    return max(min(limits), 0)


def _own_memory() -> tuple[int, int]:
    """Return this process's virtual and resident memory, in bytes."""
    pages = OWN_PAGES.read_text().split() if OWN_PAGES.exists() else ["0", "0"]
    return int(pages[0]) * resource.getpagesize(), int(pages[1]) * resource.getpagesize()


def _cgroup_limits(resident: int) -> Iterator[int]:
    """Yield the limits of this process's cgroup and those above it, less what others hold there.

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
                limit = int((root / folder / file).read_text())
                yield limit - max(_held_in(root / folder) - resident, 0)


def _held_in(cgroup: Path) -> int:
    """Give the bytes that a cgroup's processes hold, without the page cache."""
    listing = cgroup / "memory.stat"
    lines = listing.read_text().splitlines() if listing.exists() else []
    figures = dict(map(str.split, lines))
    return int(figures.get("total_rss") or figures.get("anon") or 0)
