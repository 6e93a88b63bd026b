"""The config as a run started with it, for its jobs on other machines.

Snakemake parses the workflow again in each of them, by when the user may have edited the file.
"""

import hashlib
import json
import os
from itertools import count
from pathlib import Path

from seqmill.base.files import read_json, write_text
from seqmill.config.registry import Settings

# A workflow may include seqmill several times, and does so in the same order in every process.
_VARIABLES = (f"SEQMILL_CONFIG_{number}" for number in count())


def freeze(config: Settings) -> None:
    text = json.dumps(config)
    path = Path(".snakemake", "seqmill", f"{hashlib.sha256(text.encode()).hexdigest()[:16]}.json")
    write_text(path, text)
    os.environ[next(_VARIABLES)] = str(path.absolute())


def thaw() -> Settings | None:
    """Nothing where the executor does not pass the environment on."""
    path = os.environ.get(next(_VARIABLES))
    return read_json(Path(path)) if path else None
