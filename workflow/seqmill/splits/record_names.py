"""The lists of record names in a config: `include`, `exclude` and those under `split.records`."""

import fnmatch
import re
from pathlib import Path

import numpy as np

from seqmill.base.arrays import Array
from seqmill.base.user_files.decoding import read_lines
from seqmill.config.keys.split import NameFile, NameList


def listed_names(names: NameList) -> list[str]:
    """Return the names in a list of the config, or those in its file, one per line."""
    if not isinstance(names, NameFile):
        return names
    lines = read_lines(Path(names.file).expanduser())
    return list(filter(None, map(str.strip, lines)))


class NamePatterns:
    """Matches records against one list, and remembers which of its entries have matched.

    The entries of a list in the config are globs, and those of a file are exact names.
    """

    def __init__(self, names: NameList) -> None:
        self.matched: set[str] = set()
        self._exact = set(listed_names(names))
        self._globs = [
            (pattern, re.compile(fnmatch.translate(pattern)))
            for pattern in (names if isinstance(names, list) else [])
            if any(special in pattern for special in "*?[")
        ]

    def match(self, names: list[str]) -> Array:
        """Return a mask of the names that match any entry, and note the entries that did."""
        distinct = set(names)
        hits = distinct & self._exact
        self.matched |= hits
        for pattern, expression in self._globs:
            if found := set(filter(expression.match, distinct)):
                hits |= found
                self.matched.add(pattern)
        return np.fromiter((name in hits for name in names), bool, len(names))
