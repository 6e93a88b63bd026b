"""Joining a split's records into rows of one length, with an end token after each record."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from seqmill.base.arrays import IGNORE, Array, Ragged, bounds_of, downcast
from seqmill.base.permutation import Permutation
from seqmill.base.progress import Progress
from seqmill.base.sorting import COLUMNS, Columns, in_key_order
from seqmill.encoding.token_means import token_means
from seqmill.store.array_file import ArrayFile, Arrays, ragged_arrays
from seqmill.store.fields import track_fields
from seqmill.store.figures.statistics import Totals
from seqmill.store.records import BASE
from seqmill.store.token_shards import FORMAT, TOKEN, VERSION, RowTable, first_rows, open_shard

TOKENS_PER_SHARD = 4_000_000  # not `shard_size`, so that the shards' bytes do not depend on it
_VOCABULARY = (
    "vocabulary",
    "vocabulary_bounds",
    "steps",
    "widths",
    "spellings",
    "spellings_bounds",
)


class Packer:
    """Packs records into rows of `length` tokens.

    `paths` are token shards with one row per record, and no template.
    """

    def __init__(self, paths: list[Path], length: int, eos_id: int, with_labels: bool) -> None:
        self._paths, self._length, self._eos_id = paths, length, eos_id
        # What each array with one value per token has for an end token.
        self._by_token: dict[str, float] = {"input_ids": eos_id}
        self._by_token |= {"labels": IGNORE} if with_labels else {}
        stored = (name for path in paths for name in open_shard(path).header.get("tracks", ()))
        self._tracks = list(dict.fromkeys(name.removeprefix(BASE) for name in stored))
        self._by_token |= {TOKEN + name: track_fields(name)[0].filler for name in self._tracks}
        self._capacity = length * max(TOKENS_PER_SHARD // length, 1)

    def shards(self, seed: int | None, scratch: Path) -> Iterator[Arrays]:
        """Yield the packed shards. The first one carries the tally of the whole split."""
        totals = Totals()
        for path in self._paths:
            totals.add(Totals.of_shard(open_shard(path)))
        records, numbered = totals.lengths.total(), self._records()
        batches: Iterable[Columns] = (batch for _, batch in numbered)
        if seed is not None:
            order = Permutation(records, seed)
            keyed = ((order.positions_of(numbers), batch) for numbers, batch in numbered)
            batches = in_key_order(keyed, range(records), COLUMNS, scratch)
        progress = Progress("tokens packed", int(np.sum(totals.ids)) + records)
        tally = totals.as_tally(with_classes="labels" in self._by_token)
        for part, earlier in self._parts(batches):
            yield self._shard(part, earlier, tally)
            tally = {}
            progress.advance(len(part["input_ids"].values))

    def _records(self) -> Iterator[tuple[Array, Columns]]:
        """Yield the records that have a row, with their numbers and their end tokens."""
        first = 0
        for shard in map(open_shard, self._paths):
            has_rows, _ = first_rows(shard)
            bounds, count = shard.read("input_ids_bounds").astype(np.int64), int(has_rows.sum())
            batch = {"names": shard.ragged("names").select(has_rows)}
            for name, end in self._by_token.items():
                column = Ragged(_by_token(shard, name, end), bounds).select(has_rows)
                ended = np.insert(column.values, column.bounds[1:], end, axis=0)
                batch[name] = Ragged(ended, bounds_of(column.lengths + 1))
            if "dataset" in shard.header:
                batch["datasets"] = Ragged.of_strings([shard.header["dataset"]] * count)
            yield first + np.arange(count), batch
            first += count

    def _parts(self, batches: Iterable[Columns]) -> Iterator[tuple[Columns, int]]:
        """Regroup the records into parts that each fill one shard. The last may be smaller.

        Each comes with the number of its first record's tokens that lie in earlier parts.
        """
        held: list[Columns] = []
        room, earlier = self._capacity, 0
        for batch in batches:
            bounds, start = batch["input_ids"].bounds, 0
            while start < bounds[-1]:
                stop = min(start + room, int(bounds[-1]))
                first, last = np.searchsorted(bounds, [start, stop - 1], "right") - 1
                part = {name: column.part(first, last + 1) for name, column in batch.items()}
                edges = np.clip(bounds[first : last + 2], start, stop) - start
                part |= {n: Ragged(batch[n].values[start:stop], edges) for n in self._by_token}
                earlier = earlier if held else start - int(bounds[first])
                held.append(part)
                room, start = room - (stop - start), stop
                if not room:
                    yield COLUMNS.join(held), earlier
                    held, room = [], self._capacity
        if held:
            yield COLUMNS.join(held), earlier

    def _shard(self, part: Columns, earlier: int, tally: dict[str, object]) -> Arrays:
        source: ArrayFile = open_shard(self._paths[0])
        ids, record_bounds = part["input_ids"].values, part["input_ids"].bounds
        bounds = np.append(np.arange(0, len(ids), self._length), len(ids))
        firsts, stops, zeros = bounds[:-1], bounds[1:], np.zeros(len(bounds) - 1, np.int64)
        owners = np.searchsorted(record_bounds, firsts, "right") - 1
        before = firsts - record_bounds[owners] + earlier * (owners == 0)
        numbers = -(-before // self._length)
        rows = RowTable(np.arange(len(firsts)), numbers, firsts, stops, firsts, stops, *[zeros] * 3)
        restarts = np.union1d(bounds, record_bounds)
        positions = np.arange(len(ids)) - np.repeat(restarts[:-1], np.diff(restarts))

        arrays = ragged_arrays("input_ids", Ragged(ids, bounds))
        arrays |= {"position_ids": downcast(positions), "rows": rows.matrix()}
        for name in ("names", "datasets"):
            arrays |= ragged_arrays(name, part[name].take(owners)) if name in part else {}
        if "labels" in part:
            arrays["labels"] = downcast(part["labels"].values)
        arrays |= {TOKEN + name: part[TOKEN + name].values for name in self._tracks}
        arrays |= {name: source.read(name) for name in _VOCABULARY if name in source}
        counts = np.bincount(ids, minlength=len(arrays["steps"]))
        counts[self._eos_id] -= np.count_nonzero(ids[record_bounds[1:] - 1] == self._eos_id)
        header = {
            "format": FORMAT,
            "format_version": VERSION,
            "template": [[], []],
            "roles": source.header["roles"],
            "anchor": None,
            "rows": len(rows),
            "longest_row": int(stops[0]),
            "tally": tally,
            **({"token_tracks": self._tracks} if self._tracks else {}),
        }
        return Arrays(header, arrays | {"id_counts": downcast(counts)})


def _by_token(shard: Arrays, name: str, filler: float) -> Array:
    """Read an array with one value per token. A track that this dataset lacks is all `filler`."""
    if not name.startswith(TOKEN):
        return shard.read(name)
    if (track := BASE + name.removeprefix(TOKEN)) in shard:
        return token_means(shard, track)
    return np.full(shard.read("input_ids_bounds")[-1], filler, np.float32)
