"""Working out, from shapes alone, how an HDF5 file holds its sequences and labels."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import h5py

from seqmill.base.errors import SeqmillError, comma_list, count_of, did_you_mean
from seqmill.config.keys.sources import Hdf5Keys
from seqmill.sources.hdf5.matlab5 import MatlabArray, is_matlab5, open_matlab5

AXES = ["record", "position", "channel"]
MOST_COMPRESSION = 5000  # gzip reaches about 1,000
ALWAYS_PLAUSIBLE = 200_000_000  # bytes
BYTES_PER_RECORD = 100  # at least, for its name and bounds
_FILTER_NAMES = {
    307: "bzip2",
    32001: "Blosc",
    32004: "LZ4",
    32008: "Bitshuffle",
    32015: "Zstandard",
    32026: "Blosc2",
}
_CHUNK_KEY = re.compile(r"([XY])(\d+)")


@dataclass(frozen=True)
class Chunk:
    """The layout of one array of sequences, at the key `x`, and of its labels, at the key `y`."""

    x: str
    y: str | None
    rows: int
    length: int  # of a sequence; where lengths vary, of the longest among a few
    axes: list[int] | None  # X's record, position and channel axes; None for strings
    y_axis: int  # Y's record axis
    classes: int | None  # None unless Y labels each base
    label_shape: list[int] | None  # None unless Y labels each record


@contextmanager
def open_hdf5(path: str) -> Iterator[Any]:
    """Open an HDF5 or MATLAB 5 file to read, and turn its errors into messages for the user.

    It takes no lock, so that read-only folders and other readers are fine.
    """
    if is_matlab5(path):
        yield open_matlab5(path)
        return
    try:
        with h5py.File(path, "r", locking=False) as file:
            yield file
    except (OSError, KeyError, RuntimeError) as error:
        if "signature not found" in str(error):
            cause = "this is not an HDF5 file. If it is compressed, unpack it first."
        elif "truncated file" in str(error):
            cause = "the file is truncated. Copy or write it again."
        else:
            cause = f"cannot read the file, which may be damaged: {error}"
        raise SeqmillError(f"{path}: {cause}") from error


def find_chunks(path: str, options: Hdf5Keys) -> list[Chunk]:
    """Return the layout of the array that the option `x` names, or else of X0, X1, ..."""
    with open_hdf5(path) as file:
        try:
            if options.x is not None:
                return [_named_chunk(file, options.x, options)]
            chunks = [_numbered_chunk(file, x, y, options) for x, y in _numbered_keys(file)]
            return [chunk for chunk in chunks if chunk is not None]
        except SeqmillError as error:
            raise SeqmillError(f"{path}: {error}") from None


def _numbered_keys(file: Any) -> list[tuple[str, str | None]]:
    """Return the keys X0, X1, ... in numeric order, each paired with its Y or with None."""
    numbers: dict[str, set[str]] = {"X": set(), "Y": set()}
    for key in file:
        if match := _CHUNK_KEY.fullmatch(str(key)):
            numbers[match[1]].add(match[2])
    xs, ys = numbers["X"], numbers["Y"]
    if not xs:
        raise SeqmillError(
            f"no key is named like X0, X1, ... The file has: {comma_list(file) or 'nothing'}. "
            "Name the array of sequences with `x`, and that of labels with `y`."
        )
    if ys and xs - ys:
        number = min(xs - ys, key=int)
        raise SeqmillError(f"X{number} has no Y{number}, although other chunks have labels.")
    if ys - xs:
        number = min(ys - xs, key=int)
        raise SeqmillError(f"Y{number} has no X{number}.")
    ordered = sorted(xs, key=lambda number: (int(number), number))
    return [(f"X{number}", f"Y{number}" if ys else None) for number in ordered]


def _numbered_chunk(file: Any, x_key: str, y_key: str | None, options: Hdf5Keys) -> Chunk | None:
    """Work out the layout of a pair such as X0 and Y0, with labels per base. None if empty."""
    x = _require_array(file, x_key)
    y = None if y_key is None else _require_array(file, y_key)
    if x.shape[:1] == (0,) and (y is None or not y.size):
        return None
    if x.ndim == 2 and x.shape[1] == 4 and not _holds_strings(x):
        raise SeqmillError(
            f"{x_key} has the shape {x.shape}: one window a key, as in Pangolin's layout, "
            "which is not supported. Stack the windows as (windows, positions, 4)."
        )
    # Numbered chunks have their records first, whatever else the shape allows.
    rows, length, axes = _sequence_shape(x_key, x, options, records_first=True)
    unlabelled = Chunk(x_key, None, rows, length, axes, 0, None, None)
    return unlabelled if y_key is None else _with_base_labels(unlabelled, y_key, y)


def _with_base_labels(chunk: Chunk, y_key: str, y: Any) -> Chunk:
    if not (y.ndim == 3 or (y.ndim == 4 and y.shape[0] == 1)) or y.dtype.kind not in "biuf":
        raise SeqmillError(
            f"{y_key} has the shape {y.shape} and type {y.dtype}, but labels must be one-hot, "
            "as (windows, positions, classes) or (1, windows, positions, classes)."
        )
    if y.shape[-3] != chunk.rows:
        raise SeqmillError(f"{chunk.x} has {chunk.rows:,} rows, but {y_key} has {y.shape[-3]:,}.")
    if y.shape[-1] < 2:
        raise SeqmillError(f"{y_key} has the shape {y.shape}: one-hot labels need two classes.")
    return replace(chunk, y=y_key, y_axis=y.ndim - 3, classes=y.shape[-1])


def _named_chunk(file: Any, x_key: str, options: Hdf5Keys) -> Chunk:
    """Work out the layout of the arrays that the options `x` and `y` name."""
    y_key = options.y
    x = _require_array(file, x_key)
    y = None if y_key is None else _require_array(file, y_key)
    rows, length, axes = _sequence_shape(x_key, x, options, y_shape=None if y is None else y.shape)
    unlabelled = Chunk(x_key, None, rows, length, axes, 0, None, None)
    if y is None:
        return unlabelled
    if y_key and options.label_type == "per_letter":
        return _with_base_labels(unlabelled, y_key, y)
    if y.dtype.kind not in "biuf" or not y.ndim:
        raise SeqmillError(f"{y_key} must be an array of numbers, but it holds {y.dtype}.")
    records_last = axes is not None and axes[0] == x.ndim - 1
    y_axis = y.ndim - 1 if records_last else 0
    if y.shape[y_axis] != rows:
        raise SeqmillError(
            f"{x_key} has {rows:,} rows, but {y_key}, of shape {y.shape}, has {y.shape[y_axis]:,}."
        )
    label_shape = [size for axis, size in enumerate(y.shape) if axis != y_axis]
    if length > 1 and length in label_shape and not options.label_type:
        raise SeqmillError(
            f"{y_key}, of shape {y.shape}, has an axis as long as the sequences. For labels that "
            "follow their bases into tokens, which must be one-hot as (records, positions, "
            "classes), set `label_type: per_letter`. To give each record its array whole, set "
            "`label_type: multi`."
        )
    return replace(unlabelled, y=y_key, y_axis=y_axis, label_shape=label_shape)


def _sequence_shape(
    key: str,
    x: Any,
    options: Hdf5Keys,
    *,
    records_first: bool = False,
    y_shape: tuple[int, ...] | None = None,
) -> tuple[int, int, list[int] | None]:
    """Return the number of sequences in `x`, their length and, if it is one-hot, its axes."""
    if _holds_strings(x):
        if x.ndim != 1:
            raise SeqmillError(f"{key} has the shape {x.shape}, but must have one string per row.")
        if x.dtype.kind == "S":
            return len(x), x.dtype.itemsize, None
        sampled = range(0, len(x), max(len(x) // 8, 1))
        return len(x), max((len(x[row]) for row in sampled), default=0), None
    axes = _infer_axes(key, x, options, records_first, y_shape)
    return x.shape[axes[0]], x.shape[axes[1]], axes


def _infer_axes(
    key: str, x: Any, options: Hdf5Keys, records_first: bool, y_shape: tuple[int, ...] | None
) -> list[int]:
    """Return a one-hot array's record, position and channel axes, or raise if they are unclear."""
    channels = len(options.channels)
    real = list(range(x.ndim))
    if x.ndim == 4 and 1 in x.shape[1:3]:  # Basset has an extra axis of length 1
        real.remove(x.shape.index(1, 1))
    if len(real) != 3 or x.dtype.kind not in "biuf" or channels not in x.shape:
        raise SeqmillError(
            f"{key} has the shape {x.shape} and type {x.dtype}. It must hold strings, or be "
            f"one-hot with an axis for the {channels} `channels` {options.channels}."
        )
    if options.axes is not None:
        axes = [dict[str, int](zip(options.axes, real, strict=True))[name] for name in AXES]
        if x.shape[axes[2]] != channels:
            raise SeqmillError(
                f"{key} has the shape {x.shape}, so the channel axis that `axes` names has "
                f"length {x.shape[axes[2]]}, not {channels}."
            )
        return axes

    first, middle, last = real
    if records_first and x.shape[last] == channels:
        return [first, middle, last]
    # The orders that writers use. Only MATLAB's, which is all reversed, has the records last.
    orders = [[first, middle, last], [first, last, middle]]
    if x.ndim == 3 and not records_first:
        orders += [[last, first, middle], [last, middle, first]]
    orders = [order for order in orders if x.shape[order[2]] == channels]
    if y_shape:
        agreeing = [
            order for order in orders if x.shape[order[0]] == y_shape[-1 if order[0] else 0]
        ]
        orders = agreeing or orders[:1]
    if len(orders) != 1:
        choices = " or ".join(
            f"`axes: [{', '.join(AXES[order.index(axis)] for axis in real)}]`" for order in orders
        )
        raise SeqmillError(
            f"{key} has the shape {x.shape}, which leaves the order of its axes open. "
            f"Give it in the config: {choices or '`axes: [record, position, channel]`, reordered'}."
        )
    return orders[0]


def _holds_strings(array: Any) -> bool:
    return h5py.check_string_dtype(array.dtype) is not None


def _require_array(file: Any, key: str) -> Any:
    array = file.get(key)
    if array is None:
        raise SeqmillError(f"there is no key '{key}'. {did_you_mean(key, file)}")
    if isinstance(array, MatlabArray):
        return array
    if not isinstance(array, h5py.Dataset) or array.shape is None:
        raise SeqmillError(f"'{key}' is not an array.")
    _require_filters(key, array)
    return array


def _require_filters(key: str, array: Any) -> None:
    """Raise if the array cannot be read because HDF5 lacks its compression filter."""
    settings = array.id.get_create_plist()
    filters = (settings.get_filter(number) for number in range(settings.get_nfilters()))
    for code, *_, name in filters:
        if array.size and not h5py.h5z.filter_avail(code):
            try:
                array[(0,) * array.ndim]
            except OSError:
                known = _FILTER_NAMES.get(code) or name.decode(errors="replace") or "unnamed"
                raise SeqmillError(
                    f"'{key}' is compressed with the HDF5 filter {known} ({code}), which h5py "
                    "lacks. Write the file again with gzip, or `pip install hdf5plugin` and set "
                    "HDF5_PLUGIN_PATH to its `plugins` folder."
                ) from None


def require_plausible_size(path: str, chunks: list[Chunk]) -> None:
    """Refuse arrays that are far larger than their file can hold: they were never written."""
    with open_hdf5(path) as file:
        declared, stored = 0, {path: Path(path).stat().st_size}
        for chunk in chunks:
            for array in (file[key] for key in (chunk.x, chunk.y) if key):
                if isinstance(array, h5py.Dataset):  # its data may be in other files
                    others = [array.file.filename, *_other_files(array)]
                    stored |= {o: Path(o).stat().st_size for o in others if Path(o).is_file()}
                size = array.size * (1 if isinstance(array, MatlabArray) else array.dtype.itemsize)
                declared += max(size, BYTES_PER_RECORD * chunk.rows)
    if declared > max(ALWAYS_PLAUSIBLE, MOST_COMPRESSION * sum(stored.values())):
        raise SeqmillError(
            f"{path}: its arrays declare {count_of(sum(chunk.rows for chunk in chunks), 'record')} "
            f"and {declared:,} bytes, but the file has only {stored[path]:,}, so most of that was "
            f"never written. The limit is {MOST_COMPRESSION:,} times the file's size."
        )


def _other_files(array: Any) -> list[str]:
    names = [name for name, *_ in array.external or []]
    names += [source.file_name for source in array.virtual_sources()] if array.is_virtual else []
    return [*names, *(str(Path(array.file.filename).parent / name) for name in names)]
