"""rustbpe's trainer. It has no file format, so its tokens are written one a line."""

from pathlib import Path

import rustbpe  # type: ignore[import-not-found]

BYTES = 256


def run(pieces: str, merges: int, threads: int, out: str) -> None:
    tokenizer = rustbpe.Tokenizer()
    with Path(pieces).open() as lines:
        tokenizer.train_from_iterator(lines, BYTES + merges, pattern=r"[^\n]+")
    ranked = sorted(tokenizer.get_mergeable_ranks(), key=lambda entry: entry[1])
    Path(out).write_bytes(b"\n".join(bytes(token) for token, _ in ranked[BYTES:]))


def result(out: str, **_: object) -> list[bytes]:
    return Path(out).read_bytes().split()
