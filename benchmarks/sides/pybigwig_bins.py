"""A loop that reads each window of each bigWig with pyBigWig, and sums it in bins."""

from collections.abc import Iterator

import numpy as np
import pyBigWig


def run(paths: list[str], window: int, size: int, out: str) -> None:
    tracks = []
    for file in map(pyBigWig.open, paths):
        starts = range(0, file.chroms("chr1") - window + 1, window)
        values = (file.values("chr1", at, at + window, numpy=True) for at in starts)
        sums = [np.nansum(own.reshape(-1, size), axis=1) for own in values]
        tracks.append(np.array(sums, np.float16))
    np.save(out, np.stack(tracks, axis=-1))


def result(out: str, **_: object) -> Iterator[bytes]:
    return (window.tobytes() for window in np.load(out))
