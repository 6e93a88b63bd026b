"""A text file's documents from memory to ids, by seqmill or a peer. Only that is timed."""

import json
import time
from collections.abc import Callable, Iterator
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from sides import files

_encoded: list[Any] = []


def run(
    library: str, file: str, texts: str, form: str, pattern: str = "", separator: str = ""
) -> dict[str, float]:
    given = (
        Path(texts).read_text("utf-8").split(separator) if separator else files.paragraphs(texts)
    )
    encode = _load_encoder(library, file, form, pattern)
    encode(["a warm-up " * 99, "ACGT" * 999 + "N" * 99, "é"])
    encode(["ACGT" * 999])
    started = time.perf_counter()
    _encoded.append(encode(given))
    return {"seconds": time.perf_counter() - started}


def _load_encoder(library: str, file: str, form: str, pattern: str) -> Callable[[list[str]], Any]:
    module = import_module(library)
    if library == "tiktoken":
        encode = module.Encoding(
            "gpt2", pat_str=pattern, mergeable_ranks=_ranks(file), special_tokens={}
        ).encode_ordinary
        return lambda texts: list(map(encode, texts))
    if library == "tokenizers":
        encode = module.Tokenizer.from_file(file).compile().encode_batch
        return lambda texts: encode(texts, add_special_tokens=False)
    if library in ("fastokens", "snaptokens"):
        encode = module.Tokenizer.from_file(file).encode_batch_flat
    elif library == "gigatoken":
        tokenizer = module.Tokenizer(file)
        encode = tokenizer.encode_batch if form == "arrays" else tokenizer.encode_batch_list
    elif form == "arrays":
        encoder = module.Tokenizer.load(file)._model.own_encoder
        return lambda texts: encoder.ids(
            import_module("seqmill.base.arrays").Ragged.of_strings(texts)
        )
    else:
        encode = module.Tokenizer.load(file).encode_batch
    return encode  # type: ignore[no-any-return]


def _ranks(file: str) -> dict[bytes, int]:
    """A byte-level `tokenizer.json`'s vocabulary in the form that tiktoken takes."""
    visible = [*range(0x21, 0x7F), *range(0xA1, 0xAD), *range(0xAE, 0x100)]
    hidden = dict(enumerate((byte for byte in range(256) if byte not in visible), 0x100))
    ids = json.loads(Path(file).read_bytes())["model"]["vocab"]
    return {token.translate(hidden).encode("latin-1"): number for token, number in ids.items()}


def result(library: str, form: str, **_: object) -> Iterator[bytes]:
    encoded = _encoded[-1]
    if library in ("fastokens", "snaptokens"):
        ids, bounds = np.frombuffer(encoded[0], "<u4"), np.frombuffer(encoded[1], "<u8")
        encoded = np.split(ids, bounds[1:-1].astype(np.int64))
    elif form == "arrays" and library == "gigatoken":
        encoded = np.split(encoded.layout.content.data, encoded.layout.offsets.data[1:-1])
    elif form == "arrays" and library == "seqmill":
        encoded = map(encoded.__getitem__, range(len(encoded)))
    for row in encoded:
        yield np.asarray(getattr(row, "ids", row), "<u4").tobytes()
