"""gigabpe's trainer, on bytes. It takes files and not documents."""

import gigabpe  # type: ignore[import-not-found]

from sides import results


def run(text: str, size: int, specials: list[str], out: str) -> None:
    gigabpe.train_tokenizer(
        [text], size, out, special_tokens=specials, pretokenizer="bytelevel", threads=2
    )


def result(out: str, **_: object) -> list[bytes]:
    return results.merges(out)
