import gzip
import json
import re
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import yaml
from cluster import cluster

from helpers import fasta, random_dna, result_bytes, snakemake, spec_of
from shared_data import REPOSITORY

pytestmark = [pytest.mark.system, pytest.mark.xdist_group("slurm")]

# The shipped profile, and what a cluster with no accounting database needs to answer quickly.
ON_SLURM = ["--profile", REPOSITORY / "profiles/slurm", "--slurm-no-account"]
ON_SLURM += ["--slurm-status-command", "squeue", "--slurm-init-seconds-before-status-checks", "2"]
ON_SLURM += ["--seconds-between-status-checks", "1"]


@pytest.fixture(scope="module")
def finished_jobs():
    with tempfile.TemporaryDirectory() as folder, cluster(Path(folder)) as listing:
        yield listing


def test_the_example_runs_on_both_nodes_and_gives_the_same_bytes(finished_jobs, example, tmp_path):
    """Two of its outputs, which between them have a job of each kind."""
    config = yaml.safe_load((REPOSITORY / "config/config.yaml").read_text())
    names = {"splice", "notes", "k6", "bytes", "splice_k6"}
    for section in ("datasets", "tokenizers", "outputs"):
        config[section] = {name: keys for name, keys in config[section].items() if name in names}
    (tmp_path / "config").symlink_to(REPOSITORY / "config")
    said = snakemake(tmp_path, config, *ON_SLURM, cores=None).stdout
    expected = {p: own for p, own in result_bytes(example).items() if p.split("/")[1] in names}
    assert result_bytes(tmp_path / "results") == expected
    assert set(re.findall(r"NodeList=(\w+)", finished_jobs.read_text())) == {"n1", "n2"}
    submitted = set(re.findall(r"slurm_logs/rule_(\w+)", said))
    before_exports = {"extract", "leakage", "count", "train", "encode"}
    assert submitted == before_exports | {"export", "export_nanogpt", "report", "manifest"}


def test_a_job_that_is_killed_for_memory_is_retried_with_more(finished_jobs, tmp_path):
    """This file unpacks to far more than its size suggests, so the first request is too low."""
    megabase = gzip.compress(b"ACGTTGCA" * 125_000 + b"\n")
    (tmp_path / "in.fa.gz").write_bytes(gzip.compress(b">a\n") + megabase * 480)
    config = {"datasets": {"d": {"format": "fasta", "alphabet": "dna", "path": "in.fa.gz"}}}
    index = "results/records/d/train/index.json"
    said = snakemake(tmp_path, config, index, *ON_SLURM, cores=None).stdout

    logs = "".join(log.read_text() for log in tmp_path.glob(".snakemake/slurm_logs/**/*.log"))
    assert "exceeded memory limit" in logs.lower()
    requests = sorted({int(size) for size in re.findall(r"\bmem_mb=(\d+)", said)})
    assert len(requests) > 1
    assert requests[1] >= 2 * requests[0] - 1
    assert json.loads((tmp_path / index).read_text())["shards"][0]["symbols"] == 480_000_000


def test_jobs_keep_the_config_that_their_run_started_with(finished_jobs, tmp_path):
    config = {
        "datasets": {"d": fasta(tmp_path, {"a": random_dna(2000)})},
        "tokenizers": {"t": {"type": "bpe", "vocab_size": 30}},
    }
    target = "results/tokenizers/t/tokenizer.json"
    with ThreadPoolExecutor() as pool:
        running = pool.submit(snakemake, tmp_path, config, target, *ON_SLURM, cores=None)
        while not (running.done() or (tmp_path / "results/.seqmill/jobs.jsonl").exists()):
            time.sleep(0.02)
        edited = tmp_path / "config.yaml"
        edited.write_text(edited.read_text().replace("vocab_size: 30", "vocab_size: 40"))
        assert not (tmp_path / target).exists()
        running.result()
    assert len(spec_of(tmp_path / "results")["model"]["vocab"]) == 30


def test_an_error_on_a_node_reaches_the_terminal(finished_jobs, tmp_path):
    (tmp_path / "in.fa").write_text(">a\nAC?T\n")
    config = {"datasets": {"d": {"format": "fasta", "alphabet": "dna", "path": "in.fa"}}}
    options = ["results/records/d/train/index.json", *ON_SLURM, "--retries", "0"]
    done = snakemake(tmp_path, config, *options, cores=None, check=False)
    assert done.returncode != 0
    assert done.stdout.count("in.fa, record 'a' (line 1): '?' at position 3") == 1
