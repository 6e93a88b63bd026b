"""Results in the forms in which the sides are compared."""

import json
from collections.abc import Iterator
from functools import partial
from pathlib import Path


def merges(tokenizer: str | Path) -> list[bytes]:
    """What each merge of a `tokenizer.json` spells, in order."""
    listed = json.loads(Path(tokenizer).read_text(encoding="utf-8"))["model"]["merges"]
    return ["".join(m.split(" ") if isinstance(m, str) else m).encode() for m in listed]


def blocks(path: str | Path) -> Iterator[bytes]:
    with Path(path).open("rb") as stream:
        yield from iter(partial(stream.read, 1 << 24), b"")
