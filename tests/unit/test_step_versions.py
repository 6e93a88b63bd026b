"""A step's version rises whenever its bytes change, so that no rerun keeps stale results."""

import contextlib
import json

import pytest

from seqmill.config.keys.dataset import SOURCES
from seqmill.config.keys.exports import EXPORTS
from seqmill.config.keys.tokenizers import TOKENIZERS
from seqmill.exports import dnabert
from seqmill.jobs.job import STEPS
from step_digests import (
    CASES,
    STORED,
    changed_under_one_version,
    digests_of,
    drawn_windows,
    stamped,
)

DIGESTS = json.loads(STORED.read_text())


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.__name__)
def test_a_step_gives_the_bytes_that_its_version_stands_for(tmp_path, case):
    digests, stored = digests_of(case, tmp_path), DIGESTS.get(case.__name__, {})
    changed = changed_under_one_version(stored, digests)
    assert not changed, "Raise these steps' versions in their classes, in jobs/."
    assert stamped(digests) == stored, "Run `python tests/step_digests.py`."


def test_other_bytes_are_noticed_until_the_version_rises(tmp_path, monkeypatch):
    write = dnabert.write

    def write_with_another_ending(job):
        write(job)
        job.path.write_bytes(job.path.read_bytes() + b"\n")

    monkeypatch.setattr(dnabert, "write", write_with_another_ending)
    digests = digests_of(drawn_windows, tmp_path)
    assert changed_under_one_version(DIGESTS["drawn_windows"], digests) == ["export"]
    monkeypatch.setattr(STEPS["export"], "version", STEPS["export"].version + 1)
    assert changed_under_one_version(DIGESTS["drawn_windows"], digests) == []


def test_the_cases_reach_every_step_source_tokenizer_type_and_export(tmp_path):
    # These write only what they download, nothing, and the versions of the libraries.
    without_bytes = {"fetch", "cleanup", "manifest"}
    without_bytes |= {"cluster", "homologues"}  # whose bytes depend on the version of MMseqs2
    assert set().union(*DIGESTS.values()) == set(STEPS) - without_bytes
    with contextlib.chdir(tmp_path):
        datasets, tokenizers, outputs = zip(*(case() for case in CASES), strict=True)
    assert {dataset["format"] for dataset in datasets} == set(SOURCES)
    assert {tokenizer["type"] for tokenizer in tokenizers} == set(TOKENIZERS)
    assert {name for output in outputs for name in output.get("export", [])} == set(EXPORTS)
