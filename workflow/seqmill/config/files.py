"""The mistakes in a config file that are gone by the time Snakemake has parsed it."""

from collections.abc import Iterator
from pathlib import Path

import yaml

from seqmill.errors import SeqmillError


def check_config_file(path: Path) -> None:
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
    if problems := list(_problems(root, set())):
        raise SeqmillError("\n".join(f"{path}, {problem}" for problem in problems))


def _problems(node: yaml.Node, seen: set[int]) -> Iterator[str]:
    if id(node) in seen:  # an alias
        return
    seen.add(id(node))
    children = node.value if isinstance(node, yaml.SequenceNode) else []
    if isinstance(node, yaml.MappingNode):
        keys: set[str] = set()
        for key, value in node.value:
            if str(key.value) in keys and key.value != "<<":
                yield (
                    f"line {key.start_mark.line + 1}: '{key.value}' is given twice, and the "
                    "second would silently replace the first."
                )
            keys.add(str(key.value))
            children += [key, value]
    elif node.tag.endswith(":int") and node.value[0] == "0" and node.value[1:].isdigit():
        yield (
            f"line {node.start_mark.line + 1}: YAML reads {node.value} as an octal number. Put a "
            "name in quotes, and write a number without leading zeros."
        )
    for child in children:
        yield from _problems(child, seen)
