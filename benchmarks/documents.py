"""A large corpus of short documents, drawn from a smaller text."""

import random
from pathlib import Path

from xopen import xopen

from sides.script_to_bin import SEPARATOR

LENGTH = 4000  # characters


def write(path: Path, text: Path, megabytes: float) -> Path:
    """Write excerpts that start at random places of the text, with SEPARATOR between them."""
    with xopen(text, encoding="utf-8") as file:
        whole, draws = file.read(), random.Random(0)
    with path.open("w", encoding="utf-8") as file:
        for number in range(int(megabytes * 1e6 / LENGTH)):
            start = draws.randrange(len(whole) - LENGTH)
            file.write(SEPARATOR * (number > 0) + whole[start : start + LENGTH].strip())
    return path
