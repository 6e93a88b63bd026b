"""Opening an output, and reading rows from all over it."""

import random

import seqmill


def run(output: str, count: int) -> dict[str, int]:
    rows = seqmill.open_output(output)
    for index in random.Random(0).choices(range(len(rows)), k=count):
        rows[index]
    return {"rows": len(rows)}
