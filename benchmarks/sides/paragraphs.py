"""A text file's paragraphs, as seqmill's `document: paragraph` cuts them."""

import re
from pathlib import Path


def read(path: str) -> list[str]:
    text = Path(path).read_text(encoding="utf-8")
    return list(filter(None, re.split(r"\n(?:[ \t]*\n)+", f"\n\n{text}\n\n")))
