"""The shortest way from a text file to nanoGPT's `.bin` with a peer: `python script_to_bin.py`.

Its arguments are the library, the `tokenizer.json`, the text and the file to write.
"""

import sys
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

END_OF_TEXT = 50256
SEPARATOR = "\n<|endoftext|>\n"
BLOCK = 1 << 24  # characters


def _encoded(library: str, file: str, text: str) -> Iterator[tuple[Any, Any]]:
    """Yield ids, and where each document's end."""
    module = import_module(library)
    if library == "gigatoken":  # which reads the file itself
        rows = module.Tokenizer(file).encode_files(
            module.TextFileSource([text], separator=SEPARATOR)
        )
        yield rows.layout.content.data, rows.layout.offsets.data[1:]
        return
    encode, rest = module.Tokenizer.from_file(file).encode_batch_flat, ""
    with Path(text).open(encoding="utf-8") as stream:
        while block := stream.read(BLOCK) or (rest and SEPARATOR):
            *documents, rest = (rest + block).split(SEPARATOR)
            ids, bounds = encode(documents)
            yield np.frombuffer(ids, "<u4"), np.frombuffer(bounds, "<i8")[1:]


if __name__ == "__main__":
    Path(sys.argv[4]).parent.mkdir(exist_ok=True)
    with Path(sys.argv[4]).open("wb") as out:
        for ids, ends in _encoded(*sys.argv[1:4]):
            np.insert(ids.astype("<u2"), ends, END_OF_TEXT).tofile(out)
