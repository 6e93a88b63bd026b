"""Drawing one row of each of `split.groups`' groups."""

import sys

import numpy as np

from seqmill.base.arrays import Array, Ragged, bounds_of
from seqmill.base.errors import SeqmillError
from seqmill.batches.draws import Draws, Purpose
from seqmill.rows.opened_split import OpenedSplit


class Groups:
    """The positions of each group's rows, in the order of the groups' first rows."""

    def __init__(self, split: OpenedSplit, wanted: Array | None) -> None:
        if "split_group" not in split.fields:
            raise SeqmillError(
                f"{split}: its rows have no groups. They get them from `split.groups`, unless they "
                "are packed. An output of an earlier release needs a new run."
            )
        datasets: dict[str | None, int] = {}
        keys = [
            shard.read("split_group").astype(np.int64)[shard.read("rows")[:, 0]]
            + (datasets.setdefault(shard.header.get("dataset"), len(datasets)) << 40)
            for shard in split.shards()
        ]
        group = np.empty(len(split), np.int64)
        group[split.positions_of(np.arange(len(split)))] = np.concatenate(keys)
        positions = np.arange(len(split)) if wanted is None else wanted
        _, firsts, numbers = np.unique(group[positions], return_index=True, return_inverse=True)
        numbers = np.argsort(np.argsort(firsts))[numbers]
        self._is_train = split.is_train
        self._members = Ragged(
            positions[np.argsort(numbers, kind="stable")], bounds_of(np.bincount(numbers))
        )

    def __len__(self) -> int:
        return len(self._members)

    def members(self, groups: Array, seed: int | None) -> Array:
        """Give a position in each of these groups. With no seed, it is the group's first."""
        first, stop = self._members.bounds[groups], self._members.bounds[groups + 1]
        if seed is not None:
            draws = Draws.of_rows(groups, seed, np.ones(len(groups), bool))
            first = first + draws.below(stop - first, Purpose.MEMBER)
        positions: Array = self._members.values[first]
        return positions

    def new_seed(self) -> int | None:
        """Draw a seed from PyTorch's generator if that is in use, and else from NumPy's.

        A held-out split gets none, so that two evaluations agree.
        """
        if not self._is_train:
            return None
        if torch := sys.modules.get("torch"):
            return int(torch.randint(2**62, ()))
        return int(np.random.randint(2**62))
