"""Measuring and dropping the held-out DNA records that `train` has too."""

import json
import random
import warnings

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import dna
from genome_files import reverse_complement, tabbed, written
from helpers import (
    LETTERS,
    fasta,
    hdf5,
    plain,
    random_dna,
    result_bytes,
    rows_of,
    seqmill_run,
    source,
    stats_of,
)
from seqmill import SeqmillError
from seqmill.base.arrays import Ragged
from seqmill.splits.leakage import shares
from seqmill.store.figures.leakage import BASELINES, K
from shared_data import shared_file
from step_calls import run_steps

TRAIN = random_dna(3000, "train")
TEST = {
    "copy": TRAIN[100:300],
    "fresh": random_dna(200, 1),
    "reversed": reverse_complement(TRAIN[500:700]),
    "half": TRAIN[900:1000] + "N" * 50 + random_dna(100, 2),
    "third": TRAIN[1200:1270] + "N" + random_dna(140, 3),
    "short": TRAIN[:20],
}


def plain_share(record, mask, train):
    """The measure as the docs define it, with a set of strings."""
    strands = [*train, *map(reverse_complement, train)]
    known = {text[at : at + K] for text in strands for at in range(len(text) - K + 1)}
    starts = [at for at in range(len(record) - K + 1) if "N" not in record[at : at + K]]
    found = {base for at in starts if record[at : at + K] in known for base in range(at, at + K)}
    counted = {at for at, letter in enumerate(record) if letter != "N" and not mask[at]}
    return len(found & counted) / len(counted) if starts and counted else None


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.randoms(use_true_random=True), st.sampled_from([50, 700, 10**6]), st.booleans())
def test_the_kernel_equals_a_set_of_strings(draws, most_indexed, has_mask):
    pool = "".join(draws.choices("ACGT", k=1500)) + "A" * 60 + "AT" * 40

    def record():
        pieces = []
        for _ in range(draws.randint(1, 4)):
            start, length = draws.randrange(len(pool)), draws.choice([1, 20, 21, 22, 60, 1100])
            piece = pool[start : start + length]
            pieces += [draws.choice([piece, reverse_complement(piece), piece[::-1], "N"])]
        return "".join(pieces)

    def shards(most):
        return [[record() for _ in range(draws.randint(1, 5))] for _ in range(most)]

    train, held_out = shards(draws.randint(0, 3)), shards(draws.randint(1, 3))
    masks = [[[has_mask and draws.random() < 0.3 for _ in r] for r in own] for own in held_out]
    inputs = [
        shares.in_memory(Ragged.of_strings(own), np.concatenate(mask).astype(np.int8))
        for own, mask in zip(held_out, masks, strict=True)
    ]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(shares, "MOST_INDEXED", most_indexed)
        found = shares.found_shares(inputs, [lambda s=s: Ragged.of_strings(s) for s in train])
    every = [text for own in train for text in own]
    assert [[None if np.isnan(share) else share for share in own] for own in found] == [
        [plain_share(*pair, every) for pair in zip(own, mask, strict=True)]
        for own, mask in zip(held_out, masks, strict=True)
    ]


def two_files(folder, test=TEST, train=TRAIN, **keys):
    paths = {"train": fasta(folder, {"t": train}, "train.fa"), "test": fasta(folder, test)}
    return paths["test"] | {"path": {name: own["path"] for name, own in paths.items()}} | keys


def leakage_of(results):
    return stats_of(results)["splits"]["test"]["leakage"]


def test_leakage_is_measured_by_default_and_changes_no_row(tmp_path):
    results = run_steps(tmp_path, two_files(tmp_path), LETTERS)
    assert leakage_of(results) == {
        "records": 6,
        "mean_length": 180,
        "threshold": 0.5,
        "measured": 6,
        "leaked": 3,
        "near_copies": 2,
        "unmeasurable": 1,
        "dropped": 0,
        "histogram": [1, 0, 0, 1, 0, 1, 0, 0, 0, 2],
    }
    ignored = run_steps(tmp_path / "b", two_files(tmp_path, leakage="ignore"), LETTERS)
    assert "leakage" not in stats_of(ignored)["splits"]["test"]
    assert plain(rows_of(results, "test")) == plain(rows_of(ignored, "test"))


@settings(max_examples=80, derandomize=True, deadline=None)
@given(st.randoms(use_true_random=True), st.sampled_from([50, 10**6]))
def test_proteins_are_measured_in_12_mers_on_one_strand(draws, most_indexed):
    pool = "".join(draws.choices("ACDEFGHIKLMNPQRSTUVWY", k=1200)) + random_dna(100)

    def record():
        spans = ((draws.randrange(1300), draws.choice([1, 11, 12, 13, 1100])) for _ in range(3))
        pieces = (pool[start : start + length] for start, length in spans)
        return "".join(draws.choice([piece, piece[::-1], "X"]) for piece in pieces)

    def share(text):
        starts = [at for at in range(len(text) - 11) if "X" not in text[at : at + 12]]
        hits = (at for at in starts if any(text[at : at + 12] in other for other in train))
        found = {residue for at in hits for residue in range(at, at + 12)}
        return len(found) / len(text.replace("X", "")) if starts else None

    train = [record(), record(), reverse_complement(random_dna(100))]
    test = [record(), record(), record(), random_dna(100)]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(shares, "MOST_INDEXED", most_indexed)
        held_out = [shares.in_memory(Ragged.of_strings(test))]
        (found,) = shares.found_shares(held_out, [lambda: Ragged.of_strings(train)], "protein")
    assert [None if np.isnan(value) else value for value in found] == [*map(share, test)]


def test_every_format_is_measured(tmp_path):
    test, expected = [TRAIN[100:300], random_dna(200, 1)], {"measured": 2, "leaked": 1}
    writers = {
        "table": lambda name, texts: source(
            tmp_path, f"{name}.csv", "\n".join(["sequence", *texts]), "table", "dna"
        ),
        "text": lambda name, texts: source(tmp_path, name, "\n".join(texts), "text", "dna"),
        "hdf5": lambda name, texts: hdf5(tmp_path, f"{name}.h5", X0=np.array(texts, "S")),
    }
    for name, write in writers.items():
        files = {"train": write("train", [TRAIN]), "test": write("test", test)}
        dataset = files["test"] | {"path": {split: own["path"] for split, own in files.items()}}
        found = leakage_of(run_steps(tmp_path / name, dataset, LETTERS))
        assert expected.items() <= found.items(), name


def test_masked_bases_are_left_out_of_the_share(tmp_path):
    test = {"repeat": TRAIN[:150].lower() + random_dna(50, 1), "masked": TRAIN[200:300].lower()}
    for soft_mask, expected in ((False, (2, 0)), (True, (0, 1))):
        dataset = two_files(tmp_path, test, soft_mask=soft_mask)
        found = leakage_of(run_steps(tmp_path, dataset, LETTERS))
        assert (found["leaked"], found["unmeasurable"]) == expected


@pytest.mark.parametrize(
    ("threshold", "gone"), [(0.5, ["copy", "reversed", "half"]), (0.9, ["copy", "reversed"])]
)
def test_drop_lists_what_it_leaves_out_and_no_tokenizer_sees_it(tmp_path, threshold, gone):
    dataset = two_files(tmp_path, leakage={"action": "drop", "threshold": threshold})
    with pytest.warns(UserWarning, match=f"left {len(gone)} of 6 records.*Repeat-rich records"):
        results = run_steps(tmp_path, dataset, LETTERS, shard_size=300)
    assert [row["id"] for row in rows_of(results, "test")] == [n for n in TEST if n not in gone]
    assert [row["sequence"] for row in rows_of(results)] == [TRAIN]
    lines = (results / "records/d/test/leaked.txt").read_text().splitlines()
    assert [line.split("\t")[0] for line in lines] == gone
    assert lines[0].split("\t")[1] == "1.000" and leakage_of(results)["dropped"] == len(gone)

    test = {"copy": TRAIN[:200].replace("T", "A") + "N", "fresh": random_dna(50, 1, "ACG")}
    dataset = two_files(tmp_path, test, TRAIN.replace("T", "A"), leakage="drop")
    with pytest.warns(UserWarning, match="left 1 of 2"):
        results = run_steps(tmp_path / "char", dataset, {"type": "char"})
    assert stats_of(results)["vocab_size"] == 3  # with no N, which only the dropped record has


def test_alleles_and_strands_go_or_stay_together(tmp_path):
    held_out = random_dna(400, 5)
    genome = {"a": held_out[80:101] + "N" + held_out[:50], "b": held_out}
    changes = [
        ("b", at + 1, ".", held_out[at], "ACGTA"["ACGT".index(held_out[at]) + 1])
        for at in (90, 300)
    ]
    changes.append(("a", 11, ".", genome["a"][10], "NN"))
    vcf = written(tmp_path, "v.vcf", tabbed(*((*line, ".", ".", ".") for line in changes)))
    keys = {"variants": vcf, "window": 30, "strands": "both", "split": {"records": {"test": "b"}}}
    found = leakage_of(run_steps(tmp_path, fasta(tmp_path, genome, **keys), LETTERS))
    assert (found["measured"], found["leaked"]) == (8, 2)  # a `ref` and its reverse complement
    with pytest.warns(UserWarning, match="left 4 of 8"):
        results = run_steps(tmp_path, fasta(tmp_path, genome, leakage="drop", **keys), LETTERS)
    assert [row["start"] for row in rows_of(results, "test")] == [285] * 4


def test_a_split_that_would_be_empty_is_an_error(tmp_path):
    dataset = two_files(tmp_path, {"copy": TRAIN[:100]}, leakage="drop")
    with pytest.raises(
        SeqmillError, match=r"would leave the split 'test' empty.*50% of their bases"
    ):
        run_steps(tmp_path, dataset)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"leakage": "drop"}, "needs a split named train, and another"),
        ({"leakage": {"threshold": 1}, "format": "text", "alphabet": "text"}, "dna and protein"),
        ({"leakage": "remove"}, "leakage.*drop"),
        ({"leakage": {"threshold": 50}}, "threshold"),
        ({"leakage": ["drop"]}, "leakage"),
        ({"leakage": "drop", "split": "test"}, "split"),
    ],
)
def test_a_wrong_key_is_refused(tmp_path, keys, message):
    with pytest.raises(SeqmillError, match=message):
        run_steps(tmp_path, fasta(tmp_path, TEST) | keys)


@pytest.mark.parametrize("action", ["report", "drop"])
def test_neither_a_sample_nor_a_drop_depends_on_the_shards(tmp_path, monkeypatch, action):
    monkeypatch.setattr(shares, "SAMPLED_BASES", 3000)
    monkeypatch.setattr(shares, "STRETCHES", 4)
    monkeypatch.setattr(shares, "STRETCH", 50)
    draws = random.Random(0)
    test = {
        str(n): TRAIN[n * 9 : n * 9 + draws.randint(0, 300)] + random_dna(100, n) for n in range(99)
    }
    found = []
    for size in (200, 1700, 10**6):
        dataset = two_files(tmp_path, test, leakage=action, soft_mask=True)
        with warnings.catch_warnings(action="ignore"):
            results = run_steps(tmp_path / str(size), dataset, LETTERS, shard_size=size)
        found.append((stats_of(results), plain(rows_of(results, "test"))))
    assert found[0] == found[1] == found[2]
    figures = leakage_of(results)
    assert 0 < figures["leaked"] < figures["measured"]
    assert figures["measured"] == 99 if action == "drop" else 10 < figures["measured"] < 25


@pytest.mark.slow
def test_the_run_says_what_leaks_and_goes_from_drop_back_to_report(tmp_path):
    def run(action):
        config = {"datasets": {"d": two_files(tmp_path, leakage=action)}}
        config |= {
            "tokenizers": {"t": LETTERS},
            "outputs": {"o": {"dataset": "d", "tokenizer": "t"}},
        }
        return seqmill_run(tmp_path, config).stdout, (results / "report.html").read_text()

    results = tmp_path / "results"
    said, page = run("report")
    reported = result_bytes(results)
    assert "leakage in test: 3 (50.0%) of 6 records; near-copies: 2 (33.3%)" in said
    assert "1 0 0 1 0 1 0 0 0 2" in said
    assert "50.0% of the records in test leak" in page and "never comes out clean" in page
    assert "windows of 100 bases" in page
    assert (results / ".seqmill/plots/datasets/d/leakage_test.svg").exists()

    said, page = run("drop")
    assert "dropped: 3" in said and "Repeat-rich" in said and "Repeat-rich" in page
    assert len(rows_of(results, "test")) == 3
    listed = json.loads((results / "manifest.json").read_text())["results"]
    assert "records/d/test/leaked.txt" in listed

    run("report")
    assert result_bytes(results) == reported and not list(results.glob("staged/**/*.h5"))


def test_the_baselines_are_those_of_human_chrx():
    (chromosome,) = dna.read_fasta(shared_file("dna/chrX_70Mb.fa.gz"))
    train, held_out = Ragged.of_bytes([chromosome[:-4_000_000]]), chromosome[-4_000_000:]
    windows = [Ragged.of_bytes([*dna.cut([held_out], own.length)]) for own in BASELINES]
    found = shares.found_shares([*map(shares.in_memory, windows)], [lambda: train])
    assert [
        (own.length, *(round((share >= least).mean(), 2) for least in (0.5, 0.9)))
        for own, share in zip(BASELINES, found, strict=True)
    ] == BASELINES
