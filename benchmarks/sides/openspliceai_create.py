"""OpenSpliceAI's `create-data`, from a FASTA and a GFF3 to one-hot windows with their labels."""

from collections.abc import Iterator
from pathlib import Path

import h5py
import numpy as np
from openspliceai.openspliceai import main  # type: ignore[import-not-found]

FLANK = 5000


def run(fasta: str, annotation: str, out: str) -> None:
    Path(f"{annotation}_db").unlink(missing_ok=True)  # its cache of an earlier run
    files = ["--genome-fasta", fasta, "--annotation-gff", annotation, "--output-dir", out]
    main(["create-data", *files, "--parse-type", "canonical", "--split-method", "random"])


def result(out: str, **_: object) -> Iterator[bytes]:
    """Each window's labelled bases and their classes, sorted, since it shuffles the genes."""
    windows = []
    for path in Path(out).glob("dataset_*.h5"):
        with h5py.File(path) as file:
            for number in range(len(file) // 2):
                for x, y in zip(file[f"X{number}"][:], file[f"Y{number}"][0], strict=True):
                    bases, classes = (own[y.any(axis=1)] for own in (x[FLANK:-FLANK], y))
                    letters = np.frombuffer(b"NACGT", np.uint8)[bases @ np.arange(1, 5)]
                    windows.append(letters.tobytes() + classes.argmax(1).astype("i1").tobytes())
    yield from sorted(windows)
