"""Human splice windows, as other programs wrote and read them."""

import gzip

import h5py
import numpy as np
import pytest

from helpers import rows_of, stats_of, unpacked
from shared_data import REPOSITORY, shared_file
from step_calls import run_steps

ACCEPTOR, DONOR = 1, 2
TOKENIZERS = {
    "overlapping": {"type": "kmer", "k": 6},
    "adjacent": {"type": "kmer", "k": 6, "overlapping": False},
    "bpe": {"type": "bpe", "vocab_size": 1000},
}


def dataset(path, **keys):
    return {"format": "hdf5", "alphabet": "dna", "path": str(path), **keys}


@pytest.mark.parametrize("shard_size", [32_000_000, 50_000])
def test_conll_equals_dnaberts_script(tmp_path, shard_size):
    windows = dataset(unpacked("dna/string_windows.h5.gz", tmp_path), context_label=0)
    results = run_steps(
        tmp_path, windows, TOKENIZERS["overlapping"], {"export": ["conll"]}, shard_size=shard_size
    )
    expected = gzip.decompress(shared_file("dna/string_windows.k6.expected.txt.gz").read_bytes())
    assert (results / "outputs/o/conll/train.txt").read_bytes() == expected


@pytest.mark.parametrize("k", [3, 6])
def test_kmer_vocabulary_equals_dnaberts(tmp_path, k):
    example = dataset(REPOSITORY / "config/example/splice_test.h5")
    results = run_steps(tmp_path, example, {"type": "kmer", "k": k})
    expected = shared_file(f"tokenizers/dnabert_vocab_{k}.txt").read_text()
    assert (results / "tokenizers/t/vocab.txt").read_text().split() == expected.split()


def splice_sites(row):
    """Each site's class and position in its record, once its motif is checked."""
    sequence, start = row["sequence"], row["offsets"][row["offsets"][:, 1] > 0][0, 0]
    for site in np.flatnonzero(row["base_labels"] > 0):
        if row["base_labels"][site] == DONOR:
            assert sequence[site + 1 : site + 3] in ("GT", "GC")
        else:
            assert sequence[site - 2 : site] == "AG"
        yield row["base_labels"][site], start + site


@pytest.mark.parametrize("tokenizer", TOKENIZERS)
@pytest.mark.parametrize("name", ["string_windows_padded", "onehot_windows"])
@pytest.mark.parametrize("context", [None, 30])
def test_no_label_moves(tmp_path, name, tokenizer, context):
    path = unpacked(f"dna/{name}.h5.gz", tmp_path)
    output = {"context": context, "drop_empty": False}
    results = run_steps(tmp_path, dataset(path), TOKENIZERS[tokenizer], output)
    with h5py.File(path) as file:
        y = file["Y0"][0]
    assert (y.sum(axis=2) == 0).any()

    kept = 0
    for row, labels in zip(rows_of(results), y, strict=True):
        margin = (len(row["base_labels"]) - len(labels)) // 2
        expected = np.where(labels.any(axis=1), labels.argmax(axis=1), -100)
        assert (
            row["base_labels"].tolist() == np.pad(expected, margin, constant_values=-100).tolist()
        )
        starts, ends = row["offsets"].T
        for label, site in splice_sites(row):
            over = (
                starts == site if tokenizer == "overlapping" else (starts <= site) & (site < ends)
            )
            assert row["labels"][over].tolist() == [label]
            kept += 1
    assert kept == y[..., 1:].sum() > 300
    assert sum(sites["kept"] for sites in stats_of(results)["total"]["sites"].values()) == kept


def test_example_has_its_sites_on_the_motifs(tmp_path):
    paths = {s: str(REPOSITORY / f"config/example/splice_{s}.h5") for s in ("train", "test")}
    results = run_steps(tmp_path, dataset("") | {"path": paths}, TOKENIZERS["adjacent"])
    for split in paths:
        classes = [label for row in rows_of(results, split) for label, _ in splice_sites(row)]
        assert classes.count(ACCEPTOR) == classes.count(DONOR) > 0
