"""`collate`, `to_bases`, and what reading one row costs."""

import copy
import json
import pickle
import resource
from pathlib import Path

import numpy as np
import pytest

import seqmill
from helpers import fasta, labelled, plain, random_dna, rows_of, source
from seqmill.store.array_file import _OpenArrayFile
from shared_data import REPOSITORY
from step_calls import run_steps

pytestmark = pytest.mark.filterwarnings("ignore:.*stopped at")
K3 = {"type": "kmer", "k": 3}


def opened(results):
    return seqmill.open_output(results / "outputs/o")


def test_collate_pads_each_key_with_its_own_value(tmp_path):
    dataset = labelled(tmp_path, ["ACGTAC", "GTAA"], [[0, 1, 0, 0], [2, 0, 0, 0]])
    rows = opened(
        run_steps(
            tmp_path,
            dataset,
            K3 | {"overlapping": False},
            {"add_special_tokens": False, "max_length": 9},
        )
    )
    assert rows.collate([rows[1], {**rows[0], "id": "x"}])["id"] == ["X0:1", "x"]

    rows = opened(run_steps(tmp_path, dataset, K3))
    batch = rows.collate(rows[:])
    assert batch["input_ids"][1].tolist() == [*rows[1]["input_ids"], 0, 0]
    assert batch["attention_mask"].tolist() == [[1] * 6, [1] * 4 + [0] * 2]
    assert batch["labels"].tolist() == [[-100, -100, 0, 1, 0, -100], [-100, 2, 0, -100, -100, -100]]
    assert batch["base_labels"][1].tolist() == [2, 0, 0, 0, -100, -100]
    assert batch["offsets"][1].tolist() == [[0, 0], [0, 3], [1, 4], [0, 0], [0, 0], [0, 0]]
    assert batch["truncated"].tolist() == [False, False]
    assert (batch["sequence"], batch["metadata"]) == (["ACGTAC", "GTAA"], [{}, {}])
    assert batch["labels"].dtype == np.int64


def test_collate_pads_glycan_features(tmp_path):
    table = {
        "format": "table",
        "alphabet": "glycan",
        "path": str(REPOSITORY / "config/example/glycans.tsv"),
    }
    rows = opened(run_steps(tmp_path, table, {"type": "wurcs_bpe"}))
    short, batch = rows[0], rows.collate([rows[0], rows[-1]])
    fillers = {"input_ids": 3, "residue_ids": -1, "unique_res_ids": -1, "branch_depths": -1}
    for key, filler in (
        fillers | {"linkage_types": 0, "distance_matrix": -1, "residue_distances": -1}
    ).items():
        spare = len(rows[-1][key]) - len(short[key])
        assert spare > 0
        assert (
            batch[key][0].tolist()
            == np.pad(short[key], (0, spare), constant_values=filler).tolist()
        )


def test_collate_stacks_record_labels_and_pads_with_the_end_token(tmp_path):
    dataset = source(tmp_path, "in.csv", "text,label\nab,0.5\na,2\n", "table", "text")
    rows = opened(run_steps(tmp_path, dataset, {"type": "byte_bpe", "num_merges": 0}))
    batch = rows.collate(rows[:])
    assert (batch["label"].tolist(), batch["input_ids"][1, 1]) == ([0.5, 2.0], 0)


@pytest.mark.parametrize(
    ("tokenizer", "rule", "expected"),
    [
        (K3, None, [1, 2, 3, 4, 5, -100, -100]),
        (K3, "center", [-100, 1, 2, 3, 4, 5, -100]),
        (K3 | {"overlapping": False}, "center", [1, 1, 1, 2, 2, 2, 3]),
    ],
)
def test_to_bases_puts_a_label_back_on_its_base(tmp_path, tokenizer, rule, expected):
    dataset = labelled(tmp_path, ["TTACGTACGTT"], [[0, 0, 2, 0, 0]])
    dataset["context_label"] = 0
    (row,) = rows_of(run_steps(tmp_path, dataset, tokenizer, {"label_rule": rule, "context": 1}))
    row = json.loads(json.dumps(row, default=np.ndarray.tolist))  # as from an export
    assert seqmill.to_bases(row, np.arange(12)).tolist() == expected
    if tokenizer == K3:
        on_bases = np.where(np.array(expected) == -100, -100, row["base_labels"])
        assert seqmill.to_bases(row, row["labels"]).tolist() == on_bases.tolist()
        assert 2 in on_bases
    assert seqmill.to_bases(row, np.ones((len(row["input_ids"]), 3))).shape == (7, 3)
    with pytest.raises(seqmill.SeqmillError, match="special ones included"):
        seqmill.to_bases(row, [1, 2])


def test_to_bases_marks_bases_under_no_token():
    row = seqmill.Tokenizer.train(["ab c"], type="word_bpe").tokenize(" ab  c")
    assert seqmill.to_bases(row, np.array([7, 8], np.uint8)).tolist() == [7, 7, -100, -100, 8]
    assert np.isnan(seqmill.to_bases(row, [0.5, 1])).tolist() == [False, False, True, True, False]


def test_a_row_costs_the_same_reads_in_a_larger_output(tmp_path, monkeypatch):
    def values_read(records):
        dataset = fasta(tmp_path, dict.fromkeys(range(100, 100 + records), random_dna(4000)))
        rows = opened(run_steps(tmp_path, dataset, K3, {"max_length": 100}))
        rows[0]
        sizes, read = [], _OpenArrayFile.read
        with monkeypatch.context() as patch:
            patch.setattr(
                _OpenArrayFile, "read", lambda *a: (sizes.append(read(*a).size), read(*a))[1]
            )
            rows[len(rows) // 2]
        return sizes

    assert values_read(20) == values_read(200) != []


def test_rows_that_a_loader_asks_for_act_as_a_list_of_dicts(tmp_path):
    rows = opened(run_steps(tmp_path, fasta(tmp_path, {"a": "ACGT", "b": "GGCAT"}), K3))
    expected = plain([rows[1], rows[0]])
    for use in (list, copy.copy, lambda own: pickle.loads(pickle.dumps(own)), lambda own: own[:]):
        assert plain(use(rows.__getitems__([1, -2]))) == expected
    assert plain(sum([rows.__getitems__([1]), rows.__getitems__([0])], [])) == expected  # noqa: RUF017
    with pytest.raises(IndexError):
        rows.__getitems__([2])


def test_a_batch_from_more_shards_than_may_be_open(tmp_path):
    dataset = fasta(tmp_path, {f"r{n}": random_dna(20 + 7 * n, n) for n in range(60)})
    rows = opened(run_steps(tmp_path, dataset, K3, {"shuffle": True}, shard_size=1))
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(
        resource.RLIMIT_NOFILE, (len([*Path("/proc/self/fd").iterdir()]) + 30, limits[1])
    )
    try:
        together = rows[:]
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)
    assert plain(together) == plain(rows[number] for number in range(60))
