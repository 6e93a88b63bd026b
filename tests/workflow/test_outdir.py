"""A run replaces and deletes only what seqmill wrote, and one run at a time writes to `outdir`."""

import json
import os
import random
import re
import shutil
import signal
import subprocess
import sys
import time

import pytest
import yaml

from helpers import fasta, random_dna, result_bytes, rows_of, run, seqmill_run, snakemake
from seqmill import SeqmillError, cli
from seqmill.api.verify import differences
from seqmill.base import run_lock
from seqmill.base.files import atomic_path, write_text
from seqmill.base.ledger import Ledger, keeping_ledger, remove_written
from seqmill.outdir.needed_paths import taken_paths
from shared_data import REPOSITORY
from step_calls import Steps, run_steps

SEQMILL = [sys.executable, "-m", "seqmill"]
SPARE_NAMES = [
    "report_plots/figure1.png",
    "records/d/raw/reads.h5",
    "records/d/2019/index.json",
    "records/d/2019/00000-00000.h5",
    "records/d/train/mine.h5",
    "records/d/train/skipped.txt",
    "records/d/train/.00000-00000.h5.0123abcd.partial",
    "outputs/o/conll/train.txt",
    "outputs/o/shards/old/index.json",
    "tokenizers/t/source.json",
    "receipts/extract/d.json",
    "logs/messages/0123456789abcdef.json",
    ".thesis.partial",
    "seqmill_scratch/notes.txt",
    "seqmill_scratch/t/notes.txt",
    "seqmill_scratch/.sorting-abcd1234/0",
]


def config_in(folder, outdir="results", **dataset):
    records = {f"r{n}": random_dna(1000, n) for n in range(6)}
    return {
        "outdir": str(outdir),
        "datasets": {"d": fasta(folder, records, **dataset)},
        "tokenizers": {"t": {"type": "bpe", "vocab_size": 40}},
        "outputs": {"o": {"dataset": "d", "tokenizer": "t", "max_length": 64}},
    }


def plant(outdir, names):
    """Write a file of the user's at each path that can hold one, and give their contents."""
    planted = {}
    for path in (outdir / name for name in names):
        if not path.is_dir() and not any(folder.is_file() for folder in path.parents):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.unlink(missing_ok=True)
            planted[path] = json.dumps({"mine": path.name}).encode()
            path.write_bytes(planted[path])
    return planted


def assert_unchanged(planted):
    assert {path: path.is_file() and path.read_bytes() for path in planted} == planted


def files_in(outdir):
    return sorted(str(path.relative_to(outdir)) for path in outdir.rglob("*") if path.is_file())


def test_a_job_replaces_and_deletes_only_its_own_unchanged_files(tmp_path):
    ours, edited, theirs = (tmp_path / "folder" / name for name in ("ours", "edited", "theirs"))
    with keeping_ledger(tmp_path):
        write_text(ours, "first")
        write_text(edited, "first")
    edited.write_text("by the user")
    theirs.write_text("first")
    with keeping_ledger(tmp_path):
        write_text(ours, "second")
        for path in (edited, theirs):
            with pytest.raises(SeqmillError, match=f"needs {path}, which"):
                write_text(path, "second")
        remove_written(tmp_path / "folder")
    assert {path.name: path.read_text() for path in ours.parent.iterdir()} == {
        "edited": "by the user",
        "theirs": "first",
    }


def test_only_the_scratch_file_that_a_killed_job_left_is_deleted(tmp_path):
    with keeping_ledger(tmp_path):
        unfinished = atomic_path(tmp_path / "shard.h5")
        (scratch := unfinished.__enter__()).write_text("half")
    planted = plant(tmp_path, [".shard.h5.0123abcd.partial"])
    Ledger(tmp_path).remove_scratch()
    assert not scratch.exists()
    assert_unchanged(planted)


def test_a_job_of_a_killed_run_writes_nothing_once_another_has_the_lock(tmp_path, monkeypatch):
    dataset = fasta(tmp_path, {"a": "ACGT"})
    killed = run_lock.take_lock(tmp_path / "results")
    run_lock.release_locks()
    run_lock.take_lock(tmp_path / "results")
    run_lock.release_locks()
    monkeypatch.setenv(run_lock.RUN_VARIABLE, killed)
    with pytest.raises(SeqmillError, match="a later run has taken over"):
        run_steps(tmp_path, dataset)
    assert not result_bytes(tmp_path / "results")


@pytest.mark.parametrize(
    ("dataset", "tokenizer", "output"),
    [
        (
            {"split": {"fractions": {"test": 0.4}, "groups": {"column": "chrom"}}},
            {"type": "bpe", "vocab_size": 40},
            {"export": ["dnabert", "parquet", "nanogpt", "megatron"]},
        ),
        ({"on_error": "skip"}, {"type": "char", "special_tokens": {"eos": "</s>"}}, {"pack": True}),
    ],
)
def test_every_result_is_at_a_path_that_a_run_checks_first(tmp_path, dataset, tokenizer, output):
    entries = (
        config_in(tmp_path, **dataset)["datasets"]["d"],
        tokenizer,
        output | {"max_length": 64},
    )
    results = run_steps(tmp_path, *entries)
    written = {name for name in Ledger(results).marks if (results / name).exists()}
    assert len(written) > 10
    assert written <= set(taken_paths(results, Steps(tmp_path, *entries).plan))


@pytest.mark.slow
def test_a_run_among_other_work_stops_at_the_paths_it_needs_and_spares_the_rest(tmp_path):
    config = config_in(tmp_path, ".")
    needed = ["report.html", "manifest.json", "tokenizers/t/vocab.txt", "logs/train/t.log"]
    planted = plant(tmp_path, [*SPARE_NAMES, *needed])
    before = files_in(tmp_path)
    done = seqmill_run(tmp_path, config, check=False)
    assert done.returncode == 1
    assert f"needs {', '.join(sorted(needed))}, which hold" in done.stdout
    assert all(n in before or n.startswith((".snakemake", "config")) for n in files_in(tmp_path))
    snakemake(tmp_path, config, "--delete-all-output", check=False)
    assert_unchanged(planted)

    for name in needed:
        (tmp_path / name).unlink()
        del planted[tmp_path / name]
    seqmill_run(tmp_path, config)
    assert_unchanged(planted)
    assert cli.main(["verify", str(tmp_path)]) == 0


def drawn_config(folder, draws):
    split = draws.choice([{"fractions": {"test": 0.4}}, {"records": {"val": ["r1"]}}, None])
    config = config_in(folder, window=draws.choice([250, 500]), split=split)
    config["shard_size"] = draws.choice([2000, 10_000])
    config["tokenizers"]["t"] = draws.choice(
        [{"type": "bpe", "vocab_size": 40}, {"type": "char", "special_tokens": {"eos": "</s>"}}]
    )
    config["outputs"]["o"]["pack"] = draws.random() < 0.4
    config["outputs"]["o"]["export"] = draws.sample(["dnabert", "parquet", "nanogpt"], 1)
    return config


def names_like(name, draws):
    """Give a result's own path, and paths in its folder and beside it that follow its pattern."""
    folder, _, file = name.rpartition("/")
    other_split = re.sub("train|test|val", draws.choice(["test", "val", "2019"]), name)
    hidden = f"{folder or '.'}/.{file}.{draws.randrange(16**8):08x}.partial"
    return [name, other_split, name.replace("00000.", "00007."), hidden, f"{name}.bak"]


@pytest.mark.slow
def test_files_planted_before_and_between_runs_stay_as_they_are(tmp_path):
    draws, outdir = random.Random(1), tmp_path / "results"
    seqmill_run(tmp_path, drawn_config(tmp_path, draws) | {"outdir": "model"})
    names, planted, stops = set(files_in(tmp_path / "model")), {}, 0
    for _ in range(3):
        config = drawn_config(tmp_path, draws)
        names = {name for name in names if "/ledger/" not in name}  # whose names are random
        chosen = [draws.choice(names_like(name, draws)) for name in draws.sample(sorted(names), 40)]
        planted |= plant(outdir, [*chosen, *draws.sample(SPARE_NAMES, 6)])
        while (done := seqmill_run(tmp_path, config, check=False)).returncode:
            assert_unchanged(planted)
            assert "jobs done" not in done.stdout
            words = set(re.split(r"[\s]+", done.stdout.replace(", ", " ")))
            named = [path for path in planted if str(path.relative_to(tmp_path)) in words]
            assert named, done.stdout
            for path in named:
                del planted[path]
                path.unlink()
            stops += 1
        assert_unchanged(planted)
        assert {outdir / fault.split(": ")[0] for fault in differences(outdir)[1]} <= set(planted)
        names |= {name for name in files_in(outdir) if outdir / name not in planted}
    assert stops >= 3 and len(planted) > 50

    seqmill_run(tmp_path, config | {"outdir": "fresh"})
    fresh = result_bytes(tmp_path / "fresh")
    assert {name: (outdir / name).read_bytes() for name in fresh} == fresh


@pytest.mark.slow
def test_an_edited_result_stays_until_its_job_would_run_and_then_stops_the_run(tmp_path):
    config = config_in(tmp_path)
    config["outputs"]["o"]["export"] = ["dnabert"]
    seqmill_run(tmp_path, config)
    planted = plant(tmp_path / "results", ["outputs/o/dnabert/train.txt"])
    seqmill_run(tmp_path, config)
    before = result_bytes(tmp_path / "results")
    config["datasets"]["d"]["window"] = 500
    done = seqmill_run(tmp_path, config, check=False)
    assert done.returncode == 1 and "needs results/outputs/o/dnabert/train.txt," in done.stdout
    assert result_bytes(tmp_path / "results") == before
    config["outputs"]["o"]["export"] = []
    seqmill_run(tmp_path, config)
    assert_unchanged(planted)


@pytest.mark.slow
def test_the_users_copy_of_a_shard_is_not_taken_for_a_result(tmp_path):
    config = config_in(tmp_path)
    seqmill_run(tmp_path, config)
    shard = tmp_path / "results/records/d/train/00000-00000.h5"
    copy = shutil.copy2(shard, shard.with_name("00000-00007.h5"))
    config["datasets"]["d"]["window"] = 500
    done = seqmill_run(tmp_path, config, check=False)
    assert done.returncode == 1 and "needs results/records/d/train/00000-00007.h5," in done.stdout
    assert copy.read_bytes() == shard.read_bytes()


@pytest.mark.slow
def test_a_module_stops_at_a_users_file_too(tmp_path):
    planted = plant(tmp_path / "results", ["report.html"])
    (tmp_path / "Snakefile").write_text(
        f"module seqmill:\n    snakefile: {str(REPOSITORY / 'workflow/Snakefile')!r}\n"
        f"    config: {config_in(tmp_path)!r}\nuse rule * from seqmill\n"
    )
    done = run(tmp_path, sys.executable, "-m", "snakemake", "--cores", "1", "all", check=False)
    assert done.returncode == 1 and "needs results/report.html," in done.stdout
    assert_unchanged(planted)


@pytest.fixture
def two_folders(tmp_path):
    """Two working folders, whose configs differ in `window` and share their `outdir`."""
    for window in (1000, 800):
        (tmp_path / str(window)).mkdir()
        config = config_in(tmp_path / str(window), tmp_path / "results", window=window)
        (tmp_path / f"{window}/config.yaml").write_text(yaml.safe_dump(config))
    return tmp_path / "1000", tmp_path / "800", tmp_path / "results"


def longest_record(results):
    return max(row["end"] for row in rows_of(results) if row["id"].startswith("r0:0-"))


@pytest.mark.slow
def test_a_second_run_stops_at_once_and_a_killed_one_blocks_none(two_folders):
    first, second, results = two_folders
    command = [*SEQMILL, "run", "config.yaml"]
    with subprocess.Popen(command, cwd=first, start_new_session=True) as process:
        while process.poll() is None and not (results / "receipts").exists():
            time.sleep(0.01)
        os.killpg(process.pid, signal.SIGSTOP)
        try:
            done = run(second, *command, check=False)
        finally:
            os.killpg(process.pid, signal.SIGKILL)
    assert done.returncode == 1 and "Running" not in done.stdout
    assert f"another run (process {process.pid} on" in done.stdout
    snakemake(first, None, "--configfile", "config.yaml", "--rerun-incomplete")
    assert longest_record(results) == 1000


@pytest.mark.slow
def test_runs_that_take_turns_from_two_folders_each_get_their_own_rows(two_folders):
    first, second, results = two_folders
    for folder in (first, second, first):
        run(folder, *SEQMILL, "run", "config.yaml")
        assert longest_record(results) == int(folder.name)


@pytest.mark.slow
def test_results_that_were_copied_without_times_or_hidden_files_are_recognised(tmp_path):
    config = config_in(tmp_path)
    seqmill_run(tmp_path, config)
    hidden = shutil.ignore_patterns(".*")
    shutil.copytree(tmp_path / "results", tmp_path / "copy", False, hidden, shutil.copyfile)
    config["datasets"]["d"]["window"] = 800
    seqmill_run(tmp_path, config | {"outdir": "copy"})
    assert longest_record(tmp_path / "copy") == 800
