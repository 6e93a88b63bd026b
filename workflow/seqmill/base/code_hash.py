"""A hash of a module's source, so that editing it outdates the kernels compiled from it."""

import hashlib
import re
from functools import cache

from seqmill.base.bundle import PACKAGE

# A kernel can call only what its module imports at the top level.
_IMPORT = re.compile(r"^from (seqmill[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)


@cache
def source_hash(module: str) -> str:
    """Hash the text of a module and of all that it imports."""
    sources = map(_source, sorted(_with_imports(module)))
    return hashlib.sha256("".join(sources).encode()).hexdigest()[:16]


def _with_imports(first: str) -> set[str]:
    reached: set[str] = set()
    waiting = [first]
    while waiting:
        module = waiting.pop()
        if module not in reached and _source(module):
            reached.add(module)
            for parent, names in _IMPORT.findall(_source(module)):
                imported = re.findall(r"\w+", re.sub("#.*", "", names))
                waiting += [f"{parent}.{name}" for name in imported]
                waiting += [parent] if parent != "seqmill" else []
    return reached


@cache
def _source(module: str) -> str:
    """Give the module's text, or "" where the name is not a module's."""
    stem = PACKAGE.joinpath(*module.split(".")[1:])
    for path in (stem / "__init__.py", stem.with_suffix(".py")):
        # Listing the folder tells `Rows` from `rows.py` where the file system ignores case.
        if path.is_file() and stem.name in {entry.stem for entry in stem.parent.iterdir()}:
            return path.read_text(encoding="utf-8")
    return ""
