"""Rows of two sequences, against `tokenizers`, and splits that keep partners apart."""

import gzip
import random

import numpy as np
import pyarrow.parquet as pq
import pytest
import tokenizers

import seqmill
from genome_files import tabbed, written
from helpers import LETTERS, random_dna, rows_of, source, stats_of
from seqmill import SeqmillError
from shared_data import shared_file
from step_calls import Steps, run_steps

pytestmark = pytest.mark.filterwarnings("ignore::seqmill.base.errors.SeqmillWarning")
TOKENIZERS = [
    *({"type": "bpe", "vocab_size": 50}, {"type": "kmer", "k": 3, "overlapping": False}),
    *({"type": "char"}, {"type": "codon"}, "gena_lm_32k"),
]


def table(folder, pairs, alphabet="dna", **keys):
    text = tabbed(("a", "b", "label"), *((*pair, n % 2) for n, pair in enumerate(pairs)))
    return source(folder, "t.tsv", text, "table", alphabet, sequence_column=["A", "b"], **keys)


@pytest.mark.parametrize("max_length", [None, 20, 21])
@pytest.mark.parametrize("tokenizer", TOKENIZERS, ids=range(len(TOKENIZERS)))
def test_pairs_equal_those_of_tokenizers(tmp_path, tokenizer, max_length):
    if isinstance(tokenizer, str):
        packed = shared_file(f"tokenizers/{tokenizer}.json.gz").read_bytes()
        tokenizer = {
            "type": "pretrained",
            "path": written(tmp_path, "t.json", gzip.decompress(packed)),
        }
    draws = random.Random(0)
    pairs = [
        [random_dna(draws.choice([3, 9, 30, 30, 80]), f"{n}{s}") for s in "ab"] for n in range(40)
    ]
    output = {"max_length": max_length, "overflow": "truncate", "export": ["parquet"]}
    results = run_steps(tmp_path, table(tmp_path, pairs), tokenizer, output, shard_size=333)
    library = tokenizers.Tokenizer.from_file(str(results / "tokenizers/t/tokenizer.json"))
    if max_length:
        library.enable_truncation(max_length)
    rows = seqmill.open_output(results / "outputs/o")
    for row, pair in zip(rows, pairs, strict=True):
        theirs = library.encode(*pair)
        assert (row["input_ids"].tolist(), row["token_type_ids"].tolist()) == (
            theirs.ids,
            theirs.type_ids,
        )
        assert row["offsets"].tolist() == list(map(list, theirs.offsets))
        assert row["truncated"] == ([row["sequence"], row["second_sequence"]] != pair)
    stored, batch = rows.collate(rows[:]), rows.batch(range(40))
    assert (batch["token_type_ids"] == stored["token_type_ids"]).all()
    assert batch["labels"].tolist() == [0, 1] * 20 and stats_of(results)["total"]["records"] == 40
    exported = pq.read_table(results / "outputs/o/parquet")["token_type_ids"].to_pylist()
    assert exported == [row["token_type_ids"].tolist() for row in rows]


@pytest.mark.parametrize(
    ("pairs", "output", "message"),
    [
        ([("ACGT", "ACGT")], {"max_length": 8}, "a pair is one row. Set `overflow: truncate`"),
        ([("ACGT", "")], {}, "row 2, `b`: one of the pair's two sequences is empty"),
        ([("ACGT", "AC-T")], {}, "row 2, `b`: '-' at position 3"),
        (
            [("AAAC", "C"), ("AAAG", "C")],
            {"max_length": 6, "overflow": "truncate"},
            "max_label_conflicts",
        ),
        ([("A", "C")], {"pack": True, "max_length": 8}, "takes no `pack`"),
        ([("A", "C")], {"export": ["dnabert"]}, "Use parquet"),
    ],
)
def test_what_a_pair_cannot_do_is_refused(tmp_path, pairs, output, message):
    with pytest.raises(SeqmillError, match=message):
        run_steps(tmp_path, table(tmp_path, pairs), LETTERS, output)


def test_a_skipped_pair_goes_whole(tmp_path):
    dataset = table(tmp_path, [("A", "!"), ("C", "G"), ("!", "!")], on_error="skip")
    results = run_steps(tmp_path, dataset, LETTERS)
    assert [(r["sequence"], r["second_sequence"]) for r in rows_of(results)] == [("C", "G")]
    assert stats_of(results)["reading"]["skipped_records"] == 2


def network(count, edges):
    draws, proteins = (
        random.Random(0),
        [random_dna(40, n, "ACDEFGHIKLMNPQRSTVWY") for n in range(count)],
    )
    return [draws.sample(proteins, 2) for _ in range(edges)]


def partners(results, split):
    return {row[key] for row in rows_of(results, split) for key in ("sequence", "second_sequence")}


def test_a_drawn_pair_leaks_if_either_partner_does(tmp_path):
    dataset = table(tmp_path, network(40, 200), "protein", split={"fractions": {"test": 0.2}})
    with pytest.raises(SeqmillError, match="too many to drop unasked"):
        Steps(tmp_path, dataset).extract()
    results = run_steps(tmp_path, dataset | {"leakage": "report"}, {"type": "char"})
    train, test = (
        {frozenset((r["sequence"], r["second_sequence"])) for r in rows_of(results, s)}
        for s in ("train", "test")
    )
    leakage = stats_of(results)["splits"]["test"]["leakage"]
    assert not train & test and len(test) > 25 and leakage["leaked"] == leakage["records"]


@pytest.mark.parametrize(("count", "are_all_kept"), [(2000, True), (100, False)])
def test_with_groups_for_both_no_held_out_partner_is_in_train(tmp_path, count, are_all_kept):
    split = {"fractions": {"test": 0.2}, "groups": {"column": ["a", "b"]}}
    results = run_steps(
        tmp_path, table(tmp_path, network(count, 500), "protein", split=split), {"type": "char"}
    )
    stats = stats_of(results)
    assert not partners(results, "train") & partners(results, "test")
    assert stats["total"]["rows"] + stats["reading"].get("pairs_across_splits", 0) == 500
    assert (stats["total"]["rows"] == 500) == are_all_kept
    assert np.isclose(stats["splits"]["test"]["rows"] / stats["total"]["rows"], 0.2, atol=0.05)
