"""`encode` on one short text after another, by seqmill or by `tokenizers`. Only that is timed."""

import time
from collections.abc import Iterator
from pathlib import Path

import tokenizers

import seqmill
from sides import paragraphs

_encoded: list[list[int]] = []


def run(library: str, file: str | None, texts: str, folder: str) -> dict[str, float]:
    """With no `file`, it first trains a tokenizer into the folder."""
    given = paragraphs.read(texts)[:20_000]
    if file is None:
        seqmill.Tokenizer.train(given, type="byte_bpe").save(folder)
        file = str(Path(folder, "tokenizer.json"))
    theirs, ours = tokenizers.Tokenizer.from_file(file), seqmill.Tokenizer.load(file)
    encode = ours.encode if library == "seqmill" else lambda text: theirs.encode(text).ids
    encode("a warm-up")
    started = time.perf_counter()
    _encoded.extend(encode(text[:60]) for text in given)
    return {"seconds": time.perf_counter() - started}


def result(**_: object) -> Iterator[bytes]:
    return (repr(ids).encode() for ids in _encoded)
