"""datatrove's tokenizing step, from a text's paragraphs to its files of ids."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from datatrove.data import Document  # type: ignore[import-not-found]
from datatrove.pipeline.tokens import DocumentTokenizer  # type: ignore[import-not-found]

from sides import paragraphs


def run(tokenizer: str, records: str, out: str, **_: object) -> None:
    step = DocumentTokenizer(
        f"{out}-datatrove", tokenizer, save_filename="all", shuffle_documents=False
    )
    step.run(Document(text, str(n)) for n, text in enumerate(paragraphs.read(records)))


def result(out: str, **_: object) -> Iterator[bytes]:
    (path,) = Path(f"{out}-datatrove").glob("*.ds")
    ends = np.fromfile(f"{path}.index", "<u8").astype(int)
    yield from (
        ids.astype("<u4").tobytes() for ids in np.split(np.fromfile(path, "<u2"), ends[:-1])
    )
