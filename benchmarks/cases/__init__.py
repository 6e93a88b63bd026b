"""One module for each case, with `NEEDS`, the inputs that it reads, and `run(bench)`.

To add a case, write its module, list it here, and say in `docs/performance.md` what it times. A new
kind of input is a line in `bench.INPUTS`. A peer is pinned in `peers.py` and called from `sides`.
"""

CASES = ["dna", "text", "batches", "commands", "genome", "memory", "regions", "tables", "startup"]
ON_REQUEST = {"commands", "genome", "memory", "regions", "tables"}  # these take many GB of disk
