"""Reading a file with a group and a record's name per line, like MMseqs2's `*_cluster.tsv`."""

import re
from collections.abc import Iterator
from itertools import islice

import numpy as np

from seqmill.base.arrays import Array, Ragged
from seqmill.base.errors import SeqmillError, comma_list, count_of
from seqmill.base.user_files.decoding import read_lines
from seqmill.base.user_files.separators import SampledRow, split_rows, trimmed
from seqmill.splits.groups.keys import OTHER_NAME, digests

SEPARATORS = "\t,; |"  # the space comes before the bar, which names such as `lcl|a` hold
CHUNK = 1 << 16  # lines or keys that are held as Python's strings
NO_ROW = -1
_ACCESSION = re.compile(
    r"(?:consensus_)?(?:(?:cl|sp|tr|gb|ref|pdb|bbs|lcl|pir\||prf\|)\||(?:gnl|pat)\|[^|]*\||"
    r"gi\|[^|]*\|[^|]*\|)([^|\s]+)|(?:consensus_)?(\S+)"
)


def short_name(name: str) -> str:
    """Shorten a name as MMseqs2 does: to its first word, and `tr|A7TBS3|...` to `A7TBS3`."""
    found = _ACCESSION.match(name)
    return (found[1] or found[2]) if found else name


class GroupFile:
    """Looks up records in a file of groups. `groups[i]` is the group on row i."""

    def __init__(self, path: str) -> None:
        self._path = path
        groups, names, lines = [], [], []
        rows = _rows(path)
        while chunk := list(islice(rows, CHUNK)):
            groups.append(Ragged.of_strings([group for group, _, _ in chunk]))
            names.append(digests(name for _, name, _ in chunk))
            lines.append(np.array([line for _, _, line in chunk]))
        if not groups:
            raise SeqmillError(
                f"{path}: no line has two columns, a group and then a record's name."
            )
        self.groups, self._lines = Ragged.join(groups), np.concatenate(lines)
        self.group_digests = digests(strings_of(self.groups))
        self._names = np.concatenate(names)
        self._order = np.argsort(self._names, kind="stable")
        self._names = self._names[self._order]

    def rows_of(self, keys: Ragged) -> Array:
        """Find each record's row by its name in `keys`. Raises if one has no group, or several."""
        rows = np.full(len(keys), NO_ROW)
        # A region goes by its own name before its chromosome's, and a name whole before shortened.
        for part, spell in ((0, str), (0, short_name), (-1, str), (-1, short_name)):
            lacking = rows == NO_ROW
            names = (key.split(OTHER_NAME)[part] for key in strings_of(keys.select(lacking)))
            rows[lacking] = self._find(digests(map(spell, names)))
        if (rows == NO_ROW).any():
            raise self._no_group(keys.select(rows == NO_ROW))
        self._require_one_group(keys, rows)
        return rows

    def _find(self, names: Array) -> Array:
        places = np.minimum(np.searchsorted(self._names, names), len(self._names) - 1)
        return np.where(self._names[places] == names, self._order[places], NO_ROW)

    def _require_one_group(self, keys: Ragged, rows: Array) -> None:
        groups = self.group_digests[self._order]
        differ = np.flatnonzero((self._names[1:] == self._names[:-1]) & (groups[1:] != groups[:-1]))
        firsts = self._find(self._names[differ])
        for clash in np.flatnonzero(np.isin(firsts, rows))[:1]:
            one, other = self._lines[self._order[differ[clash] : differ[clash] + 2]]
            name = keys[int((rows == firsts[clash]).argmax())].tobytes().decode()
            raise SeqmillError(
                f"{self._path}, lines {one:,} and {other:,}: '{name.partition(OTHER_NAME)[0]}' is "
                "in two groups. A line has the group first, and then the record's name."
            )

    def _no_group(self, keys: Ragged) -> SeqmillError:
        names = dict.fromkeys(key.partition(OTHER_NAME)[0] for key in strings_of(keys))
        examples = (repr(name[:60]) for _, name, _ in islice(_rows(self._path), 3))
        return SeqmillError(
            f"{self._path}: {count_of(len(names), 'record has', 'records have')} no group: "
            f"{comma_list((repr(name[:60]) for name in names), 5)}. The file's second column has "
            f"names such as {', '.join(examples)}."
        )


def strings_of(texts: Ragged) -> Iterator[str]:
    for start in range(0, len(texts), CHUNK):
        yield from texts.part(start, start + CHUNK).to_strings()


def _count_pairs(rows: list[SampledRow]) -> int:
    return sum(len(trimmed(row.cells)) == 2 for row in rows)


def _rows(path: str) -> Iterator[tuple[str, str, int]]:
    """Yield each row's group, name and line. A header is yielded too, and matches no record."""
    has_begun = False
    for number, cells in enumerate(split_rows(path, read_lines(path), SEPARATORS, _count_pairs), 1):
        if len(cells) == 2 and cells[0]:
            has_begun = True
            yield cells[0], cells[1], number
        elif has_begun and cells and not cells[0].startswith("#"):  # a title may come first
            raise SeqmillError(
                f"{path}, line {number:,}: a line has two columns, a group and then a record's "
                f"name, but this one has {comma_list(repr(cell[:60]) for cell in cells)}."
            )
