"""A step's version rises whenever its bytes change, so that no rerun keeps stale results."""

import contextlib
import json

import pytest

from seqmill.base.job_titles import TITLES
from seqmill.config import registry
from seqmill.config.step_versions import STEP_VERSIONS
from seqmill.data.result_paths import JOB_WILDCARDS
from seqmill.exports import dnabert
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
    assert not changed, "Raise these steps' versions in config/step_versions.py."
    assert stamped(digests) == stored, "Run `python tests/step_digests.py`."


def test_other_bytes_are_noticed_until_the_version_rises(tmp_path, monkeypatch):
    write = dnabert.write

    def write_with_another_ending(index, path, settings):
        write(index, path, settings)
        path.write_bytes(path.read_bytes() + b"\n")

    monkeypatch.setattr(dnabert, "write", write_with_another_ending)
    digests = digests_of(drawn_windows, tmp_path)
    assert changed_under_one_version(DIGESTS["drawn_windows"], digests) == ["export"]
    monkeypatch.setitem(STEP_VERSIONS, "export", STEP_VERSIONS["export"] + 1)
    assert changed_under_one_version(DIGESTS["drawn_windows"], digests) == []


def test_the_cases_reach_every_step_source_tokenizer_type_and_export(tmp_path):
    assert {"settings", *STEP_VERSIONS} == set(JOB_WILDCARDS) == set(TITLES)
    # These write only what they download, nothing, and the versions of the libraries.
    without_bytes = {"fetch", "cleanup", "manifest"}
    assert set().union(*DIGESTS.values()) == set(STEP_VERSIONS) - without_bytes
    with contextlib.chdir(tmp_path):
        datasets, tokenizers, outputs = zip(*(case() for case in CASES), strict=True)
    assert {dataset["format"] for dataset in datasets} == set(registry.SOURCES)
    assert {tokenizer["type"] for tokenizer in tokenizers} == set(registry.TOKENIZERS)
    assert {name for output in outputs for name in output.get("export", [])} == set(
        registry.EXPORTS
    )
