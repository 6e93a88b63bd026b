"""Reading the files that several sides share, without seqmill's help."""

import json
import re
from pathlib import Path


def paragraphs(path: str) -> list[str]:
    """A text file's paragraphs, as seqmill's `document: paragraph` cuts them."""
    text = Path(path).read_text(encoding="utf-8")
    return list(filter(None, re.split(r"\n(?:[ \t]*\n)+", f"\n\n{text}\n\n")))


def merges(tokenizer: str | Path) -> list[bytes]:
    """What each merge of a `tokenizer.json` spells, in order."""
    listed = json.loads(Path(tokenizer).read_text(encoding="utf-8"))["model"]["merges"]
    return ["".join(m.split(" ") if isinstance(m, str) else m).encode() for m in listed]
