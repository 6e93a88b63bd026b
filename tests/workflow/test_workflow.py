"""The rules, through real Snakemake."""

import sys

import numpy as np
import pytest
import yaml

from helpers import (
    LETTERS,
    fasta,
    hdf5,
    one_hot,
    plain,
    result_bytes,
    rows_of,
    run,
    seqmill_run,
    snakemake,
    source,
    stats_of,
)
from shared_data import REPOSITORY


def test_rows_are_the_same_for_any_shard_size_and_cores(tmp_path):
    def built(name, shard_size, cores):
        config = {
            "outdir": name,
            "shard_size": shard_size,
            "datasets": {
                "d": {
                    "format": "hdf5",
                    "alphabet": "dna",
                    "path": str(REPOSITORY / "config/example/splice_train.h5"),
                }
            },
            "tokenizers": {"t": {"type": "bpe", "vocab_size": 300}},
            "outputs": {
                "o": {"dataset": "d", "tokenizer": "t", "max_length": 99, "export": ["conll"]}
            },
        }
        return snakemake(tmp_path, config, cores=cores).stdout, tmp_path / name

    said, whole = built("whole", 10**7, cores=1)
    _, sharded = built("sharded", 70_000, cores=2)
    assert len(list(sharded.glob("logs/encode/*"))) == 3
    assert plain(rows_of(whole)) == plain(rows_of(sharded))
    assert stats_of(whole) == stats_of(sharded)
    for name in ("tokenizers/t/tokenizer.json", "outputs/o/conll/train.txt"):
        assert result_bytes(whole)[name] == result_bytes(sharded)[name]
    assert "whole/outputs/o, exported as conll" in said
    assert "train with vocab_size 300, max_length 99" in said


def test_bad_input_gives_one_message_in_the_terminal(tmp_path):
    y = one_hot([[[0] * 4] * 2])
    y[0, :, 3, 1] = 1
    config = {
        "shard_size": 1,
        "datasets": {"d": hdf5(tmp_path, X0=np.array(["ACGT"] * 2, "S"), Y0=y)},
        "tokenizers": {"t": {"type": "bpe"}},
        "outputs": {"o": {"dataset": "d", "tokenizer": "t"}},
    }
    done = snakemake(tmp_path, config, check=False)
    assert done.returncode != 0
    assert done.stdout.count("has 2 ones") == 1
    assert "in.h5, record X0:" in done.stdout
    assert "Traceback" not in done.stdout
    assert result_bytes(tmp_path / "results") == {}


@pytest.mark.parametrize(
    ("label", "label_type", "name"),
    [("yes", None, "train.tsv"), ("", None, "train.txt"), ("CCH", "per_letter", "train.txt")],
)
def test_the_dnabert_export_is_named_by_the_labels(tmp_path, label, label_type, name):
    content = f"sequence,label\nACG,{label}\n"
    config = {
        "datasets": {"d": source(tmp_path, "in", content, "table", "dna", label_type=label_type)},
        "tokenizers": {"t": LETTERS},
        "outputs": {"o": {"dataset": "d", "tokenizer": "t", "export": "dnabert"}},
    }
    seqmill_run(tmp_path, config)
    assert [path.name for path in tmp_path.glob("results/outputs/o/dnabert/*")] == [name]


def test_a_bad_config_stops_before_any_job(tmp_path):
    config = {
        "datasets": {"d": fasta(tmp_path, {"a": "AC"}, windw=5)},
        "tokenizers": {"t": LETTERS},
    }
    done = snakemake(tmp_path, config, check=False)
    assert done.returncode != 0
    assert "'windw' is not known. Did you mean 'window'?" in done.stdout
    assert "Traceback" not in done.stdout
    assert not (tmp_path / "results").exists()


def test_reading_loads_neither_snakemake_nor_numba(tmp_path):
    code = (
        "import sys, seqmill; seqmill.open_output; print({'snakemake', 'numba'} & set(sys.modules))"
    )
    assert run(tmp_path, sys.executable, "-c", code).stdout == "set()\n"


@pytest.mark.slow
def test_paths_are_text_to_the_shell_and_to_snakemake(tmp_path, monkeypatch):
    odd = 'it\'s "é" $HOME {x} <y> [z] $(touch ran) `touch ran`;'
    (tmp_path / odd).mkdir()
    monkeypatch.setenv("HOME", str(tmp_path / odd))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    fasta(tmp_path / odd, {"a": "ACGT"}, f"{odd}.fa")
    fasta(tmp_path, {"b": "GGTT"}, "it's $a b.fa")
    paths = {"train": f"~/{odd}.fa", "1.5": "it's $a b.fa"}
    config = {
        "outdir": f"{odd}/out",
        "datasets": {2024: {"format": "fasta", "alphabet": "dna", "path": paths}},
        "tokenizers": {"v1.0": {"type": "bpe", "num_merges": 0}},
        "outputs": {"é.1": {"dataset": 2024, "tokenizer": "v1.0", "export": "dnabert"}},
    }
    assert f"{odd}/out/outputs/é.1" in snakemake(tmp_path, config).stdout
    assert (tmp_path / odd / "out/outputs/é.1/dnabert/1.5.txt").read_text() == "G G T T\n"
    assert rows_of(tmp_path / odd / "out", name="é.1")[0]["sequence"] == "ACGT"
    assert not list(tmp_path.rglob("ran"))


@pytest.mark.slow
def test_run_lays_a_second_config_over_the_first_and_names_a_mistyped_target(tmp_path):
    config = {"datasets": {"d": fasta(tmp_path, {"a": "AC"})}, "tokenizers": {"t": LETTERS}}
    (tmp_path / "first.yaml").write_text(yaml.safe_dump(config))
    (tmp_path / "second.yaml").write_text("outdir: other")
    command = [sys.executable, "-m", "seqmill", "run", "first.yaml", "-n"]
    said = run(tmp_path, *command, "--configfile", "second.yaml").stdout
    assert "other/tokenizers/t/tokenizer.json" in said
    said = run(tmp_path, *command, "results/outputs/x/stats.json", check=False).stdout
    assert "No rule to produce results/outputs/x/stats.json" in said
