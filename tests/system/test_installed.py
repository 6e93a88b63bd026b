"""seqmill away from its clone: installed, or as a module of another workflow."""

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
    """With no cache of kernels, and with the environment's programs not on PATH."""
    seqmill = [*OBEYING_MODES, environment / "bin/seqmill"]
    clean = {"PATH": "/usr/bin:/bin", "HOME": str(folder)}
    run(folder, *seqmill, "init", "demo", env=clean)
    said = run(folder / "demo", *seqmill, "run", "config.yaml", *options, env=clean).stdout
    assert "train with vocab_size 1024, max_length 512" in said
    assert (
        "match the manifest"
        in run(folder / "demo", *seqmill, "verify", "results", env=clean).stdout
    )
    return result_bytes(folder / "demo/results")


def test_a_read_only_wheel_runs_the_example(tmp_path, example):
    run(tmp_path, UV, "build", "--out-dir", "dist", REPOSITORY)
    environment = install(tmp_path, next(tmp_path.glob("dist/*.whl")))
    run(tmp_path, "find", environment, "-type", "d", "-exec", "chmod", "a-w", "{}", "+")
    assert run(tmp_path, *OBEYING_MODES, "touch", environment / "new", check=False).returncode
    try:
        assert run_example(tmp_path, environment) == result_bytes(example)
    finally:
        run(tmp_path, "find", environment, "-type", "d", "-exec", "chmod", "u+w", "{}", "+")
    assert list(tmp_path.glob(".cache/numba/**/*.nbc"))


def test_a_git_install_gives_the_same_bytes_on_one_core(tmp_path, example):
    environment = install(tmp_path, f"seqmill @ git+{REPOSITORY.as_uri()}")
    made = run_example(tmp_path, environment, "--profile", "profiles/laptop", "--cores", "1")
    assert made == result_bytes(example)


def test_the_workflow_is_a_module_of_another(tmp_path):
    fasta(tmp_path, {"a": random_dna(500)})
    (tmp_path / "Snakefile").write_text(f"""
own = {{
    "datasets": {{"d": {{"format": "fasta", "alphabet": "dna", "path": "in.fa"}}}},
    "tokenizers": {{"t": {{"type": "bpe", "vocab_size": 20}}}},
    "outputs": {{"o": {{"dataset": "d", "tokenizer": "t"}}}},
}}

module seqmill:
    snakefile: {str(REPOSITORY / "workflow/Snakefile")!r}
    config: own

use rule * from seqmill as seqmill_*

rule mine:
    default_target: True
    input: rules.seqmill_all.input
    output: touch("done")
""")
    command = [sys.executable, "-m", "snakemake", "--cores", "2"]
    run(tmp_path, *command)
    assert rows_of(tmp_path / "results")[0]["sequence"] == random_dna(500)
    assert (tmp_path / "done").exists()

    shutil.rmtree(tmp_path / "results")
    fasta(tmp_path, {"a": "AC?T"})
    assert "'?' at position 3" in run(tmp_path, *command, check=False).stdout
