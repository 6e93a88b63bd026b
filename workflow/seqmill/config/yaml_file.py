"""Reading a config file as it was typed, before YAML guesses at types or drops repeated keys."""

from collections.abc import Iterable, Mapping
from itertools import chain, islice
from pathlib import Path
from typing import Any

import yaml

from seqmill.base.errors import SeqmillError
from seqmill.base.user_files.decoding import decode

MOST_LEVELS = 20
MOST_VALUES = 5_000_000  # YAML's aliases can blow a small file up
TOO_DEEP = (
    f"the config is nested more than {MOST_LEVELS} levels deep, and no key takes that. Look for "
    "stray brackets or indents, or for an alias that holds itself."
)
_GUESSED_TYPES = (":bool", ":float", ":int", ":timestamp")


def read_nodes(path: Path) -> yaml.MappingNode:
    """Parse a config file into YAML's nodes, which keep each value's text and line."""
    try:
        root = yaml.compose(decode(path.read_bytes(), path), yaml.SafeLoader)
    except OSError as error:
        raise SeqmillError(f"cannot read the config {path}: {error.strerror}.") from error
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise SeqmillError(
            f"{path}{line}: this is not YAML: {error.problem}. Indent with spaces, and put a "
            "value with any of * { } [ ] , : # in quotes."
        ) from error
    except RecursionError:
        raise SeqmillError(f"{path}: {TOO_DEEP}") from None
    except yaml.YAMLError as error:
        raise SeqmillError(f"{path}: this is not YAML: {error}") from error
    if not isinstance(root, yaml.MappingNode):
        raise SeqmillError(f"{path}: a config maps keys, such as `datasets`, to values.")
    require_shallow(root, f"{path}: ")
    return root


def require_shallow(config: Any, where: str = "") -> None:
    """Refuse a config, or its YAML nodes, that is too deep or too large to walk through."""
    level = [config]
    for _ in range(MOST_LEVELS):
        level = list(islice(chain.from_iterable(map(_children, level)), MOST_VALUES + 1))
        if len(level) > MOST_VALUES:
            raise SeqmillError(f"{where}the config holds more than {MOST_VALUES:,} values.")
    if level:
        raise SeqmillError(where + TOO_DEEP)


def _children(value: Any) -> Iterable[Any]:
    if isinstance(value, yaml.MappingNode):
        return chain.from_iterable(value.value)
    if isinstance(value, yaml.SequenceNode):
        return list(value.value)
    if isinstance(value, Mapping):
        return value.values()
    return value if isinstance(value, list | tuple) else ()


def as_typed(value: Any, node: yaml.Node, path: Path, problems: list[str]) -> Any:
    """Undo YAML's guesses at types in a parsed value, and add repeated keys to `problems`.

    YAML reads the names `007`, `1.10` and `no` as 7, 1.1 and false. They become text again here.
    """
    if isinstance(node, yaml.SequenceNode) and isinstance(value, list):
        if len(value) == len(node.value):
            return [as_typed(*pair, path, problems) for pair in zip(value, node.value, strict=True)]
    elif isinstance(node, yaml.MappingNode) and isinstance(value, Mapping):
        written: dict[Any, tuple[str, yaml.Node]] = {}
        for key, item in node.value:
            if key.tag.endswith(":merge"):  # `<<: *other`
                for other in item.value if isinstance(item, yaml.SequenceNode) else [item]:
                    value = as_typed(value, other, path, [])
                continue
            if _parsed(key) in written:
                problems.append(
                    f"{path}, line {key.start_mark.line + 1}: YAML takes '{key.value}' for a key "
                    "that came before, and would silently keep only the second."
                )
            written[_parsed(key)] = (key.value, item)
        typed = {}
        for key, item in value.items():
            name, inner = written.get(key, (key, None))
            typed[name] = item if inner is None else as_typed(item, inner, path, problems)
        return typed
    elif node.tag.endswith(_GUESSED_TYPES) and _parsed(node) == value:  # else it was overridden
        return node.value
    return value


def _parsed(node: yaml.Node) -> Any:
    return yaml.SafeLoader("").construct_object(node)
