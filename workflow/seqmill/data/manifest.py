"""`manifest.json`: what went into a run and what came out, and checking results against it."""

import hashlib
from collections.abc import Iterable
from pathlib import Path

from seqmill.base.errors import SeqmillError
from seqmill.base.files import read_json, require_version
from seqmill.base.progress import Progress

NAME = "manifest.json"
VERSION = 1


def result_files(outdir: Path, covered: Iterable[str]) -> dict[str, Path]:
    """The files at or under these paths, by their path from `outdir`. Hidden ones do not count."""
    found = (path for entry in covered for path in (outdir / entry, *(outdir / entry).rglob("*")))
    files = (path for path in found if path.is_file() and not path.name.startswith("."))
    return dict(sorted((path.relative_to(outdir).as_posix(), path) for path in files))


def checksums(files: dict[str, Path]) -> dict[str, str]:
    progress = Progress("bytes hashed", sum(path.stat().st_size for path in files.values()))
    sums = {}
    for name, path in files.items():
        with path.open("rb") as stream:
            sums[name] = hashlib.file_digest(stream, "sha256").hexdigest()
            progress.advance(stream.tell())
    return sums


def differences(outdir: Path) -> tuple[int, list[str]]:
    """The number of results that the manifest lists, and a line for each file that differs."""
    expected, covered = _read(outdir)
    found = checksums(result_files(outdir, covered))
    faults = {name: "missing" for name in expected if name not in found}
    for name, checksum in found.items():
        if checksum != expected.get(name):
            faults[name] = "changed" if name in expected else "not in the manifest"
    return len(expected), [f"{name}: {fault}" for name, fault in sorted(faults.items())]


def edited_since(outdir: Path, time: float) -> list[str]:
    """The results that differ from the manifest. Only those written after that time count."""
    expected, _ = _read(outdir)
    files = {name: outdir / name for name in expected}
    newer = {n: path for n, path in files.items() if path.exists() and path.stat().st_mtime > time}
    return [name for name, checksum in checksums(newer).items() if checksum != expected[name]]


def _read(outdir: Path) -> tuple[dict[str, str], list[str]]:
    """The results' checksums, and the paths that the manifest covers."""
    path = outdir / NAME
    try:
        manifest = read_json(path)
        require_version(path, manifest, VERSION)
        return manifest["results"], manifest["covers"]
    except FileNotFoundError:
        raise SeqmillError(f"{outdir} has no {NAME}. A finished run writes it.") from None
    except SeqmillError:
        raise
    except (KeyError, TypeError, ValueError) as error:
        raise SeqmillError(f"{path} is damaged ({error!r}).") from error
