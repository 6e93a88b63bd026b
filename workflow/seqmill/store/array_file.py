"""Named arrays in an HDF5 file: the container of every shard.

Arrays are contiguous and uncompressed, so any slice is one read at a known offset. Reading
holds no HDF5 handle, which makes it safe across forks and for any number of shards.
"""

import json
import math
import os
import resource
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import lru_cache
from io import FileIO
from pathlib import Path
from typing import Any, NamedTuple, Self

import h5py
import numpy as np

from seqmill.base.arrays import Array, Ragged, downcast
from seqmill.base.errors import SeqmillError
from seqmill.base.files import atomic_path, require_version

Header = dict[str, Any]

LARGE_SLICE = SMALL_ARRAY = 1 << 20  # bytes
FEW_FILES = 8  # whose small arrays stay in memory, where a read for each value would be slower


class Stamp(NamedTuple):
    """A file's size and modification time, which tell it from a later file at the same path.

    The inode is left out, since some network file systems change it for an unchanged file.
    """

    size: int
    written_ns: int

    @classmethod
    def of(cls, file: Path | int) -> "Stamp":
        """Stamp the file at a path, or the one behind a descriptor."""
        status = os.fstat(file) if isinstance(file, int) else file.stat()
        return cls(status.st_size, status.st_mtime_ns)


def _replaced(path: Path) -> SeqmillError:
    return SeqmillError(
        f"{path}: the output was rebuilt, moved or deleted since it was opened, so the rows that "
        "it had then cannot be read. Open it again."
    )


def write_arrays(path: Path, header: Header, arrays: Mapping[str, Array]) -> None:
    """Write a JSON header and named arrays to an HDF5 file, which appears only once complete."""
    # Python does the writing, since HDF5 cannot close a file cleanly on a full disk.
    with (
        atomic_path(path) as scratch,
        scratch.open("w+b") as stream,
        h5py.File(stream, "w") as file,
    ):
        file.attrs["format"] = header["format"]
        file.attrs["format_version"] = header["format_version"]
        file["header"] = np.bytes_(json.dumps(header))
        for name, array in arrays.items():
            file.create_dataset(name, data=array, track_times=False)


def ragged_arrays(name: str, ragged: Ragged | None) -> dict[str, Array]:
    """Return the two arrays that store a `Ragged`, `name` and `name_bounds`, or none for None."""
    if ragged is None:
        return {}
    return {name: ragged.values, f"{name}_bounds": downcast(ragged.bounds)}


class Arrays:
    """Named arrays with a header, held in memory. `ArrayFile` reads the same from a file."""

    def __init__(self, header: Header, arrays: Mapping[str, Any]) -> None:
        self.header = header
        self.arrays = arrays

    def __contains__(self, name: str) -> bool:
        return name in self.arrays

    def read(self, name: str, start: int = 0, stop: int | None = None) -> Array:
        """Return the array `name`, or its slice `[start:stop]` along the first axis."""
        array: Array = self.arrays[name][start:stop]
        return array

    def optional(self, name: str) -> Array | None:
        """Return the array `name`, or None if there is none."""
        return self.read(name) if name in self else None

    def ragged(self, name: str) -> Ragged:
        """Return the `Ragged` that `ragged_arrays` stored under `name`."""
        return Ragged(self.read(name), self.read(f"{name}_bounds").astype(np.int64))

    def item(self, name: str, index: int) -> Array:
        """Return item `index` of the ragged array `name`, without reading the others."""
        start, stop = self.read(f"{name}_bounds", index, index + 2).tolist()
        return self.read(name, start, stop)


class ArrayFile(Arrays):
    """A file that `write_arrays` wrote, whose arrays are read on demand.

    Opening it fails unless its format is `format_name`, in a version up to `newest`. With a
    `stamp`, opening and every read also fail once the path holds another file, or none.
    """

    def __init__(
        self, path: Path, format_name: str, newest: int, stamp: Stamp | None = None
    ) -> None:
        self.path, self._stamp = path, stamp
        try:
            # HDF5 takes no lock on a Python file, and does not match it with one that it has open.
            with self._stream() as stream, h5py.File(stream, "r") as file:
                header = json.loads(file["header"][()])
                layout = {
                    name: (data.id.get_offset(), data.dtype, data.shape)
                    for name, data in file.items()
                    if name != "header"
                }
        except (OSError, KeyError) as error:
            raise SeqmillError(f"{path}: cannot read this shard ({error})") from error
        if header["format"] != format_name:
            raise SeqmillError(f"{path}: holds {header['format']}, not {format_name}")
        require_version(path, header, newest)
        super().__init__(header, layout)

    @contextmanager
    def opened(self) -> Iterator[Arrays]:
        """Keep the file open for a block, so that its reads are quicker and see the same file."""
        with self._stream() as stream:
            yield _OpenArrayFile(self, stream)

    def size_of(self, name: str) -> int:
        """Give an array's size in bytes."""
        _, dtype, shape = self.arrays[name]
        return int(dtype.itemsize * math.prod(shape))

    def in_memory(self) -> Arrays:
        """Load every array, which is faster when the whole file will be read in small slices."""
        with self.opened() as file:
            return Arrays(self.header, {name: file.read(name) for name in self.arrays})

    def read(self, name: str, start: int = 0, stop: int | None = None) -> Array:
        with self._stream() as stream:
            return _OpenArrayFile(self, stream).read(name, start, stop)

    def _stream(self) -> FileIO:
        try:
            stream = FileIO(self.path)
        except FileNotFoundError:
            if self._stamp is None:
                raise
            raise _replaced(self.path) from None
        if self._stamp is not None and Stamp.of(stream.fileno()) != self._stamp:
            stream.close()
            raise _replaced(self.path)
        return stream


class _OpenArrayFile(Arrays):
    def __init__(self, file: ArrayFile, stream: FileIO) -> None:
        super().__init__(file.header, file.arrays)
        self._path, self._stream = file.path, stream

    def read(self, name: str, start: int = 0, stop: int | None = None) -> Array:
        offset, dtype, (length, *inner) = self.arrays[name]
        array = np.empty(((length if stop is None else stop) - start, *inner), dtype)
        if not array.size:
            return array
        if offset is None:  # another tool has repacked the file
            with h5py.File(self._stream, "r") as file:
                file[name].read_direct(array, np.s_[start:stop])
            return array
        self._stream.seek(offset + start * array.strides[0])
        done = self._stream.readinto(array.data)
        while done < array.nbytes:  # one call reads at most 2 GB
            if not (more := self._stream.readinto(array.reshape(-1).view(np.uint8).data[done:])):
                raise SeqmillError(f"{self._path}: the shard is cut short")
            done += more
        return array


def most_open_files() -> int:
    """Give how many files `OpenFiles` may hold, leaving most of the limit to the program."""
    allowed = resource.getrlimit(resource.RLIMIT_NOFILE)[0]
    return 1024 if allowed < 0 else min(max(allowed // 4, 1), 1024)


@lru_cache(maxsize=48)
def _whole(file: ArrayFile, name: str) -> Array:
    return file.read(name)


class OpenFiles(ExitStack):
    """Holds files with the same arrays open for a block, to read many small slices of them."""

    def __init__(self, files: list[ArrayFile]) -> None:
        super().__init__()
        self._files, self.first = files, files[0]
        with ExitStack() as opened:
            self._streams = [opened.enter_context(file._stream()) for file in files]
            self.push(opened.pop_all())
        self._descriptors = np.array([stream.fileno() for stream in self._streams])

    def __enter__(self) -> Self:
        return self

    def values(self, name: str, owners: Array, indexes: Array) -> Array:
        """Give single values of an array, each from the file that `owners` numbers."""
        if len(self._files) > FEW_FILES or any(
            file.size_of(name) > SMALL_ARRAY for file in self._files
        ):
            return self.slices(name, owners, indexes, indexes + 1)
        wholes = [_whole(file, name) for file in self._files]
        found = np.empty((len(owners), *wholes[0].shape[1:]), np.result_type(*wholes))
        for owner, whole in enumerate(wholes):
            found[owners == owner] = whole.take(indexes[owners == owner], axis=0)
        return found

    def slices(self, name: str, owners: Array, starts: Array, stops: Array) -> Array:
        """Join the slices `[start:stop]` of an array, each from the file that `owners` numbers."""
        _, dtypes, shapes = zip(*(file.arrays[name] for file in self._files), strict=True)
        inner, counts, kinds = shapes[0][1:], stops - starts, list(set(dtypes))
        if len(kinds) > 1:  # each file has the smallest type that fits
            joined = np.empty((counts.sum(), *inner), np.result_type(*kinds))
            kind_of_slice = np.array(list(map(kinds.index, dtypes)))[owners]
            for number, kind in enumerate(kinds):
                own = kind_of_slice == number
                joined[own.repeat(counts)] = self._join(
                    name, kind, owners[own], starts[own], counts[own]
                )
            return joined
        return self._join(name, kinds[0], owners, starts, counts)

    def _join(self, name: str, dtype: Any, owners: Array, starts: Array, counts: Array) -> Array:
        offsets = np.array([file.arrays[name][0] or 0 for file in self._files])[owners]
        inner = self.first.arrays[name][2][1:]
        size = dtype.itemsize * math.prod(inner)
        if offsets.all() and counts.sum() * size < LARGE_SLICE * len(counts):
            reads = (self._descriptors[owners], counts * size, offsets + starts * size)
            data = bytearray().join(map(os.pread, *(column.tolist() for column in reads)))
            if len(data) == counts.sum() * size:
                return np.frombuffer(data, dtype).reshape(-1, *inner)
        parts = [
            _OpenArrayFile(self._files[owner], self._streams[owner]).read(
                name, start, start + count
            )
            for owner, start, count in np.column_stack((owners, starts, counts)).tolist()
        ]
        return np.concatenate([np.empty((0, *inner), dtype), *parts])
