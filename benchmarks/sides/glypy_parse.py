"""glypy's WURCS parser."""

import warnings
from contextlib import suppress
from pathlib import Path

from glypy.io import wurcs  # type: ignore[import-not-found]


def run(glycans: str) -> dict[str, int]:
    warnings.simplefilter("ignore")
    read = 0
    for text in Path(glycans).read_text().splitlines():
        with suppress(Exception):  # it refuses strings with errors of many classes
            wurcs.loads(text)
            read += 1
    return {"read": read}
