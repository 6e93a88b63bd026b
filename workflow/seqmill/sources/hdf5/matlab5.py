"""Reading MATLAB 5 files, such as DeepSEA's `valid.mat` and `test.mat`, as if they were HDF5."""

import math
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from seqmill.base.errors import SeqmillError

MOST_VALUES = 1 << 31  # in one array; the format's own limit is that many bytes
_TYPES = {"logical": "uint8", "double": "float64", "single": "float32"}


def is_matlab5(path: str) -> bool:
    with Path(path).open("rb") as file:
        return file.read(128)[124:] in (b"\x00\x01IM", b"\x01\x00MI")  # the version, and byte order


def open_matlab5(path: str) -> dict[str, "MatlabArray"]:
    """Return the file's arrays by name. Only their shapes and types are read yet."""
    from scipy.io import whosmat  # late, as it takes a while and HDF5 does without

    with _explaining(path):
        return {name: MatlabArray(path, name, shape, kind) for name, shape, kind in whosmat(path)}


class MatlabArray:
    """An array that is read whole on first use, since the format allows nothing else."""

    chunks = None

    def __init__(self, path: str, name: str, shape: tuple[int, ...], kind: str) -> None:
        self._path, self._name = path, name
        self.shape, self.ndim, self.size = shape, len(shape), math.prod(shape)
        self.dtype = np.dtype(_TYPES.get(kind, kind if "int" in kind else "V1"))

    def __getitem__(self, index: Any) -> Any:
        if self.size > MOST_VALUES:
            raise SeqmillError(
                f"{self._path}: a MATLAB 5 array is read whole, so the limit is {MOST_VALUES:,} "
                "values. Save the file with `-v7.3`."
            )
        return _load(self._path, Path(self._path).stat().st_mtime_ns, self._name)[index]


@lru_cache(maxsize=2)  # the sequences and the labels, for all of a job's parts
def _load(path: str, modified: int, name: str) -> Any:
    from scipy.io import loadmat

    with _explaining(path):
        return loadmat(path, variable_names=[name])[name]


@contextmanager
def _explaining(path: str) -> Iterator[None]:
    from scipy.io.matlab import MatReadError

    try:
        yield
    except (MatReadError, LookupError, OSError, TypeError, ValueError, zlib.error) as error:
        raise SeqmillError(
            f"{path}: this MATLAB file is truncated or damaged ({error}). Download it again."
        ) from error
