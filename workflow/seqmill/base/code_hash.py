"""Hashes of the package's own code, so that editing it invalidates what it made."""

import hashlib
import re
from functools import cache
from pathlib import Path

PACKAGE = Path(__file__).parents[1]

# Only imports at the top level count: the tables that load sources, tokenizer types and
# exports by name must not tie every step to all of them.
_IMPORT = re.compile(r"^from (seqmill[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)


@cache
def code_hash(*modules: str) -> str:
    """A hash of these modules and of every seqmill module that they import."""
    reached: set[str] = set()
    waiting = list(modules)
    while waiting:
        module = waiting.pop()
        if module not in reached:
            reached.add(module)
            waiting += _imports(module)
    digest = hashlib.sha256()
    for module in sorted(reached):
        digest.update(_source(module).encode())
    return digest.hexdigest()[:16]


@cache
def _source(module: str) -> str:
    """The module's text, or nothing where the name is not a module's."""
    stem = PACKAGE.joinpath(*module.split(".")[1:])
    for path in (stem / "__init__.py", stem.with_suffix(".py")):
        # Listing the folder tells `Rows` from `rows.py` where the file system ignores case.
        if path.is_file() and stem.name in {entry.stem for entry in stem.parent.iterdir()}:
            return path.read_text(encoding="utf-8")
    return ""


def _imports(module: str) -> list[str]:
    found = []
    for parent, names in _IMPORT.findall(_source(module)):
        found += [f"{parent}.{name}" for name in re.findall(r"\w+", names)]
        if parent != "seqmill":
            found.append(parent)
    return found
