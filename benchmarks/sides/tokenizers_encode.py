"""`tokenizers` 0.23 or 1.0, from a file with one record per line to a file of ids."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from tokenizers import Tokenizer

BATCH_BYTES = 1 << 20


def run(tokenizer: str, corpus: str, out: str) -> None:
    loaded: Any = Tokenizer.from_file(tokenizer)
    compiles = hasattr(loaded, "compile")
    # Each version's fastest way: neither works out offsets.
    encode = loaded.compile().encode_batch if compiles else loaded.encode_batch_fast
    with Path(out).open("wb") as stream:
        for batch in _lines(corpus):
            for encoding in encode(batch, add_special_tokens=False):
                ids = np.from_dlpack(encoding.ids_dlpack) if compiles else encoding.ids
                stream.write(len(ids).to_bytes(8, "little"))
                stream.write(np.asarray(ids, "<u4").tobytes())


def _lines(path: str) -> Iterator[list[str]]:
    with Path(path).open() as lines:
        while batch := lines.readlines(BATCH_BYTES):
            yield [line[:-1] for line in batch]


def result(out: str, **_: object) -> Iterator[bytes]:
    with Path(out).open("rb") as stream:
        while length := stream.read(8):
            yield stream.read(4 * int.from_bytes(length, "little"))
