"""What a job is expected to need, from which a rule's `mem_mb` and `runtime` follow."""

import math
from dataclasses import dataclass

BASE_MB = 700  # Python with its libraries, a kernel's first compilation, and Snakemake on a node
BASE_MINUTES = 10
UNPACKED = 5  # bytes of text per byte of a file that may be compressed
LONGEST_CHROMOSOME = 250_000_000
SORTING_BYTES = 400_000_000  # for shuffling, or for a row group


@dataclass(frozen=True)
class Demand:
    """The bytes that a job holds in memory at once, and those that it processes in all."""

    held: float = 0
    processed: float = 0

    def mem_mb(self, attempt: int) -> int:
        """Give the megabytes to ask for, which double with each attempt."""
        return math.ceil((BASE_MB + self.held / 1e6) * 2.0 ** (attempt - 1))

    def minutes(self, attempt: int) -> int:
        """Give the minutes at 1 MB/s: several times what a slow node on shared disks needs."""
        return math.ceil((BASE_MINUTES + self.processed / 60e6) * 2.0 ** (attempt - 1))
