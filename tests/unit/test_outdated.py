"""Which jobs a change makes outdated, decided from their receipts without starting Snakemake."""

import copy
import json
import os

import pytest

from helpers import fasta, random_dna
from seqmill import SeqmillError
from seqmill.jobs.job import STEPS
from seqmill.outdir.outdated import Change, changes_since
from seqmill.store import indexes
from step_calls import Steps


@pytest.fixture
def project(tmp_path):
    """The entries of a config whose steps have all run."""
    paths = {
        split: fasta(tmp_path, {split: random_dna(500, len(split))}, f"{split}.fa")["path"]
        for split in ("train", "test")
    }
    entries = {
        "dataset": {"format": "fasta", "alphabet": "dna", "path": paths},
        "tokenizer": {"type": "bpe", "vocab_size": 30},
        "output": {"max_length": 64, "export": ["dnabert"]},
    }
    steps = Steps(tmp_path, **copy.deepcopy(entries))
    steps.extract()
    steps.train()
    steps.encode()
    steps.export("dnabert")
    return entries


def outdated(folder, entries):
    """The jobs that are outdated in themselves. Snakemake adds those that follow from them."""
    steps, found = Steps(folder, **entries), {}
    for job in steps.jobs(*STEPS):
        if job.receipt.exists() and (changes := changes_since(job)):
            (found[job.key],) = changes
    return found


def test_an_unchanged_config_outdates_nothing(tmp_path, project):
    assert outdated(tmp_path, project) == {}
    project["output"] = dict(reversed(project["output"].items())) | {"overlap": 0}
    assert outdated(tmp_path, project) == {}


@pytest.mark.parametrize(
    ("section", "keys", "steps"),
    [
        ("tokenizer", {"vocab_size": 40}, {"train"}),
        ("output", {"max_length": 32}, {"encode", "index_tokens", "stats", "export"}),
        ("output", {"shuffle": True}, {"index_tokens"}),
        ("output", {"export": ["dnabert", "megatron"]}, set()),
        ("dataset", {"window": 100}, {"extract", "index_records"}),
        ("dataset", {"leakage": {"threshold": 0.7}}, {"leakage"}),
    ],
)
def test_a_key_outdates_only_the_steps_that_read_it(tmp_path, project, section, keys, steps):
    project[section] |= keys
    found = outdated(tmp_path, project)
    assert {entry.partition("/")[0] for entry in found} == steps
    assert set(found.values()) <= {Change.SETTINGS}


def test_an_input_outdates_its_own_job_by_its_content_and_not_by_its_time(tmp_path, project):
    os.utime(tmp_path / "train.fa")
    fasta(tmp_path, {"test": random_dna(500, 99)}, "test.fa")
    os.utime(tmp_path / "test.fa", (0, 0))
    assert outdated(tmp_path, project) == {"extract/d,test,0": Change.SETTINGS}


def test_a_steps_version_outdates_only_that_step(tmp_path, project, monkeypatch):
    monkeypatch.setattr(STEPS["stats"], "version", STEPS["stats"].version + 1)
    assert outdated(tmp_path, project) == {"stats/o": Change.STEP_VERSION}


def test_a_receipt_from_before_steps_had_versions_is_outdated(tmp_path, project):
    steps, receipt = Steps(tmp_path, **project), tmp_path / "results/receipts/train/t.json"
    stored = json.loads(receipt.read_text())
    del stored["step_version"], stored["settings_digest"]
    receipt.write_text(json.dumps(stored))
    assert changes_since(steps.plan.jobs["train/t"]) == {Change.SETTINGS, Change.STEP_VERSION}


def test_a_lost_file_or_a_half_replaced_split_outdates_its_job(tmp_path, project):
    (tmp_path / "results/records/d/test/00000-00000.h5").unlink()
    (tmp_path / "results/tokenizers/t/training.json").unlink()
    indexes.mark_outdated(tmp_path / "results/outputs/o/shards/test")
    lost = ["extract/d,test,0", "train/t", "index_tokens/o,test"]
    assert outdated(tmp_path, project) == dict.fromkeys(lost, Change.FILES)


def test_an_emptied_file_is_named(tmp_path, project):
    (tmp_path / "results/outputs/o/stats.json").write_text("")
    with pytest.raises(SeqmillError, match=r"stats\.json is empty"):
        outdated(tmp_path, project)
