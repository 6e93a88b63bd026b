"""Finding the line that a `Parent` or an id names, where several lines may have that name."""

import numpy as np
import numpy.typing as npt
import pandas as pd

from seqmill.base.arrays import Array
from seqmill.genome.files.gff import Role
from seqmill.genome.runs import keys_of

NONE = -1  # for a name or a row
CANDIDATES = 8  # of one name, that start last before a child


class Holders:
    """Looks up the rows of a table by `id`. Of several, it takes the one that holds the child."""

    def __init__(self, table: pd.DataFrame) -> None:
        table = table[table["id"] >= 0].sort_values(["id", "start"], kind="stable")
        self._rows = table.index.to_numpy()
        self._place = [table[key].to_numpy(np.int64) for key in ("start", "end", "strand", "line")]
        self._names, slots = np.unique(table["id"], return_inverse=True)
        self._bounds = np.searchsorted(slots, np.arange(len(self._names) + 1))
        self._keys = keys_of(slots, table["start"])

    def rows_for(self, names: npt.ArrayLike, children: pd.DataFrame) -> Array:
        """Give the row that each child means by its name, or NONE."""
        names = np.asarray(names)
        if not len(self._names):
            return np.full(len(names), NONE)
        slots = np.minimum(np.searchsorted(self._names, names), len(self._names) - 1)
        found, chosen = self._names[slots] == names, self._bounds[slots]
        if len(several := np.flatnonzero(found & (self._bounds[slots + 1] - chosen > 1))):
            chosen[several] = self._nearest(slots[several], children.iloc[several])
        return np.where(found, self._rows[chosen], NONE)

    def _nearest(self, slots: Array, children: pd.DataFrame) -> Array:
        """Choose by how far a child sticks out, then by strand, then by the last line before it."""
        start, end, strand, line = (
            children[key].to_numpy(np.int64)[:, None] for key in ("start", "end", "strand", "line")
        )
        near = np.searchsorted(self._keys, keys_of(slots[:, None], start), "right")
        near = near + np.arange(-CANDIDATES, 1)
        near = np.clip(near, self._bounds[slots, None], self._bounds[slots + 1, None] - 1)
        starts, ends, strands, lines = (column[near] for column in self._place)
        outside = np.maximum(starts - start, 0) + np.maximum(end - ends, 0)
        order = np.lexsort((abs(line - lines), lines > line, strands * strand < 0, outside), axis=1)
        nearest: Array = np.take_along_axis(near, order[:, :1], 1)[:, 0]
        return nearest


class NamedLines:
    """An annotation's lines, with the genes and the other features that they may name."""

    def __init__(self, lines: pd.DataFrame) -> None:
        self.table = lines
        holding = lines[lines["role"] >= Role.TRANSCRIPT]
        self.holding = holding.drop_duplicates(["id", "role", "code", "start", "end", "strand"])
        is_gene = self.holding["role"] == Role.GENE
        self.genes, self.others = Holders(self.holding[is_gene]), Holders(self.holding[~is_gene])

    def holders(self, names: npt.ArrayLike, children: pd.DataFrame, genes_first: bool) -> Array:
        """Give the line that each child names. A gene and a transcript may share a name."""
        first, second = (self.genes, self.others) if genes_first else (self.others, self.genes)
        rows = first.rows_for(names, children)
        lacking = rows == NONE
        rows[lacking] = second.rows_for(np.asarray(names)[lacking], children[lacking])
        return rows

    def column(self, name: str, rows: npt.ArrayLike, missing: int = NONE) -> Array:
        """Give a column's value at each of these rows, and `missing` for NONE."""
        values = self.table[name].to_numpy()
        found: Array = np.append(values, values.dtype.type(missing))[np.asarray(rows)]
        return found
