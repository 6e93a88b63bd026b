"""Hashes of the package's own code, so that editing it outdates what it made."""

import ast
import hashlib
import re
from collections.abc import Collection
from functools import cache
from pathlib import Path

PACKAGE = Path(__file__).parents[1]

# Steps import these, but no result depends on them. The registry names other modules, which
# are hashed in their own right, and shapes the graph of jobs, which Snakemake tracks.
_WITHOUT_EFFECT = {"seqmill.base.memory_limit", "seqmill.base.progress", "seqmill.config.registry"}

# Only imports at the top level count: the tables that load sources, tokenizer types and
# exports by name must not tie every step to all of them.
_IMPORT = re.compile(r"^from (seqmill[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)


@cache
def code_hash(*modules: str) -> str:
    """Hash these modules and all that they import, without comments, docstrings and layout."""
    digests = sorted(map(_syntax_digest, _with_imports(modules, _WITHOUT_EFFECT)))
    return hashlib.sha256("".join(digests).encode()).hexdigest()[:16]


@cache
def source_hash(module: str) -> str:
    """Hash the text of a module and of all that it imports. This is quicker than `code_hash`."""
    sources = map(_source, sorted(_with_imports([module], ())))
    return hashlib.sha256("".join(sources).encode()).hexdigest()[:16]


def _with_imports(modules: Collection[str], skipped: Collection[str]) -> set[str]:
    reached: set[str] = set()
    waiting = list(modules)
    while waiting:
        module = waiting.pop()
        if module not in reached and module not in skipped and _source(module):
            reached.add(module)
            for parent, names in _IMPORT.findall(_source(module)):
                imported = re.findall(r"\w+", re.sub("#.*", "", names))
                waiting += [f"{parent}.{name}" for name in imported]
                waiting += [parent] if parent != "seqmill" else []
    return reached


@cache
def _syntax_digest(module: str) -> str:
    tree = ast.parse(_source(module))
    scopes: list[ast.Module | ast.ClassDef | ast.FunctionDef] = [tree]
    for scope in scopes:
        if ast.get_docstring(scope, clean=False) is not None:
            del scope.body[0]
        scopes += [node for node in scope.body if isinstance(node, ast.ClassDef | ast.FunctionDef)]
    return hashlib.sha256(ast.dump(tree, annotate_fields=False).encode()).hexdigest()


@cache
def _source(module: str) -> str:
    """Give the module's text, or "" where the name is not a module's."""
    stem = PACKAGE.joinpath(*module.split(".")[1:])
    for path in (stem / "__init__.py", stem.with_suffix(".py")):
        # Listing the folder tells `Rows` from `rows.py` where the file system ignores case.
        if path.is_file() and stem.name in {entry.stem for entry in stem.parent.iterdir()}:
            return path.read_text(encoding="utf-8")
    return ""
