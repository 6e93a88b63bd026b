"""Real inputs and expected outputs, which are kept outside the repository."""

import os
from pathlib import Path

import pytest

REPOSITORY = Path(__file__).parents[1]
FOLDER = Path(os.environ.get("SEQMILL_TEST_DATA", REPOSITORY.parent / "shared" / "data"))


def shared_file(name):
    """The file's path. Where it is absent the test skips, or fails if CI is set."""
    path = FOLDER / name
    if not path.exists():
        stop = pytest.fail if os.environ.get("CI") else pytest.skip
        stop(f"needs the real data file {path}")
    return path
