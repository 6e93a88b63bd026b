"""Training in rounds gives the merges of training in memory, whatever its budget or its fate."""

import errno
import json
import logging
import random
import re
import shutil

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import plain_bpe
from helpers import fasta, random_dna, result_bytes, seqmill_run
from seqmill import SeqmillError
from seqmill.base.arrays import bounds_of
from seqmill.bpe.rounds import train as rounds
from seqmill.bpe.rounds.stream import Stream, Text
from seqmill.bpe.sizing import RoundSizing
from seqmill.bpe.train import Goal
from seqmill.tokenizers.training import within_memory as bpe_training
from step_calls import Steps
from test_bpe_train import fast, random_case, reference, spellings_of

TINY = {
    "threads": 2,
    "block_size": 64,
    "most_buckets": 1 << 12,
    "table_rows": 64,
    "most_hot_pairs": 1000,
    "most_island_slots": 300,
    "most_in_memory": 0,
    "sample_size": 10**6,
}


@pytest.fixture
def tiny_budget(monkeypatch):
    """Make any corpus too large for memory, and the rounds small."""
    sizing = RoundSizing(**TINY | {"block_size": 2000, "most_island_slots": 5000})
    monkeypatch.setattr(rounds, "choose_round_sizing", lambda *_: sizing)
    monkeypatch.setattr(bpe_training, "memory_needed", lambda *_, **__: 10**15)


def in_rounds(folder, pieces, options, sizing=None, shard_size=3, report=lambda *_: None):
    def text_of(some):
        """The text holds symbol + 1, so that 0 is the barrier, and a letter between the spans."""
        padded = [np.append(piece, 0) + 1 for piece in some]
        bounds = bounds_of(np.array([len(piece) for piece in padded]))
        values, spans = np.concatenate(padded), np.column_stack((bounds[:-1], bounds[1:] - 1))
        return Text(lambda: spans, lambda start, stop: values[start:stop].astype(np.uint8))

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(
            rounds, "choose_round_sizing", lambda *_: RoundSizing(**TINY | (sizing or {}))
        )
        merges = rounds.train_in_rounds(
            [text_of(pieces[at : at + shard_size]) for at in range(0, len(pieces), shard_size)],
            np.arange(-1, options["alphabet_size"]),
            sum(map(len, pieces)),
            Goal(**options),
            rounds.Workspace(0, 2, folder / "scratch", "the same"),
            report,
        )
    assert not (folder / "scratch").exists()
    return [tuple(pair) for pair in merges.pairs.tolist()], merges.replaced.tolist()


@settings(max_examples=60)
@given(st.integers(0, 10**6))
def test_tiny_budgets_give_the_merges_of_memory_and_of_tokenizers(tmp_path_factory, seed):
    (pieces, options), draws = random_case(seed), random.Random(seed)
    del options["weights"]
    sizing = {
        "block_size": draws.choice([4, 17, 64, 5000]),
        "most_buckets": draws.choice([2, 64, 1 << 16]),
        "table_rows": draws.choice([4, 1024]),
        "most_hot_pairs": draws.choice([2, 5, 1000, 1000]),
        "most_island_slots": draws.choice([8, 60, 300, 10_000]),
        "most_in_memory": draws.choice([0, 0, 50]),
        "least_step": draws.choice([1, 1, 2]),
    }
    folder, expected = tmp_path_factory.getbasetemp(), fast(pieces, **options)
    assert in_rounds(folder, pieces, options, sizing, draws.choice([1, 3, 99])) == expected
    assert expected[0] == reference(pieces, **options)
    if seed % 3 == 0:
        spellings = spellings_of(expected[0], options["alphabet_size"])
        options["forbidden"] = draws.sample(spellings, min(len(spellings), 3))
        assert in_rounds(folder, pieces, options, sizing) == plain_bpe.train(pieces, **options)


@pytest.mark.parametrize("merges", [33_000, 66_000])
@pytest.mark.slow
def test_a_vocabulary_past_16_bits(tmp_path, merges):
    pieces = np.random.default_rng(0).integers(20, size=(400, 700)).tolist()
    options = {"alphabet_size": 20, "max_merges": merges, "max_token_length": 12}
    sizing = {"block_size": 50_000, "most_buckets": 1 << 18, "table_rows": 1 << 17}
    sizing |= {"most_hot_pairs": 50_000, "most_island_slots": 200_000}
    found = in_rounds(tmp_path, pieces, options, sizing, shard_size=150)
    assert found == fast(pieces, **options) and len(found[0]) == merges
    assert found[0] == reference(pieces, **options)


@pytest.mark.parametrize("in_memory", [0, 10**7])
def test_merges_guessed_from_a_sample_are_kept_only_as_far_as_they_hold(tmp_path, in_memory):
    letters = np.random.default_rng(0).choice(4, 600_000, p=[0.4, 0.3, 0.2, 0.1])
    pieces, told = [piece.tolist() for piece in np.split(letters, 6)], []
    options = {"alphabet_size": 4, "max_merges": 300}
    sizing = {"block_size": 9000, "most_island_slots": 10**5, "most_in_memory": in_memory}
    sizing |= {"most_buckets": 1 << 17, "least_step": 10}
    found = in_rounds(tmp_path, pieces, options, sizing, report=lambda *now: told.append(now))
    assert found == fast(pieces, **options)
    proved = next(merges for _, _, merges, *_ in told if merges)
    assert 3 < proved < 200


class Stopped(Exception):
    pass


def stopping_after(reports):
    countdown = iter(range(reports))

    def report(*_):
        if next(countdown, None) is None:
            raise Stopped

    return report


CASE = (
    np.random.default_rng(1).integers(4, size=(9, 300)).tolist(),
    {"alphabet_size": 4, "max_merges": 60},
)


@pytest.mark.parametrize("reports", range(60, 700, 53))
def test_a_stopped_training_goes_on_from_its_last_round(tmp_path, reports):
    with pytest.raises(Stopped):
        in_rounds(tmp_path, *CASE, report=stopping_after(reports))
    checkpoint, told = tmp_path / "scratch/checkpoint.json", []
    saved = (
        json.loads(checkpoint.read_text()) if checkpoint.exists() else {"rounds": 0, "pairs": []}
    )
    resumed = in_rounds(tmp_path, *CASE, {"block_size": 99}, report=lambda *now: told.append(now))
    assert resumed == plain_bpe.train(CASE[0], **CASE[1])
    assert (told[0][0], told[0][2]) == (saved["rounds"] + 1, len(saved["pairs"]))
    assert saved["rounds"] or reports < 400


@pytest.mark.parametrize("damage", [bytes, lambda size: b""], ids=["blank", "empty"])
def test_damaged_scratch_is_not_trusted(tmp_path, damage):
    with pytest.raises(Stopped):
        in_rounds(tmp_path, *CASE, report=stopping_after(600))
    file = next(tmp_path.glob("scratch/*.tokens"))
    file.write_bytes(damage(file.stat().st_size))
    assert in_rounds(tmp_path, *CASE) == plain_bpe.train(CASE[0], **CASE[1])


@pytest.mark.parametrize(
    ("letters", "alphabet", "keys"),
    [
        ("ACGT" * 9 + "N", "dna", {}),
        ("ACDEFGHIKLMNPQRSTVWYX", "protein", {"sample": {"fraction": 0.7}}),
    ],
)
@pytest.mark.slow
def test_the_step_writes_the_same_bytes_after_a_full_disk(
    tmp_path, request, monkeypatch, caplog, letters, alphabet, keys
):
    records = {n: random_dna(12_000, n, letters) + "A" * 5000 for n in range(6)}
    dataset = fasta(tmp_path, records, alphabet=alphabet, window=9000, stride=7000)
    steps = Steps(tmp_path, dataset, {"type": "bpe", "vocab_size": 300, **keys}, shard_size=20_000)
    steps.extract()
    steps.train()
    expected, sizes, store = result_bytes(steps.results), [], Stream.store

    def store_until_full(stream, shard, packed):
        store(stream, shard, packed)
        sizes.append(sum(path.stat().st_size for path in stream.folder.glob("*.tokens")))
        if len(sizes) == 25:
            raise OSError(errno.ENOSPC, "No space left on device")

    request.getfixturevalue("tiny_budget")
    monkeypatch.setattr(Stream, "store", store_until_full)
    with pytest.raises(OSError, match="No space"):
        steps.train()
    with caplog.at_level(logging.INFO, "seqmill"):
        steps.train()
    assert re.search(r"round [2-9], with [1-9]\d* of \d+ merges: resuming", caplog.text)
    assert result_bytes(steps.results) == expected
    assert not list(steps.results.glob("seqmill_scratch/*")) and max(sizes) < 6 * 17_000


def test_the_scratch_of_other_settings_is_not_taken_up(tmp_path, request, monkeypatch):
    def steps(folder, **keys):
        dataset = fasta(tmp_path, {"a": random_dna(20_000)})
        calls = Steps(folder, dataset, {"type": "bpe", "vocab_size": 200, **keys})
        calls.extract()
        return calls

    (fresh := steps(tmp_path / "fresh", max_token_length=3, vocab_size=40)).train()
    request.getfixturevalue("tiny_budget")
    with monkeypatch.context() as patch, pytest.raises(Stopped):
        patch.setattr(bpe_training, "_RoundProgress", lambda *_, **__: stopping_after(200))
        steps(tmp_path).train()
    assert (tmp_path / "results/seqmill_scratch/t/checkpoint.json").exists()
    (changed := steps(tmp_path, max_token_length=3, vocab_size=40)).train()
    assert result_bytes(changed.results) == result_bytes(fresh.results)


@pytest.mark.slow
def test_below_its_floor_a_job_says_what_it_needs_and_with_that_it_trains(tmp_path):
    bases = np.random.default_rng(0).choice(np.frombuffer(b"ACGT", np.uint8), 20_000_000)
    dataset = fasta(tmp_path, b">a\n" + bases.tobytes())
    config = {"datasets": {"d": dataset}, "tokenizers": {"t": {"type": "bpe", "vocab_size": 500}}}
    steps = Steps(tmp_path, dataset, config["tokenizers"]["t"])
    steps.extract()
    with pytest.raises(SeqmillError, match="may use 200 MB") as refusal:
        steps.train(mem_mb=200)
    steps.train()
    expected = result_bytes(steps.results)
    shutil.rmtree(steps.results / "tokenizers")

    floor = re.search(r"--set-resources (train:mem_mb=\d+)", str(refusal.value))[1]
    seqmill_run(tmp_path, config, "--set-resources", floor)
    assert "training in rounds" in (steps.results / "logs/train/t.log").read_text()
    assert result_bytes(steps.results) == expected
    assert "Nothing to be done" in seqmill_run(tmp_path, config, "--resources", "mem_mb=900").stdout
