"""Runs that are killed, or that fill their disk."""

import os
import re
import shutil
import signal
import subprocess
import sys
import time
from contextlib import suppress

import numpy as np
import psutil
import pytest
import yaml

from helpers import fasta, hdf5, one_hot, random_dna, result_bytes, run, seqmill_run

pytestmark = pytest.mark.system
SEQMILL = [sys.executable, "-m", "seqmill"]
RUN = [*SEQMILL, "run", "config.yaml", "--cores", "1"]


def write_project(folder):
    x = np.array([random_dna(50_000, seed) for seed in range(12)], "S")
    config = {
        "shard_size": 200_000,
        "datasets": {
            "d": hdf5(folder, X0=x, Y0=one_hot(np.zeros((12, 50_000)))) | {"path": "in.h5"}
        },
        "tokenizers": {"t": {"type": "bpe", "vocab_size": 500}},
        "outputs": {"o": {"dataset": "d", "tokenizer": "t", "export": ["conll"]}},
    }
    (folder / "config.yaml").write_text(yaml.safe_dump(config))


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("undisturbed")
    write_project(folder)
    run(folder, *RUN)
    return result_bytes(folder / "results")


def kill_during(folder, step, once_there_is, command=RUN, files=1):
    """Start a run, and kill all its processes while that step runs."""
    process = psutil.Popen(command, cwd=folder, stderr=subprocess.DEVNULL, start_new_session=True)
    while process.poll() is None:
        with suppress(psutil.Error):
            children = process.children(recursive=True)
            running = any(f" {step}/" in " ".join(child.cmdline()) for child in children)
            if running and len(list(folder.glob(f"results/{once_there_is}"))) >= files:
                os.killpg(process.pid, signal.SIGKILL)
        time.sleep(0.005)
    assert process.wait() == -signal.SIGKILL, f"the run ended before {step} was killed"


@pytest.mark.xdist_group("failures")
def test_a_run_resumes_after_kill_9_in_each_stage(tmp_path, undisturbed):
    write_project(tmp_path)
    times = {}
    for step, once_there_is in [
        ("extract", "logs/extract/*"),
        ("train", "records"),
        ("encode", "logs/encode/*"),
        ("export", "outputs"),
        ("report", "outputs"),
        ("manifest", "outputs"),
    ]:
        # It may have been made before the export was killed.
        (tmp_path / "results/report.html").unlink(missing_ok=True)
        writes_shards = step in ("extract", "encode")
        kill_during(tmp_path, step, once_there_is, files=2 if writes_shards else 1)
        assert not (tmp_path / "results/manifest.json").exists()
        shards = sorted(tmp_path.glob("results/**/*.h5"), key=os.path.getmtime)
        # The newest may be the killed job's own, which is made again.
        for shard in shards[:-1] if writes_shards else shards:
            assert times.setdefault(shard, shard.stat().st_mtime_ns) == shard.stat().st_mtime_ns
        assert times
    run(tmp_path, *RUN)
    assert result_bytes(tmp_path / "results") == undisturbed
    assert times == {shard: shard.stat().st_mtime_ns for shard in times}
    run(tmp_path, *SEQMILL, "verify", "results")


@pytest.mark.xdist_group("failures")
def test_a_full_disk_leaves_no_file_that_passes_for_complete(tmp_path, undisturbed):
    write_project(tmp_path)
    results = tmp_path / "results"
    results.mkdir()
    run(tmp_path, "mount", "-t", "tmpfs", "-o", "size=1m", "tmpfs", results)
    try:
        # It fills up during extraction, then during encoding, then during the export.
        for size in ("800k", "1900k", "3000k"):
            run(tmp_path, "mount", "-o", f"remount,size={size}", results)
            done = run(tmp_path, *RUN, check=False)
            assert done.returncode != 0
            assert "Make room, then run again" in done.stdout
            assert "Traceback" not in done.stdout
            assert result_bytes(results).items() < undisturbed.items()
        run(tmp_path, "mount", "-o", "remount,size=20m", results)
        run(tmp_path, *RUN)
        assert result_bytes(results) == undisturbed
    finally:
        run(tmp_path, "umount", results)


def test_training_in_rounds_resumes_after_kill_9_and_a_full_disk(tmp_path):
    bases = np.random.default_rng(0).choice(np.frombuffer(b"ACGT", np.uint8), (12, 10_000_000))
    dataset = fasta(tmp_path, b"".join(b">%d\n%b\n" % (n, own) for n, own in enumerate(bases)))
    config = {"datasets": {"d": dataset}, "tokenizers": {"t": {"type": "bpe"}}}
    seqmill_run(tmp_path, config | {"outdir": "at_once"})
    (tmp_path / "config.yaml").write_text(yaml.safe_dump(config))
    limited = [*RUN, "--resources", "mem_mb=430"]
    scratch, log = tmp_path / "results/seqmill_scratch", tmp_path / "results/logs/train/t.log"

    kill_during(tmp_path, "train", "seqmill_scratch/t/checkpoint.json", limited)
    kept = shutil.move(scratch, tmp_path / "kept")
    scratch.mkdir()
    run(tmp_path, "mount", "-t", "tmpfs", "-o", "size=200m", "tmpfs", scratch)
    try:
        shutil.copytree(kept / "t", scratch / "t", ignore=shutil.ignore_patterns(".*", "guessed"))
        full = f"remount,size={shutil.disk_usage(scratch).used + 100_000}"
        run(tmp_path, "mount", "-o", full, scratch)
        assert "Make room, then run again" in run(tmp_path, *limited, check=False).stdout
        stopped_in = int(re.findall(r"round (\d+)", log.read_text())[-1])
        run(tmp_path, "mount", "-o", "remount,size=200m", scratch)
        run(tmp_path, *limited)
        assert stopped_in > 1 and re.search(rf"round {stopped_in}, .*: resuming", log.read_text())
        assert not list(scratch.iterdir())
    finally:
        run(tmp_path, "umount", scratch)
    assert result_bytes(tmp_path / "results") == result_bytes(tmp_path / "at_once")
