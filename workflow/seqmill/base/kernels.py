"""Decorators for the loops that numba compiles, and their cache on disk."""

import contextlib
import hashlib
import pickle
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache
from numba.core.registry import cpu_target
from numba.core.serialize import dumps

from seqmill.base.code_hash import source_hash
from seqmill.base.files import atomic_path

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile on first call and keep the result on disk. The call releases the GIL."""
    compiled = numba.njit(nogil=True, error_model="numpy")(function)
    # numba raises this where no folder is writable; the kernel then compiles in each process.
    with contextlib.suppress(RuntimeError):
        cache = FunctionCache(function)
        cache._cache_file = _CacheFiles(Path(cache.cache_path), function)
        compiled._cache = cache
    return cast(Function, compiled)


def hot_loop(function: Function) -> Function:
    """Compile a helper that only kernels call, and that may not allocate.

    It counts no references to its arrays, which can otherwise take most of a loop's time.
    """
    return cast(Function, numba.njit(_nrt=False, error_model="numpy")(function))


def inline(function: Function) -> Function:
    """Mark a helper that only kernels call, to be inlined into them."""
    return cast(Function, numba.njit(inline="always", error_model="numpy")(function))


def load_compiler() -> None:
    """Do the set-up that numba otherwise does on a process's first call of a kernel."""
    cpu_target.target_context.refresh()


class _CacheFiles:
    """A kernel's cache: a file per signature and CPU, in place of numba's numbered files.

    Jobs that start together can give two signatures the same number there, and then load each
    other's code. numba also misses edits to a helper in another module.
    """

    def __init__(self, folder: Path, function: Callable[..., Any]) -> None:
        self._stem = folder / f"{function.__module__}.{function.__name__}"
        self._source = source_hash(function.__module__)  # now, so that forks share the work

    def load(self, key: Any) -> Any:
        try:
            with self._path(key).open("rb") as file:
                return pickle.load(file) if pickle.load(file) == self._source else None
        except (OSError, EOFError, pickle.UnpicklingError):
            return None

    def save(self, key: Any, code: Any) -> None:
        with contextlib.suppress(OSError), atomic_path(self._path(key), is_result=False) as path:
            path.write_bytes(pickle.dumps(self._source) + dumps(code))

    def _path(self, key: Any) -> Path:
        signature, machine, _ = key
        identity = repr((signature, machine, numba.__version__, sys.implementation.cache_tag))
        return Path(f"{self._stem}.{hashlib.sha256(identity.encode()).hexdigest()[:16]}.nbc")
