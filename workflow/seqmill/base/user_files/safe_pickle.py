"""Reading a pickle without running any of its code.

The few names that it may use are given stand-ins that only build data. NumPy's own are not among
them, since those trust the pickle with memory addresses.
"""

import math
import pickle
import re
from collections.abc import Callable
from typing import IO, Any

import numpy as np

from seqmill.base.errors import SeqmillError

LARGEST = 1 << 30  # bytes, unpacked; a pickle is read whole, and takes several times that
MOST_VALUES = 10_000_000  # in one call of `to_builtins`; shared references can blow a small file up


def load(stream: IO[bytes], path: str) -> Any:
    """Unpickle the stream, with stand-ins for NumPy's arrays. `path` is for error messages.

    Pass what you use of the result through `to_builtins`.
    """
    try:
        return _Unpickler(stream, encoding="latin1").load()
    except SeqmillError as error:
        raise SeqmillError(f"{path}: {error}") from None
    except (EOFError, pickle.UnpicklingError) as error:
        raise SeqmillError(f"{path}: this is no pickle, or it is truncated ({error}).") from error
    except (
        AttributeError,
        LookupError,
        MemoryError,
        OverflowError,
        TypeError,
        ValueError,
    ) as error:
        raise SeqmillError(f"{path}: the pickle is damaged ({error!r}).") from error


def to_builtins(value: Any) -> Any:
    """Convert a value from `load` to plain Python data, or raise if it is too large or no data.

    Arrays and sets become lists, and NumPy's scalars become Python's.
    """
    budget = MOST_VALUES

    def convert(value: Any) -> Any:
        nonlocal budget
        budget -= 1 + (len(value) // 100 if isinstance(value, str | bytes) else 0)
        if budget < 0:
            raise SeqmillError(f"it holds more than {MOST_VALUES:,} values.")
        if value is None or isinstance(value, str | bytes | int | float | complex):
            return value
        if isinstance(value, _Array):
            return convert(value.content.tolist())
        if isinstance(value, dict):
            return {convert(key): convert(item) for key, item in value.items()}
        if isinstance(value, set | frozenset):
            return sorted(map(convert, value), key=repr)
        if isinstance(value, list | tuple):
            return type(value)(map(convert, value))
        raise SeqmillError("it holds a class or a NumPy type, and not a value.")

    try:
        return convert(value)
    except (RecursionError, TypeError):
        raise SeqmillError("it holds itself, or is nested too deeply.") from None


class _Dtype:
    """Stands in for `numpy.dtype`, keeping only a checked type code and a byte order."""

    def __init__(self, code: str, *flags: Any) -> None:
        if not re.fullmatch(r"[biufcSUO]\d{1,8}", code):
            raise SeqmillError(f"NumPy arrays of the type {code!r} are not read.")
        self.code, self.order = code, "="

    def __setstate__(self, state: Any) -> None:
        self.order = state[1] if state[1] in ("<", ">") else "="

    def numpy(self) -> Any:
        return np.dtype(object if self.code[0] == "O" else self.order + self.code)


class _Array:
    """Stands in for `numpy.ndarray`, and builds the real array as its `content`."""

    def __init__(self, *ignored: Any) -> None:
        self.content = np.empty(0)

    def __setstate__(self, state: Any) -> None:
        shape, dtype, fortran, data = state[-4:]
        if isinstance(data, list):
            flat = np.fromiter(data, object, len(data))
        else:  # NumPy refuses to make objects from bytes
            flat = np.frombuffer(_bytes(data), _Dtype.numpy(dtype))
        if math.prod(filter(None, shape)) > max(len(flat), MOST_VALUES):
            raise SeqmillError(f"an array's shape {shape} does not fit its data.")
        self.content = flat.reshape(shape, order="F" if fortran and flat.dtype != object else "C")


def _array_from_buffer(data: bytes, dtype: _Dtype, shape: Any, order: str, *axes: Any) -> _Array:
    array = _Array()
    array.__setstate__((shape, dtype, order == "F", data))
    if order == "K":
        array.content = array.content.transpose(*axes)
    return array


def _scalar(dtype: _Dtype, data: bytes = b"") -> Any:
    return np.frombuffer(_bytes(data), _Dtype.numpy(dtype)).item() if data else ""


def _bytes(data: Any = b"", *encoding: Any) -> bytes:
    """Stand in for `bytes`, which old pickle protocols store as Latin-1 text."""
    return data.encode("latin1") if isinstance(data, str) else bytes(memoryview(data))


_CONTAINERS = {kind.__name__: kind for kind in (complex, dict, frozenset, list, set, tuple)}
_BUILTINS: dict[str, Callable[..., Any]] = _CONTAINERS | {"bytes": _bytes, "bytearray": _bytes}
_ALLOWED: dict[tuple[str, str], Callable[..., Any]] = {
    **{("builtins", name): maker for name, maker in _BUILTINS.items()},
    **{("builtins", kind.__name__): kind for kind in (bool, float, int)},
    ("_codecs", "encode"): _bytes,
    ("collections", "OrderedDict"): dict,
    ("collections", "Counter"): dict,
    ("collections", "defaultdict"): lambda factory=None: {},
    ("numpy", "dtype"): _Dtype,
    ("numpy", "ndarray"): _Array,
    ("numpy.core.multiarray", "_reconstruct"): _Array,
    ("numpy.core.multiarray", "scalar"): _scalar,
    ("numpy.core.numeric", "_frombuffer"): _array_from_buffer,
}


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        key = (module.replace("numpy._core", "numpy.core").replace("__builtin__", "builtins"), name)
        if key not in _ALLOWED:
            raise SeqmillError(
                f"the pickle holds a {module}.{name}. So that no code runs, only plain "
                "containers, scalars and NumPy arrays are read."
            )
        return _ALLOWED[key]
