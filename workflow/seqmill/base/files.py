"""Writing files whole or not at all, and reading seqmill's own JSON files."""

import json
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from seqmill.base.errors import SeqmillError
from seqmill.base.ledger import note_scratch, put_in_place
from seqmill.base.recorder import Recorder

PARTIAL = ".partial"

WRITTEN_RESULTS = Recorder[Path]()  # `atomic_path` adds each one that it completes


@contextmanager
def atomic_path(path: Path, is_result: bool = True) -> Iterator[Path]:
    """Give a scratch name to write to, which becomes `path` only if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{path.name}.{secrets.token_hex(4)}{PARTIAL}")
    note_scratch(scratch)
    try:
        yield scratch
        put_in_place(scratch, path, is_result)
    finally:
        scratch.unlink(missing_ok=True)
    if is_result and path.suffix != PARTIAL:
        WRITTEN_RESULTS.add([path])


def write_text(path: Path, text: str) -> None:
    with atomic_path(path) as scratch:
        scratch.write_text(text, encoding="utf-8", newline="\n")


def write_json(path: Path, value: Any) -> None:
    write_text(path, json.dumps(value, indent=1, ensure_ascii=False) + "\n")


def read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())


def read_stored(path: Path, newest: int | None, *keys: str) -> dict[str, Any]:
    """Read a JSON object that seqmill wrote. It must have these keys.

    Unless `newest` is None, it must also have a `format_version` no higher than that.
    """
    try:
        stored = read_json(path)
    except (ValueError, RecursionError):
        stored = None
    if not isinstance(stored, dict):
        raise damaged(path)
    if newest is not None:
        require_version(path, stored, newest)
    if not stored.keys() >= set(keys):
        raise damaged(path)
    return stored


def damaged(path: Path) -> SeqmillError:
    """Return the error for a stored file that is empty or cannot be parsed."""
    state = "damaged" if path.stat().st_size else "empty"
    return SeqmillError(f"{path} is {state}. Delete it and run again, which makes it anew.")


def require_version(path: Path, header: dict[str, Any], newest: int) -> None:
    if not isinstance(header.get("format_version"), int):
        raise damaged(path)
    if header["format_version"] > newest:
        raise SeqmillError(
            f"{path}: format version {header['format_version']} is newer than this seqmill "
            f"reads ({newest}). Upgrade seqmill."
        )
