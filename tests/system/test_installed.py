"""seqmill away from its clone: installed, or as a module of another workflow."""

import json
import os
import shutil
import sys
from pathlib import Path

import pytest

from helpers import fasta, random_dna, result_bytes, rows_of, run
from shared_data import REPOSITORY

pytestmark = pytest.mark.system
UV = Path(sys.executable).with_name("uv")
# Root writes to read-only folders unless it gives up this power.
OBEYING_MODES = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []


def install(folder, requirement):
    run(folder, UV, "venv", "--python", sys.executable, "environment")
    options = ["--python", "environment/bin/python", "--compile-bytecode"]
    run(
        folder,
        UV,
        "pip",
        "install",
        *options,
        "--constraint",
        REPOSITORY / "requirements.lock",
        requirement,
    )
    return folder / "environment"


def run_example(folder, environment, *options):
    """With the environment's programs not on PATH. Gives what it printed, and the results."""
    seqmill = [*OBEYING_MODES, environment / "bin/seqmill"]
    clean = {"PATH": "/usr/bin:/bin", "HOME": str(folder)}
    run(folder, *seqmill, "init", "demo", env=clean)
    said = run(folder / "demo", *seqmill, "run", "config.yaml", *options, env=clean).stdout
    return said, result_bytes(folder / "demo/results")


def test_a_read_only_wheel_compiles_its_kernels_elsewhere(tmp_path, example):
    run(tmp_path, UV, "build", "--out-dir", "dist", REPOSITORY)
    environment = install(tmp_path, next(tmp_path.glob("dist/*.whl")))
    run(tmp_path, "find", environment, "-type", "d", "-exec", "chmod", "a-w", "{}", "+")
    assert run(tmp_path, *OBEYING_MODES, "touch", environment / "new", check=False).returncode
    try:
        _, made = run_example(tmp_path, environment, "results/outputs/splice_k6/stats.json")
        assert len(made) > 10 and made.items() <= result_bytes(example).items()
    finally:
        run(tmp_path, "find", environment, "-type", "d", "-exec", "chmod", "u+w", "{}", "+")
    assert list(tmp_path.glob(".cache/numba/**/*.nbc"))


def test_a_git_install_gives_the_same_bytes_on_one_core(tmp_path, example):
    environment = install(tmp_path, f"seqmill @ git+{REPOSITORY.as_uri()}")
    # The wheel's test and conda's compile kernels anew, which need not be done again.
    (package,) = environment.glob("lib/*/site-packages/seqmill")
    for kernel in (REPOSITORY / "workflow/seqmill").rglob("*.nbc"):
        shutil.copy(kernel, package / kernel.relative_to(REPOSITORY / "workflow/seqmill"))
    said, made = run_example(tmp_path, environment, "--profile", "profiles/laptop", "--cores", "1")
    assert made == result_bytes(example) and "train with vocab_size 1024, max_length 512" in said
    verified = run(tmp_path / "demo", environment / "bin/seqmill", "verify", "results")
    assert "match the manifest" in verified.stdout


def with_module(folder, snakefile):
    """Write a workflow that has seqmill as a module, and its input."""
    fasta(folder, {"a": random_dna(500)})
    (folder / "Snakefile").write_text(f"""
own = {{
    "datasets": {{"d": {{"format": "fasta", "alphabet": "dna", "path": "in.fa"}}}},
    "tokenizers": {{"t": {{"type": "kmer", "k": 1}}}},
    "outputs": {{"o": {{"dataset": "d", "tokenizer": "t", "export": "megatron"}}}},
}}

module seqmill:
    snakefile: {snakefile}
    config: own

use rule * from seqmill as seqmill_*

rule mine:
    default_target: True
    input: rules.seqmill_all.input
    output: touch("done")
""")


@pytest.mark.parametrize("source", ['gitfile("tagged"', 'github("lab/seqmill"'])
def test_a_module_from_git_runs_the_code_of_its_tag(tmp_path, source):
    """Git is told to find GitHub's address in a folder here, so no network is used."""
    tagged = tmp_path / "tagged"
    for name in ("workflow", "envs"):
        shutil.copytree(REPOSITORY / name, tagged / name, ignore=shutil.ignore_patterns("*.pyc"))
    with (tagged / "workflow/seqmill/__init__.py").open("a") as module:
        module.write('__version__ = "tagged"\n')
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for command in (["init"], ["add", "."], ["commit", "-m", "all"], ["tag", "v1"]):
        run(tagged, *git, *command)
    shutil.rmtree(tagged / "workflow")

    with_module(tmp_path, f'{source}, path="workflow/Snakefile", tag="v1")')
    environment = os.environ | {
        "XDG_CACHE_HOME": str(tmp_path / "cache"),
        "GIT_ALLOW_PROTOCOL": "file",
        "GIT_CONFIG_COUNT": "1",
        "GIT_CONFIG_KEY_0": f"url.{tagged.as_uri()}.insteadOf",
        "GIT_CONFIG_VALUE_0": "https://github.com/lab/seqmill",
    }
    command = [sys.executable, "-m", "snakemake", "--cores", "2", "--scheduler", "greedy"]
    run(tmp_path, *command, env=environment)
    assert rows_of(tmp_path / "results")[0]["sequence"] == random_dna(500)
    manifest = json.loads((tmp_path / "results/manifest.json").read_text())
    assert manifest["versions"]["seqmill"] == "tagged"
    assert "Nothing to be done" in run(tmp_path, *command, env=environment).stdout


def test_the_workflow_is_a_module_of_another(tmp_path):
    with_module(tmp_path, repr(str(REPOSITORY / "workflow/Snakefile")))
    command = [sys.executable, "-m", "snakemake", "--cores", "2", "--scheduler", "greedy"]
    run(tmp_path, *command)
    assert rows_of(tmp_path / "results")[0]["sequence"] == random_dna(500)
    assert (tmp_path / "done").exists()

    shutil.rmtree(tmp_path / "results")
    fasta(tmp_path, {"a": "AC?T"})
    assert "'?' at position 3" in run(tmp_path, *command, check=False).stdout
