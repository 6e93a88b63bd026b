"""These tests use real programs, which `.ci/run` installs. Run them with `make test-system`."""

import pytest

from helpers import result_bytes, snakemake


@pytest.fixture(scope="session")
def example(tmp_path_factory):
    """The example's results, from a local run on 2 cores."""
    folder = tmp_path_factory.mktemp("example")
    snakemake(folder)
    assert len(result_bytes(folder / "results")) > 50
    return folder / "results"
