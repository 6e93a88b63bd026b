"""Mixes with a share of the tokens for each dataset, and one row for each group."""

from collections import Counter

import numpy as np
import pytest

import seqmill
from genome_files import tabbed
from helpers import LETTERS, fasta, plain, random_dna, rows_of, source, stats_of
from seqmill import SeqmillError
from step_calls import run_steps

SHARES = {"e": 0.3, "d": 0.7}


def mixed(folder, small, output=None, shares=SHARES, **top):
    """`d` has only A and C, and `e` only G and T."""
    large = fasta(folder, {f"d{n}": random_dna(50 + n, n, "AC") for n in range(200)}, "d.fa")
    large["split"] = {"records": {"test": ["d0"]}}
    records = {f"e{n}": random_dna(length, n, "GT") for n, length in enumerate(small)}
    others = {"e": fasta(folder, records, "e.fa")}
    return run_steps(
        folder, large, LETTERS, {"dataset": shares, **(output or {})}, others=others, **top
    )


@pytest.mark.parametrize(
    "output", [{}, {"max_length": 40}, {"pack": True, "max_length": 64, "shuffle": True}]
)
@pytest.mark.parametrize("small", [range(20, 90), [5000], [900] * 40], ids=["few", "one", "many"])
def test_each_dataset_has_its_share_and_every_record(tmp_path, small, output):
    results = mixed(tmp_path, small, output)
    rows, tokens = rows_of(results), Counter()
    if output.get("pack"):  # an end token counts for the record before it
        ids = np.concatenate([row["input_ids"] for row in rows])
        ids = np.where(ids == 3, np.roll(ids, 1), ids)
        tokens.update(e=np.isin(ids, [6, 8]).sum(), d=np.isin(ids, [5, 7]).sum())
    else:
        for row in rows:
            tokens[row["dataset"]] += len(row["input_ids"])
        assert len({row["id"] for row in rows}) == 199 + len(small)
    mix = stats_of(results)["mix"]
    assert {name: own["tokens"] for name, own in mix.items()} == tokens
    assert tokens["e"] / tokens.total() == pytest.approx(0.3, rel=0.01)
    assert min(own["passes"] for own in mix.values()) == 1
    assert stats_of(results)["splits"]["test"]["records"] == 1


def test_a_mix_does_not_depend_on_shard_size(tmp_path):
    rows = [
        plain(rows_of(mixed(tmp_path, range(20, 90), shard_size=size))) for size in (700, 10**6)
    ]
    assert rows[0] == rows[1]


def test_a_share_that_takes_too_many_passes_is_refused(tmp_path):
    with pytest.raises(SeqmillError, match=r"repeated [\d,]+ times, and the limit is 1,000"):
        mixed(tmp_path, [3])


def test_one_per_group_draws_each_member_and_holds_still_outside_train(tmp_path):
    lines = [(f"f{n % 10}", random_dna(30, n)) for n in range(30)]
    split = {"fractions": {"test": 0.2}, "groups": {"column": "family"}}
    dataset = source(
        tmp_path, "t.tsv", tabbed(("family", "sequence"), *lines), "table", "dna", split=split
    )
    results = run_steps(tmp_path, dataset, LETTERS, {"shuffle": True}, shard_size=100)
    train, test = (
        seqmill.open_output(results / "outputs/o", s).one_per_group() for s in ("train", "test")
    )
    assert (len(train), len(test), len({row["metadata"]["family"] for row in train})) == (8, 2, 8)
    drawn = [train[3] for _ in range(60)]
    assert (
        len({row["id"] for row in drawn}) == 3 and len({row["split_group"] for row in drawn}) == 1
    )
    assert len({test[1]["id"] for _ in range(20)}) == 1
    ids = [train.batch(range(8), seed, causal=True, keys=["id"])["id"] for seed in (0, 0, 1)]
    assert ids[0] == ids[1] != ids[2] and len(train.to_pandas()) == 8


def test_rows_with_no_groups_say_so(tmp_path):
    results = run_steps(tmp_path, fasta(tmp_path, {"a": "ACGT"}), LETTERS)
    with pytest.raises(SeqmillError, match="have no groups"):
        seqmill.open_output(results / "outputs/o").one_per_group()
