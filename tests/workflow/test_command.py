"""`seqmill run`: what it prints, how it stops, and which of the user's settings it leaves alone."""

import os
import pty
import signal
import subprocess
import sys
import time
from contextlib import suppress

import h5py
import numpy as np
import psutil
import pytest
import yaml

from helpers import LETTERS, fasta, random_dna, rows_of, run, seqmill_run, snakemake
from seqmill import cli
from seqmill.base import memory_limit

RUN = [sys.executable, "-m", "seqmill", "run", "config.yaml"]


def config_of(dataset, **top):
    outputs = {"o": {"dataset": "d", "tokenizer": "t"}}
    return {"datasets": {"d": dataset}, "tokenizers": {"t": LETTERS}, "outputs": outputs, **top}


@pytest.mark.slow
def test_the_example_prints_little_into_a_pipe(tmp_path):
    lines = seqmill_run(tmp_path, {"outdir": "results"}).stdout.splitlines()
    assert len(lines) <= 40
    assert lines[-1].startswith("See results/report.html")
    assert "Job stats" in seqmill_run(tmp_path, {"shard_size": 10**6}, "-n").stdout


@pytest.mark.slow
def test_a_terminal_gets_a_bar_and_then_the_summary(tmp_path):
    (tmp_path / "config.yaml").write_text(yaml.safe_dump(config_of(fasta(tmp_path, {"a": "AC"}))))
    screen, terminal = pty.openpty()
    environment = os.environ | {"TERM": "xterm"}
    with subprocess.Popen(RUN, cwd=tmp_path, stdout=terminal, stderr=terminal, env=environment):
        os.close(terminal)
        shown = b""
        with suppress(OSError):  # a terminal's end
            while True:
                shown += os.read(screen, 4096)
    os.close(screen)
    assert 0 < shown.rindex("━".encode()) < shown.index(b"train with vocab_size")


def test_a_failure_ends_with_one_message_and_verbose_adds_snakemakes(tmp_path):
    config = config_of(fasta(tmp_path, {"a": "AC?T"}))
    done = seqmill_run(tmp_path, config, check=False)
    assert done.returncode == 1
    assert done.stdout.splitlines()[:-1] == ["Running", ""]
    assert "'?' at position 3" in done.stdout.splitlines()[-1]
    assert "Error in rule extract" in seqmill_run(tmp_path, config, "--verbose", check=False).stdout


@pytest.mark.parametrize("how", ["Ctrl-C", "SIGTERM", "a killed job"])
@pytest.mark.slow
def test_a_stopped_run_says_so_leaves_no_process_and_goes_on(tmp_path, how):
    dataset = fasta(tmp_path, {n: random_dna(100, n) for n in range(12)})
    (tmp_path / "config.yaml").write_text(yaml.safe_dump(config_of(dataset, shard_size=100)))
    options = {"stderr": subprocess.PIPE, "text": True, "start_new_session": True}
    # Tests that run in a shell's background would hand on an ignored SIGINT.
    options["preexec_fn"] = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    with psutil.Popen([*RUN, "--cores", "1"], cwd=tmp_path, **options) as process:
        children = jobs = []
        while not jobs:
            assert process.poll() is None
            time.sleep(0.01)
            with suppress(psutil.Error):
                children = process.children(recursive=True)
                jobs = [child for child in children if "encode/o," in "".join(child.cmdline())]
        if how == "Ctrl-C":
            os.killpg(process.pid, signal.SIGINT)
        elif how == "SIGTERM":
            process.terminate()
        else:
            jobs[-1].kill()
        said = process.stderr.read()
    assert process.returncode not in (0, None)
    assert "Traceback" not in said
    last = "ended without a message" if how == "a killed job" else "Stopped."
    assert last in said.splitlines()[-1]
    assert not psutil.wait_procs(children, timeout=10)[1]
    run(tmp_path, *RUN)
    assert len(rows_of(tmp_path / "results")) == 12


@pytest.mark.slow
def test_a_default_profile_is_not_overridden(tmp_path):
    (tmp_path / "profiles/default").mkdir(parents=True)
    (tmp_path / "profiles/default/config.yaml").write_text("cores: 1\nquiet: [rules]\n")
    said = seqmill_run(tmp_path, config_of(fasta(tmp_path, {"a": "AC"}))).stdout
    assert "Provided cores: 1" in said
    assert "host:" in said.lower()


@pytest.mark.slow
def test_20000_record_names_reach_their_steps(tmp_path):
    names = [f"a_record_with_a_long_name_{number}" for number in range(20_000)]
    dataset = fasta(tmp_path, dict.fromkeys([*names, "kept"], "ACGT"), exclude=names)
    snakemake(tmp_path, config_of(dataset))
    assert [row["id"] for row in rows_of(tmp_path / "results")] == ["kept"]


@pytest.mark.slow
def test_jobs_share_a_large_hdf5_file(tmp_path):
    sequences = [random_dna(100_000, seed) for seed in range(25)]
    with h5py.File(tmp_path / "in.h5", "w") as file:
        file["X0"] = np.array(sequences, "S")
    dataset = {"format": "hdf5", "alphabet": "dna", "path": "in.h5"}
    seqmill_run(tmp_path, config_of(dataset, shard_size=250_000))
    assert len(list(tmp_path.glob("results/logs/extract/*"))) == 3
    assert [row["sequence"] for row in rows_of(tmp_path / "results")] == sequences


@pytest.mark.parametrize(
    "text", ["a: " + "[" * 100 + "]" * 100, "a: " + "[" * 5000 + "]" * 5000, "a: &a [*a]"]
)
def test_a_deeply_nested_config_gets_one_message(tmp_path, text):
    (tmp_path / "deep.yaml").write_text(text)
    with pytest.raises(SystemExit, match=r"deep\.yaml: the config is nested more than 20 levels"):
        cli.main(["run", str(tmp_path / "deep.yaml")])


@pytest.mark.parametrize(
    ("line", "folder", "file"),
    [("0::", "", "memory.max"), ("4:cpu,memory:", "memory", "memory.limit_in_bytes")],
    ids=["v2", "v1"],
)
def test_memory_is_limited_by_the_own_cgroup_and_those_above(
    tmp_path, monkeypatch, line, folder, file
):
    for group, limit in {"slurm/job_1/task": "max", "slurm/job_1": 5000, "slurm/job_2": 9}.items():
        (tmp_path / folder / group).mkdir(parents=True, exist_ok=True)
        (tmp_path / folder / group / file).write_text(f"{limit}\n")
    (tmp_path / "own").write_text(f"7:pids:/slurm/job_2\n{line}/slurm/job_1/task\n")
    monkeypatch.setattr(memory_limit, "OWN_CGROUPS", tmp_path / "own")
    monkeypatch.setattr(memory_limit, "CGROUP_ROOT", tmp_path)
    assert memory_limit.usable_memory(None) == 5000
