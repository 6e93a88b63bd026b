"""What a change makes again, and what it leaves alone."""

import hashlib
import json
import os
import re
import shutil
import subprocess
import sys
import time

import pytest
import yaml

from helpers import (
    LETTERS,
    fasta,
    random_dna,
    result_bytes,
    rows_of,
    run,
    seqmill_run,
    snakemake,
    stats_of,
)
from seqmill import SeqmillError, cli
from seqmill.base.ledger import sha256
from seqmill.base.run_lock import release_locks, take_lock
from seqmill.steps.manifest import _hashed_by_this_run
from shared_data import REPOSITORY
from step_calls import Steps, run_steps

pytestmark = pytest.mark.slow


def genome(records, seed=0):
    return {f"r{n}": random_dna(1000, seed + n) for n in range(records)}


def config_in(folder):
    fasta(folder, genome(4), "train.fa")
    fasta(folder, genome(1, 50), "test.fa")
    return {
        "shard_size": 2000,
        "datasets": {
            "d": {
                "format": "fasta",
                "alphabet": "dna",
                "path": {"train": "train.fa", "test": "test.fa"},
            }
        },
        "tokenizers": {"t": {"type": "bpe", "vocab_size": 50}},
        "outputs": {
            "o": {
                "dataset": "d",
                "tokenizer": "t",
                "max_length": 64,
                "export": ["dnabert", "megatron"],
            }
        },
    }


def jobs_run(folder, config, start=snakemake, *options):
    """The logs that a run writes, as `step` or `step split`, but for those that always follow."""
    shutil.rmtree(folder / "results/logs", ignore_errors=True)
    start(folder, config, *options)
    logs = (folder / "results/logs").glob("*/*.log")
    names = {
        " ".join([log.parent.name, *{"train", "test"} & set(log.stem.split(","))]) for log in logs
    }
    return {
        name for name in names if name.split()[0] in ("extract", "train", "encode", "export")
    } or names


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("finished")
    config = config_in(folder)
    snakemake(folder, config)
    return folder, config


@pytest.fixture
def project(finished, tmp_path):
    """A copy, which is up to date in its new place."""
    shutil.copytree(finished[0], tmp_path, dirs_exist_ok=True)
    return tmp_path, json.loads(json.dumps(finished[1]))


ENCODED = {"encode train", "encode test", "export train", "export test"}


def test_a_second_run_does_nothing(project):
    assert jobs_run(*project) == set()


def test_another_test_file_leaves_training_alone_even_if_it_is_older(project):
    folder, config = project
    fasta(folder, genome(1, 99), "test.fa")
    os.utime(folder / "test.fa", (0, 0))
    assert jobs_run(folder, config) == {"extract test", "encode test", "export test"}
    assert rows_of(folder / "results", "test")[0]["sequence"][:20] == random_dna(20, 99)


def test_shorter_input_and_a_dropped_split_leave_nothing_stale(project, tmp_path_factory):
    fresh = tmp_path_factory.mktemp("fresh")
    project[1]["datasets"]["d"]["path"] = "train.fa"
    for folder in (project[0], fresh):
        fasta(folder, genome(1), "train.fa")
        snakemake(folder, project[1])
    assert result_bytes(project[0] / "results") == result_bytes(fresh / "results")


def test_deleted_shards_are_made_again(project):
    folder, config = project
    before = result_bytes(folder / "results")
    (folder / "results/records/d/test/00000-00000.h5").unlink()
    (folder / "results/outputs/o/shards/train/00000-00001.h5").unlink()
    assert jobs_run(folder, config) >= {"extract test", "encode train"}
    assert result_bytes(folder / "results") == before


@pytest.mark.parametrize("options", [[], ["--forcerun", "extract"]], ids=["edited", "forced"])
def test_several_splits_are_extracted_again_in_one_run(project, options):
    folder, config = project
    if not options:
        fasta(folder, genome(7, 10), "train.fa")
        fasta(folder, genome(3, 60), "test.fa")
    snakemake(folder, config, *options, cores=1)
    paths = {split: str(folder / f"{split}.fa") for split in ("train", "test")}
    entries = config["datasets"]["d"] | {"path": paths}, config["tokenizers"]["t"]
    fresh = run_steps(folder / "fresh", *entries, config["outputs"]["o"], shard_size=2000)
    assert result_bytes(folder / "results") == result_bytes(fresh)


def test_lost_companion_files_are_made_again_and_edited_results_draw_a_warning(project):
    folder, config = project
    results = folder / "results"
    before = result_bytes(results)
    (results / "outputs/o/megatron/test.idx").unlink()
    (results / "tokenizers/t/training.json").unlink()
    assert "Warning" not in snakemake(folder, config).stdout
    assert result_bytes(results) == before

    (results / "outputs/o/dnabert/test.txt").write_text("edited")
    assert "has changed outputs/o/dnabert/test.txt in" in snakemake(folder, config).stdout
    assert cli.main(["verify", str(results)]) == 1


def test_a_changed_key_reaches_results_that_were_moved(project):
    folder, config = project
    (folder / "results").rename(folder / "moved")
    config["tokenizers"]["t"]["vocab_size"] = 40
    assert "Rule: extract" not in snakemake(folder, config | {"outdir": "moved"}).stdout
    assert stats_of(folder / "moved")["vocab_size"] == 40


def test_edited_code_reruns_nothing_and_a_steps_new_version_only_that_step(project):
    folder, config = project
    for name in ("workflow", "envs"):
        shutil.copytree(REPOSITORY / name, folder / "clone" / name)
    package = folder / "clone/workflow/seqmill"
    for name in ("steps/extract.py", "steps/encode.py"):
        with (package / name).open("a") as module:
            module.write("EDITED = True\n")
    with (package / "jobs/outputs.py").open("a") as module:
        module.write("Export.version += 1\n")

    def from_the_copy(folder, config, *more):
        options = ["-s", "clone/workflow/Snakefile", "--configfile", "config.yaml", "--cores", "2"]
        run(folder, sys.executable, "-m", "snakemake", *options, *more)

    assert jobs_run(folder, config, from_the_copy, "--rerun-triggers", "mtime", "params") == set()
    assert jobs_run(folder, config, from_the_copy) == {"export train", "export test"}


def test_rerun_triggers_put_a_rerun_off_and_jobs_that_run_get_the_new_config(project):
    folder, config = project
    config["tokenizers"]["t"]["vocab_size"] = 40
    config["outputs"]["o"]["max_length"] = 32
    (folder / "results/outputs/o/shards/test/00000-00000.h5").unlink()
    only_times = ("--rerun-triggers", "mtime")
    assert jobs_run(folder, config, snakemake, *only_times) == {"encode test", "export test"}
    assert max(len(row["input_ids"]) for row in rows_of(folder / "results", "test")) == 32
    assert jobs_run(folder, config) == {"train", *ENCODED}
    assert stats_of(folder / "results")["vocab_size"] == 40


def test_touch_declines_a_rerun_for_good(project):
    folder, config = project
    before = result_bytes(folder / "results")
    config["datasets"]["d"]["on_error"] = "skip"
    config["tokenizers"]["t"]["min_frequency"] = 3
    seqmill_run(folder, config, "--touch")
    assert jobs_run(folder, config) == set()
    assert result_bytes(folder / "results") == before


def test_delete_all_output_deletes_the_shards_too_and_none_of_the_users_files(project):
    folder, config = project
    (folder / "results/records/d/train/mine.h5").write_text("mine")
    before = result_bytes(folder / "results")
    snakemake(folder, config, "--delete-all-output", "--dry-run")
    assert result_bytes(folder / "results") == before
    snakemake(folder, config, "--delete-all-output")
    assert list(result_bytes(folder / "results")) == ["records/d/train/mine.h5"]


def test_the_manifest_lists_everything_and_verify_names_what_differs(project, capsys):
    results = project[0] / "results"
    manifest = json.loads((results / "manifest.json").read_text())
    contents = result_bytes(results) | {"report.html": (results / "report.html").read_bytes()}
    assert manifest["results"] == {k: hashlib.sha256(v).hexdigest() for k, v in contents.items()}
    assert (
        manifest["inputs"]["test.fa"]
        == hashlib.sha256((project[0] / "test.fa").read_bytes()).hexdigest()
    )
    assert manifest["config"]["tokenizers"]["t"]["min_frequency"] == 2
    assert all(manifest["versions"][name] for name in ("seqmill", "snakemake", "numba", "h5py"))
    assert cli.main(["verify", str(results)]) == 0

    (results / "outputs/o/dnabert/test.txt").write_text("edited")
    (results / "outputs/o/dnabert/more.txt").write_text("")
    (results / "tokenizers/t/vocab.txt").unlink()
    capsys.readouterr()
    assert cli.main(["verify", str(results)]) == 1
    assert capsys.readouterr().out.splitlines()[:3] == [
        "outputs/o/dnabert/more.txt: not in the manifest",
        "outputs/o/dnabert/test.txt: changed",
        "tokenizers/t/vocab.txt: missing",
    ]


def snapshot(folder):
    files = (path for path in folder.rglob("*") if ".snakemake" not in path.parts)
    return {path: path.stat().st_mtime_ns for path in files if path != folder / "config.yaml"}


def test_commands_that_only_look_change_nothing(project):
    folder, config = project
    (folder / "results/outputs/o/megatron/train.idx").rename(folder / "train.idx")
    other = config | {"shard_size": 500, "tokenizers": {"t": {"type": "bpe", "vocab_size": 40}}}
    before = snapshot(folder)
    for option in ("--summary", "--list-rules", "--dry-run"):
        snakemake(folder, other, option)
    snakemake(folder, other | {"outdir": "{new}"}, "--dry-run")
    assert snapshot(folder) == before
    assert jobs_run(folder, config) == {"export train"}


def test_a_split_that_is_half_replaced_keeps_its_files_and_does_not_open(project):
    folder, config = project
    before = set(result_bytes(folder / "results"))
    config["outputs"]["o"]["max_length"] = 32
    snakemake(folder, config, "results/outputs/o/shards/train/00000-00000.h5")
    assert before <= set(result_bytes(folder / "results"))
    with pytest.raises(SeqmillError, match="replaced only part of the split 'train'"):
        rows_of(folder / "results")
    snakemake(folder, config)
    assert max(len(row["input_ids"]) for row in rows_of(folder / "results")) == 32


def test_exports_follow_shards_that_changed_under_an_unchanged_index(tmp_path):
    config = {
        "datasets": {"d": fasta(tmp_path, {"a": "ACGT"})},
        "tokenizers": {"t": {"type": "kmer", "k": 3}},
        "outputs": {"o": {"dataset": "d", "tokenizer": "t", "export": "dnabert"}},
    }
    seqmill_run(tmp_path, config)
    fasta(tmp_path, {"a": "TTGA"})
    seqmill_run(tmp_path, config, "results/outputs/o/shards/train/index.json")
    seqmill_run(tmp_path, config)
    assert (tmp_path / "results/outputs/o/dnabert/train.txt").read_text() == "TTG TGA\n"


def test_one_changed_file_of_several_is_extracted_and_encoded_alone(tmp_path):
    for name in "ab":
        fasta(tmp_path, genome(2, ord(name)), f"{name}.fa")
    config = {
        "shard_size": 2000,
        "datasets": {"d": {"format": "fasta", "alphabet": "dna", "path": "*.fa"}},
        "tokenizers": {"t": {"type": "kmer", "k": 3}},
        "outputs": {"o": {"dataset": "d", "tokenizer": "t"}},
    }
    seqmill_run(tmp_path, config)
    before = snapshot(tmp_path)
    fasta(tmp_path, genome(2), "b.fa")
    seqmill_run(tmp_path, config)
    shards = [path for path in before if path.suffix == ".h5"]
    changed = [path.name for path in shards if path.stat().st_mtime_ns != before[path]]
    assert (len(shards), changed) == (4, ["00001-00000.h5"] * 2)


def test_an_input_that_is_replaced_during_a_run_stops_it_and_is_read_anew(project):
    folder, config = project
    config["outputs"]["o"]["max_length"] = 32
    (folder / "config.yaml").write_text(yaml.safe_dump(config))
    command = [sys.executable, "-m", "seqmill", "run", "config.yaml"]
    with subprocess.Popen(command, cwd=folder, stderr=subprocess.PIPE, text=True) as process:
        assert process.stderr.readline() == "Running\n"
        fasta(folder, genome(1, 99), "test.fa")
        assert "test.fa changed while the run was going on" in process.stderr.read()
    assert process.returncode == 1
    seqmill_run(folder, config)
    assert rows_of(folder / "results", "test")[0]["sequence"][:20] == random_dna(20, 99)


def test_a_result_that_was_damaged_at_an_unchanged_time_stays_out_of_the_manifest(project):
    folder, config = project
    export = folder / "results/outputs/o/megatron/train.bin"
    whole, status = export.read_bytes(), export.stat()
    export.write_bytes(whole[::-1])
    os.utime(export, ns=(status.st_atime_ns, status.st_mtime_ns))
    config["outputs"]["o"]["export"].append("nanogpt")
    done = seqmill_run(folder, config, check=False)
    assert done.returncode == 1
    assert "no longer as written: outputs/o/megatron/train.bin. Delete" in done.stdout
    assert not (folder / "results/manifest.json").exists()
    export.unlink()
    seqmill_run(folder, config)
    assert export.read_bytes() == whole


def test_the_manifest_hashes_again_all_but_this_runs_untouched_results(tmp_path):
    steps = Steps(tmp_path, fasta(tmp_path, {"a": "ACGT"}), LETTERS)
    shard = steps.results / "records/d/train/00000-00000.h5"

    def start_a_run():
        take_lock(steps.results)
        release_locks()
        time.sleep(0.02)  # file times are coarse

    start_a_run()
    steps.extract()
    steps.train()
    assert _hashed_by_this_run(steps.results)[shard] == sha256(shard)
    time.sleep(0.02)
    status = shard.stat()
    shard.write_bytes(shard.read_bytes()[::-1])
    os.utime(shard, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert _hashed_by_this_run(steps.results) and shard not in _hashed_by_this_run(steps.results)
    start_a_run()
    assert not _hashed_by_this_run(steps.results)


def test_an_emptied_file_gets_one_message(project):
    folder, config = project
    before = result_bytes(folder / "results")
    names = ["records/d/train/index.json", "outputs/o/stats.json", "manifest.json"]
    for path in (folder / "results" / name for name in names):
        whole = path.read_bytes()
        path.write_bytes(b"")
        said = seqmill_run(folder, config, check=False).stdout.strip()
        name = path.relative_to(folder)
        assert said == f"Error: {name} is empty. Delete it and run again, which makes it anew."
        path.write_bytes(whole)
    for name in names:
        (folder / "results" / name).unlink()
    seqmill_run(folder, config)
    assert result_bytes(folder / "results") == before


def test_the_plots_are_in_snakemakes_report(project):
    snakemake(*project, "--report", "all.html", cores=None)
    assert {"row_lengths", "compression"} <= set(
        re.findall(r"\w+", (project[0] / "all.html").read_text())
    )


def test_environments_pin_the_versions_of_the_lock_file():
    from seqmill.wiring.versions import pinned

    lines = (REPOSITORY / "requirements.lock").read_text().splitlines()
    # The environments have Python 3.12.
    locked = dict(line.split()[0].split("==") for line in lines if "< '3.12'" not in line)
    for path in (REPOSITORY / "envs").iterdir():
        spec = yaml.safe_load(path.read_text())
        assert spec["channels"] == ["conda-forge"]
        assert spec["dependencies"][0] == "python=3.12"
    libraries = {name: version for name, version in pinned().items() if name != "python"}
    assert {"numpy", "pandas", "isal"} < set(libraries)
    assert libraries == {name: locked[name] for name in libraries}
    pins = {word for path in (REPOSITORY / "envs").iterdir() for word in path.read_text().split()}
    assert sum("=" in word for word in pins) == len(pinned())  # none has two versions
