"""How much memory this process can count on."""

import os
import resource
from pathlib import Path


def usable_memory(granted_mb: int | None) -> int:
    """In bytes: the least of the job's grant, the machine's memory and the limits in force."""
    # Snakemake's megabytes are decimal.
    limits = [(granted_mb or 0) * 10**6, os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")]
    limits.append(resource.getrlimit(resource.RLIMIT_AS)[0])
    for name in ("memory.max", "memory/memory.limit_in_bytes"):  # a container's limit
        path = Path("/sys/fs/cgroup", name)
        if os.access(path, os.R_OK) and (text := path.read_text().strip()).isdigit():
            limits.append(int(text))
    return min(limit for limit in limits if limit > 0)
