"""Finding record names that occur more than once, in files that separate jobs have read."""

import hashlib
from pathlib import Path

import numpy as np

from seqmill.base.arrays import Array
from seqmill.data.records import read_column

MOST_COMPARED = 4_000_000  # of more names, a share is compared, which their hash chooses


def repeated_names(shards: list[Path], records: int, windowed: bool) -> tuple[int, str]:
    """Give how many names at least repeat an earlier one, and one of them."""
    step = np.uint64(-(-records // MOST_COMPARED) or 1)
    kept = [np.empty(0, np.uint64)]
    for shard in shards:
        hashes = _hashes(_record_names(shard, windowed))
        kept.append(hashes[hashes % step == 0])
    ordered = np.sort(np.concatenate(kept))
    repeats = ordered[1:][ordered[1:] == ordered[:-1]]
    for shard in shards if len(repeats) else []:
        names = _record_names(shard, windowed)
        if (found := np.isin(_hashes(names), repeats)).any():
            return len(repeats), names[int(found.argmax())].decode()
    return 0, ""


def _record_names(shard: Path, windowed: bool) -> list[bytes]:
    """Of windows such as `chr1:0-1000`, the one at 0 stands for its record."""
    names = read_column(shard, "names").to_bytes()
    if not windowed:
        return names
    parts = (name.rpartition(b":") for name in names)
    return [record for record, _, span in parts if span.startswith(b"0-")]


def _hashes(names: list[bytes]) -> Array:
    digests = (hashlib.blake2b(name, digest_size=8).digest() for name in names)
    return np.frombuffer(b"".join(digests), np.uint64)
