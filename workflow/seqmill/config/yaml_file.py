"""What a config file says that is gone by the time Snakemake has parsed it."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml

from seqmill.base.errors import SeqmillError

_GUESSED_TYPES = (":bool", ":float", ":int", ":timestamp")


def read_nodes(path: Path) -> yaml.MappingNode:
    try:
        root = yaml.compose(path.read_bytes(), yaml.SafeLoader)
    except OSError as error:
        raise SeqmillError(f"cannot read the config {path}: {error.strerror}.") from error
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise SeqmillError(
            f"{path}{line}: this is not YAML: {error.problem}. Indent with spaces, and put a "
            "value with any of * { } [ ] , : # in quotes."
        ) from error
    except yaml.YAMLError as error:
        raise SeqmillError(f"{path}: this is not YAML: {error}") from error
    if not isinstance(root, yaml.MappingNode):
        raise SeqmillError(f"{path}: a config maps keys, such as `datasets`, to values.")
    return root


def as_typed(value: Any, node: yaml.Node, path: Path, problems: list[str]) -> Any:
    """The value, with the text that the file has wherever YAML has guessed at a type.

    To YAML the names `007`, `1.10` and `no` are 7, 1.1 and false. The schema knows better.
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
