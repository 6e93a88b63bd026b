"""Writing files whole or not at all."""

import json
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from seqmill.base.errors import SeqmillError

PARTIAL = ".partial"


@contextmanager
def atomic_path(path: Path) -> Iterator[Path]:
    """Give a scratch name that becomes `path` only if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{path.name}.{secrets.token_hex(4)}{PARTIAL}")
    try:
        yield scratch
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with atomic_path(path) as scratch:
        scratch.write_text(text, encoding="utf-8", newline="\n")


def write_json(path: Path, value: Any) -> None:
    write_text(path, json.dumps(value, indent=1, ensure_ascii=False) + "\n")


def read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())


def require_version(path: Path, header: dict[str, Any], newest: int) -> None:
    if header["format_version"] > newest:
        raise SeqmillError(
            f"{path}: format version {header['format_version']} is newer than this seqmill "
            f"reads ({newest}). Upgrade seqmill."
        )


def remove_partial_files(folder: Path, pattern: str) -> None:
    """Delete the scratch files of killed jobs. No job may be writing there."""
    for path in folder.glob(f"{pattern}.*{PARTIAL}"):
        path.unlink(missing_ok=True)
