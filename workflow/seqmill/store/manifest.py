"""`manifest.json`: the checksums of what went into a run and of what came out."""

from collections.abc import Iterable
from pathlib import Path

from seqmill.base.errors import SeqmillError
from seqmill.base.files import read_stored
from seqmill.base.progress import Progress
from seqmill.store.receipts import sha256_each

NAME = "manifest.json"
VERSION = 1


def result_files(outdir: Path, covered: Iterable[str]) -> dict[str, Path]:
    """Give the files at or under these paths, by their path from `outdir`, but no hidden ones."""
    found = (path for entry in covered for path in (outdir / entry, *(outdir / entry).rglob("*")))
    files = (path for path in found if path.is_file() and not path.name.startswith("."))
    return dict(sorted((path.relative_to(outdir).as_posix(), path) for path in files))


def checksums(files: dict[str, Path]) -> dict[str, str]:
    progress = Progress("bytes hashed", sum(path.stat().st_size for path in files.values()))
    sums = {}
    for (name, path), checksum in zip(files.items(), sha256_each(files.values()), strict=True):
        sums[name] = checksum
        progress.advance(path.stat().st_size)
    return sums


def read_manifest(outdir: Path) -> tuple[dict[str, str], list[str]]:
    """Give the results' checksums, and the paths that the manifest covers."""
    if not (outdir / NAME).exists():
        raise SeqmillError(f"{outdir} has no {NAME}. A finished run writes it.")
    manifest = read_stored(outdir / NAME, VERSION, "results", "covers")
    return manifest["results"], manifest["covers"]
