"""Finding record names that occur more than once, in files that separate jobs have read."""

import hashlib
from pathlib import Path

import numpy as np

from seqmill.base.arrays import Array
from seqmill.store.records import read_column

MOST_COMPARED = 4_000_000  # names; beyond that, a sample chosen by hash is compared


def repeated_names(shards: list[Path], records: int, windowed: bool) -> tuple[int, str]:
    """Return a lower bound on how many names repeat an earlier one, and an example."""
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
    """Read a shard's record names. A record in windows counts once, by its window at 0."""
    names = read_column(shard, "names").to_bytes()
    if not windowed:
        return names
    parts = (name.rpartition(b":") for name in names)
    return [record for record, _, span in parts if span.startswith(b"0-")]


def _hashes(names: list[bytes]) -> Array:
    digests = (hashlib.blake2b(name, digest_size=8).digest() for name in names)
    return np.frombuffer(b"".join(digests), np.uint64)
