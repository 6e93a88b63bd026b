"""Matching label cells with the config's `label_names` and `label_ignore`."""

import json
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from decimal import Decimal

from seqmill.base.typed_json import Typed
from seqmill.labels.cells import folded

MOST_SHOWN = 1000  # items of a list that a message offers to paste
_PLAIN_NUMBER = re.compile(r"[-+]?(0|[1-9][0-9]*)(\.[0-9]*)?")  # `007` is a name
_ELEMENT = re.compile("[A-Z][a-z]")
_PLAIN_YAML = re.compile(r"(?!(?i:y|n|yes|no|on|off|true|false|null)$)[A-Za-z][\w-]*|-?[1-9]\d*|0")


@dataclass(frozen=True)
class LabelKeys(Typed):
    """The config's `label_names` and `label_ignore`.

    An empty `ignore`, unlike None, says that every cell is a label.
    """

    names: list[str] | None = None
    ignore: list[str] | None = None
    columns: list[str] = field(default_factory=list)  # where there are several
    names_by_column: list[list[str] | None] = field(default_factory=list)

    def by_column(self) -> dict[str, "LabelKeys"]:
        pairs = zip(self.columns, self.names_by_column, strict=True)
        return {column: LabelKeys(names, self.ignore) for column, names in pairs}

    def ignoring(self, cells: Iterable[str]) -> str:
        """Give the config line that ignores these cells too."""
        return f"`label_ignore: {yaml_list([*(self.ignore or []), *cells])}`"


class CellMatcher:
    """Tells which of `label_names` a cell matches, and whether it is ignored.

    The exact spelling wins. Otherwise letter case does not count, and `1.0` is `1`.
    """

    def __init__(self, keys: LabelKeys) -> None:
        self._names, self._ignored = set(keys.names or []), set(keys.ignore or [])
        self._ignored_keys = set(map(_key, self._ignored))
        sharing = Counter(map(_key, self._names))
        self._name_by_key = {_key(name): name for name in self._names if sharing[_key(name)] == 1}

    def name_of(self, cell: str) -> str | None:
        return cell if cell in self._names else self._name_by_key.get(_key(cell))

    def ignores(self, cell: str) -> bool:
        if cell in self._ignored or cell in self._names or not self._ignored:
            return cell in self._ignored
        may_be_a_class = not self._names and _ELEMENT.fullmatch(cell)  # `Na` is not `NA`
        return not may_be_a_class and _key(cell) in self._ignored_keys


def yaml_list(items: Iterable[str]) -> str:
    """Write items as a list that YAML reads back as they are: `[NA, -1, "?"]`."""
    shown = [
        item
        if _PLAIN_YAML.fullmatch(item)
        else json.dumps(item, ensure_ascii=not item.isprintable())
        for item in dict.fromkeys(items)
    ]
    return f"[{', '.join(shown[:MOST_SHOWN])}{', ...' * (len(shown) > MOST_SHOWN)}]"


def _key(cell: str) -> str | Decimal:
    return Decimal(cell) if _PLAIN_NUMBER.fullmatch(cell) else folded(cell)
