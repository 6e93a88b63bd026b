import csv
import gzip
import json
import os
import pickle
from collections import OrderedDict, defaultdict

import numpy as np
import pytest
import tokenizers

from helpers import rows_of, source, spec_of, stats_of
from seqmill import SeqmillError
from seqmill.base.user_files import safe_pickle
from seqmill.store.token_shards import RowTable, indexed_shards
from shared_data import shared_file
from step_calls import run_steps

pytestmark = pytest.mark.filterwarnings("ignore:.*stopped at")
WURCS_BPE = {"type": "wurcs_bpe"}
LACTOSE = "WURCS=2.0/2,2,1/[a2122h-1x_1-5][a2112h-1b_1-5]/1-2/a4-b1"
FUCOSE = "WURCS=2.0/1,1,0/[a1221m-1a_1-5]/1/"


def glycan_table(path):
    return {"format": "table", "alphabet": "glycan", "path": str(path), "id_column": "accession"}


@pytest.mark.slow
def test_a_third_of_glytoucan_goes_through_and_decodes(tmp_path):
    lines = gzip.decompress(shared_file("glycan/glytoucan.tsv.gz").read_bytes()).splitlines(True)
    (path := tmp_path / "glycans.tsv.gz").write_bytes(gzip.compress(b"".join(lines[::3]), 1))
    results = run_steps(tmp_path, glycan_table(path), WURCS_BPE, shard_size=3_000_000)
    with gzip.open(path, "rt") as table:
        texts = [row["wurcs"] for row in csv.DictReader(table, delimiter="\t")]
    total = stats_of(results)["total"]
    assert (len(texts), total["rows"], total["unknown_tokens"]) == (44_384, 44_384, 0)

    reference = tokenizers.Tokenizer.from_file(str(results / "tokenizers/t/tokenizer.json"))
    ids, truncated = [], []
    for shard, _ in indexed_shards(results / "outputs/o/shards/train/index.json"):
        flat, rows = shard.read("input_ids"), RowTable.of_matrix(shard.read("rows"))
        ids += [flat[a:b].tolist() for a, b in zip(rows.first_token, rows.stop_token, strict=True)]
        truncated += rows.truncated.tolist()
    for text, decoded, cut in zip(texts, reference.decode_batch(ids), truncated, strict=True):
        assert text.startswith(decoded) and (text != decoded) == bool(cut)
    encoded = reference.encode_batch(texts[::10], add_special_tokens=False)
    assert [encoding.ids[:254] for encoding in encoded] == ids[::10]

    trained = tokenizers.Tokenizer(tokenizers.models.BPE())
    trained.pre_tokenizer = reference.pre_tokenizer
    trainer = tokenizers.trainers.BpeTrainer(
        vocab_size=600,
        min_frequency=2,
        max_token_length=21,  # theirs allows one less than it says
        special_tokens=["[UNK]", "[CLS]", "[SEP]", "[PAD]", "[MASK]"],
        initial_alphabet=list(map(chr, range(32, 127))),
        show_progress=False,
    )
    trained.train_from_iterator(texts, trainer)
    expected, own = json.loads(trained.to_str())["model"], spec_of(results)["model"]
    assert (own["merges"], own["vocab"]) == (expected["merges"], expected["vocab"])


def test_features_survive_truncation_on_the_hard_cases(tmp_path):
    table = glycan_table(shared_file("glycan/hard_cases.tsv"))
    whole = rows_of(run_steps(tmp_path, table, WURCS_BPE, {"max_length": None}))
    short = rows_of(run_steps(tmp_path, table, WURCS_BPE, {"max_length": 10}))
    assert max(len(row["input_ids"]) for row in whole) > 100
    for full, row in zip(whole, short, strict=True):
        assert row["truncated"] == (len(full["input_ids"]) > 10)
        assert row["input_ids"][-1] == full["input_ids"][-1] == 2
        for key in ("residue_ids", "unique_res_ids", "branch_depths", "linkage_types"):
            assert row[key][:-1].tolist() == full[key][: len(row[key]) - 1].tolist()
        hops, owners = full["residue_distances"], full["residue_ids"]
        assert row["residue_distances"].tolist() == hops.tolist()
        assert full["distance_matrix"].tolist() == [
            [-1 if min(i, j) < 0 else hops[i, j] for j in owners] for i in owners
        ]
        assert full["branch_depths"].tolist() == [-1 if i < 0 else hops[0, i] for i in owners]


def pickled(tmp_path, content, protocol=None, **keys):
    return source(tmp_path, "in.pkl", pickle.dumps(content, protocol), "pickle", "glycan", **keys)


def test_the_pickle_export_has_the_scripts_keys_and_defaults(tmp_path):
    content = {
        "G1": {
            "wurcs": LACTOSE,
            "source": "milk",
            "has_ms": True,
            "tokens": ["stale"],
            "mass": 342,
        },
        (7, "b"): {"wurcs": LACTOSE, "iupac_name": "Lac", "has_ms": "N/A", "has_3d": []},
        FUCOSE: {"has_3d": np.True_, "iupac_name": np.nan},
        "empty": {"wurcs": ""},
    }
    output = {"export": ["pickle"], "max_length": 40}
    with pytest.warns(UserWarning, match="1 of 4 entries have no field 'wurcs'"):
        results = run_steps(tmp_path, pickled(tmp_path, content), WURCS_BPE, output)
    rows = rows_of(results)
    assert [row["id"] for row in rows] == ["G1", "(7, 'b')", FUCOSE]
    assert rows[0]["metadata"] == {"source": "milk", "has_ms": True, "mass": 342}
    assert rows[2]["metadata"] == {"has_3d": True, "iupac_name": None}
    training = json.loads((results / "tokenizers/t/training.json").read_text())
    assert training["symbols"] == 2 * len(LACTOSE)

    exported = pickle.loads((results / "outputs/o/pickle/train.pkl").read_bytes())
    assert list(exported) == list(content)[:3]
    fields = ("wurcs", "source", "has_ms", "has_3d", "iupac_name")
    assert [[entry.pop(key) for key in fields] for entry in exported.values()] == [
        [LACTOSE, "milk", True, False, ""],
        [LACTOSE, "unknown", False, False, "Lac"],
        [FUCOSE, "unknown", False, True, ""],
    ]
    entry, row = exported["G1"], rows[0]
    length = len(row["input_ids"])
    assert (entry.pop("length"), "".join(entry.pop("tokens"))) == (length, f"[CLS]{LACTOSE}[SEP]")
    assert entry.pop("distance_matrix").tolist() == row["distance_matrix"].tolist()
    row["token_ids"] = row["input_ids"]
    fillers = {
        "token_ids": 3,
        "residue_ids": -1,
        "branch_depths": -1,
        "linkage_types": 0,
        "attention_mask": 0,
    }
    assert {key: values.tolist() for key, values in entry.items()} == {
        key: row[key].tolist() + [filler] * (40 - length) for key, filler in fillers.items()
    }
    vocabulary = json.loads((results / "tokenizers/t/bpe_vocabulary.json").read_text())
    assert vocabulary["merges"] == spec_of(results)["model"]["merges"]
    assert row["linkage_types"][-2] == vocabulary["linkage_types"]["b1-4"]


def test_the_pickle_export_refuses_to_lose_a_repeated_id(tmp_path):
    table = source(tmp_path, "in.tsv", f"id\twurcs\nx\t{FUCOSE}\nx\t{LACTOSE}\n", "table", "glycan")
    with pytest.raises(SeqmillError, match="two records have the id 'x'"):
        run_steps(tmp_path, table, WURCS_BPE, {"export": ["pickle"]})
    assert not list(tmp_path.glob("results/outputs/o/pickle/*"))


@pytest.mark.parametrize("protocol", range(6))
def test_plain_data_and_arrays_are_read_at_every_protocol(tmp_path, protocol):
    grid = np.arange(24, dtype=">i2").reshape(2, 3, 4)
    fields = {
        "arrays": [grid, np.asfortranarray(grid), grid.astype("f4").transpose(1, 0, 2), grid[:0]],
        "words": [np.array(["a", "é"]), np.array([None, 1], object), np.str_("x"), b"y", b""],
        "others": (np.float32(0.5), {2, 1}, defaultdict(list, {1: [2]})),
    }
    content = OrderedDict({np.int64(5): {"wurcs": np.str_(FUCOSE), **fields}})
    (row,) = rows_of(run_steps(tmp_path, pickled(tmp_path, content, protocol), WURCS_BPE))
    assert (row["id"], row["sequence"]) == ("5", FUCOSE)
    assert row["metadata"] == {
        "arrays": [array.tolist() for array in fields["arrays"]],
        "words": [["a", "é"], [None, 1], "x", "y", ""],
        "others": [0.5, [1, 2], {"1": [2]}],
    }


class MakesAFolder:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return os.mkdir, (self.path,)


def test_a_pickle_runs_no_code(tmp_path):
    content = {"a": {"wurcs": FUCOSE, "extra": MakesAFolder(str(tmp_path / "made"))}}
    with pytest.raises(SeqmillError, match=r"in\.pkl: the pickle holds a \w+\.mkdir"):
        run_steps(tmp_path, pickled(tmp_path, content))
    assert not (tmp_path / "made").exists()


def test_pickles_that_are_not_what_they_should_be(tmp_path, monkeypatch):
    cycle = []
    cycle.append(cycle)
    doubling = [0]
    for _ in range(60):
        doubling = [doubling, doubling]
    monkeypatch.setattr(safe_pickle, "MOST_VALUES", 10_000)
    for content, message in [
        ([FUCOSE], "must hold a dict of dicts.* holds a list"),
        ({"a": {"wurcs": FUCOSE, "x": cycle}}, "entry 1 .'a'.: it holds itself"),
        ({"a": {"wurcs": FUCOSE, "x": doubling}}, "more than 10,000 values"),
        ({"G1": {}}, "whose key is read since it has no `wurcs`: bad WURCS"),
    ]:
        with pytest.raises(SeqmillError, match=message):
            run_steps(tmp_path, pickled(tmp_path, content))
    cut = source(tmp_path, "in.pkl", pickle.dumps({"a": FUCOSE})[:-9], "pickle", "glycan")
    with pytest.raises(SeqmillError, match="truncated"):
        run_steps(tmp_path, cut)
    monkeypatch.setattr(safe_pickle, "LARGEST", 1000)
    packed = source(
        tmp_path, "in.pkl.gz", gzip.compress(pickle.dumps("x" * 2000)), "pickle", "glycan"
    )
    with pytest.raises(SeqmillError, match="the limit is"):
        run_steps(tmp_path, packed)


def test_malformed_rows_stop_the_run_or_are_listed(tmp_path):
    content = f"wurcs\n{FUCOSE}\n{LACTOSE[:-1]}\nG00001AB\n"
    table = source(tmp_path, "in.csv", content, "table", "glycan")
    with pytest.raises(SeqmillError, match=r"in\.csv, row 3: bad WURCS at position 55: expected"):
        run_steps(tmp_path, table)
    with pytest.warns(UserWarning, match="skipped 2 bad records"):
        results = run_steps(tmp_path, table | {"on_error": "skip"}, WURCS_BPE)
    assert [row["id"] for row in rows_of(results)] == ["in.csv:2"]
    listed = (results / "records/d/train/skipped.txt").read_text().splitlines()
    assert [line[:13] for line in listed] == ["in.csv, row 3", "in.csv, row 4"]
    assert stats_of(results)["reading"] == {"skipped_records": 2}
