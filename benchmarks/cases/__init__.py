"""One module for each case, with `NEEDS`, the inputs that it reads, and `run(bench)`.

To add a case, write its module and list it here; a new kind of input is a line in `bench.INPUTS`.
To add a peer, write its module in `sides` and pin it in `peers.REQUIREMENTS`.
"""

CASES = [
    "training",
    "vocabulary",
    "workflow",
    "overhead",
    "encoding",
    "conll",
    "growth",
    "repeats",
    "reading",
    "genome",
    "memory",
    "annotation",
    "leakage",
    "glycans",
    "text",
    "pretrained",
    "labels",
]
ON_REQUEST = {"annotation", "genome", "labels", "leakage", "memory", "overhead"}
