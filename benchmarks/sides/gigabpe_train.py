"""gigabpe's trainer, on DNA."""

import gigabpe  # type: ignore[import-not-found]

from sides import results


def run(pieces: str, merges: int, threads: int, out: str) -> None:
    size = len("ACGT") + merges
    gigabpe.train_tokenizer(
        [pieces], vocab_size=size, output=out, pretokenizer="whitespace", threads=threads
    )


def result(out: str, **_: object) -> list[bytes]:
    return results.merges(out)
