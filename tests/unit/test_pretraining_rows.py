"""`pack`, `shuffle` and a list of datasets, in `open_output` and in every export."""

import json
import pickle
import random
import tracemalloc

import h5py
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import seqmill
from helpers import (
    LETTERS,
    fasta,
    labelled,
    plain,
    random_dna,
    result_bytes,
    rows_of,
    seqmill_run,
    source,
    stats_of,
)
from seqmill import SeqmillError, Tokenizer
from seqmill.base import sorting
from seqmill.base.permutation import Permutation
from seqmill.encoding import packing
from seqmill.exports import parquet
from step_calls import Steps, run_steps
from test_exports import EXAMPLE, NOTES, read_megatron

pytestmark = pytest.mark.filterwarnings("ignore:.*stopped at")
BPE = {"type": "bpe", "vocab_size": 40, "train_on": "d"}
RECORDS = {f"r{n}": random_dna(random.Random(n).choice([3, 40, 90, 400]), n) for n in range(60)}


@pytest.fixture(autouse=True)
def little_memory(monkeypatch):
    monkeypatch.setattr(sorting, "HELD_BYTES", 1500)
    monkeypatch.setattr(sorting, "FILES", 3)
    monkeypatch.setattr(packing, "TOKENS_PER_SHARD", 100)
    monkeypatch.setattr(parquet, "GROUP_BYTES", 20_000)


def parquet_rows(results, split="train"):
    rows = pq.read_table(results / f"outputs/o/parquet/{split}-00000.parquet").to_pylist()
    rows = [row | {"metadata": json.loads(row["metadata"])} for row in rows]
    return [{key: value for key, value in row.items() if value is not None} for row in rows]


def exported(results):
    return {k: v for k, v in result_bytes(results).items() if k.startswith("outputs")}


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.integers(1, 300), st.integers(0, 2**70))
def test_a_permutation_has_every_item_once_and_an_inverse(size, seed):
    order = Permutation(size, seed)
    items = [order.item_at(position) for position in range(size)]
    assert sorted(items) == order.positions_of(np.array(items)).tolist() == list(range(size))


def test_the_order_is_fixed_and_mixes_the_whole_split():
    assert [Permutation(10, 0).item_at(position) for position in range(10)] == [
        1,
        2,
        5,
        7,
        4,
        8,
        9,
        3,
        0,
        6,
    ]
    positions = Permutation(100_000, 0).positions_of(np.arange(100_000))
    table = np.histogram2d(np.arange(100_000), positions, 10)[0]
    assert table.min() > 880 and table.max() < 1120
    assert 0.49 < np.mean(np.diff(positions) > 0) < 0.51


@pytest.mark.parametrize("length", [1, 7, 64, 5000])
def test_packed_rows_are_the_records_with_end_tokens(tmp_path, length):
    dataset = fasta(tmp_path, {"unknown": "NNNN", **RECORDS})
    output = {"pack": True, "max_length": length, "export": ["parquet", "nanogpt", "megatron"]}
    results = run_steps(tmp_path, dataset, BPE, output, shard_size=700)
    tokenizer, rows = Tokenizer.load(results / "tokenizers/t"), rows_of(results)
    stream = [
        (name, number, at)
        for name, text in RECORDS.items()
        for at, number in enumerate([*tokenizer.encode(text), tokenizer.eos_id])
    ]
    cuts = [stream[start : start + length] for start in range(0, len(stream), length)]
    assert [(r["id"], r["input_ids"].tolist(), r["position_ids"].tolist()) for r in rows] == [
        (own[0][0], [n for _, n, _ in own], [min(at, i) for i, (*_, at) in enumerate(own)])
        for own in cuts
    ]
    assert "chrom" not in rows[0] and parquet_rows(results) == plain(rows)
    flat = np.fromfile(results / "outputs/o/nanogpt/train.bin", "<u2").tolist()
    documents = read_megatron(results / "outputs/o/megatron/train")[1]
    assert flat == [n for _, n, _ in stream] and documents == [
        r["input_ids"].tolist() for r in rows
    ]
    total = stats_of(results)["total"]
    assert (total["records"], total["rows"], total["tokens"]) == (61, len(rows), len(stream))


def test_packing_keeps_the_labels_of_tokens_and_says_what_it_drops(tmp_path):
    dataset = labelled(tmp_path, ["ACG", "TTA"], [[0, 1, 0], [2, 0, 0]])
    results = run_steps(
        tmp_path, dataset, LETTERS, {"pack": True, "max_length": 5, "export": "conll"}
    )
    assert [row["labels"].tolist() for row in rows_of(results)] == [
        [0, 1, 0, -100, 2],
        [0, 0, -100],
    ]
    assert (
        (results / "outputs/o/conll/train.txt").read_text().startswith("A 0\nC 1\nG 0\n[SEP] -100")
    )
    assert stats_of(results)["total"]["sites"]["donor"]["kept"] == 1
    table = source(tmp_path, "t.csv", "sequence,label\nACGT,a", "table", "dna")
    with pytest.warns(UserWarning, match="packed rows join records, so they have no label"):
        run_steps(tmp_path, table, LETTERS, {"pack": True, "max_length": 5})


def test_shuffled_rows_have_one_order_in_open_output_and_in_the_exports(tmp_path):
    draws = np.random.default_rng(0)
    dataset = labelled(
        tmp_path, [random_dna(90, n) for n in range(40)], draws.integers(3, size=(40, 90))
    )
    output = {"max_length": 20, "overlap": 3, "export": ["conll", "dnabert", "parquet", "megatron"]}

    def made(name, **keys):
        results = run_steps(tmp_path / name, dataset, BPE, output | keys, shard_size=500)
        lines = (results / "outputs/o/dnabert/train.txt").read_text().splitlines()
        blocks = (results / "outputs/o/conll/train.txt").read_text().split("\n\n")[:-1]
        rows = plain(rows_of(results))
        assert parquet_rows(results) == rows
        frame = seqmill.open_output(results / "outputs/o").to_pandas()
        assert frame["sequence"].tolist() == [row["sequence"] for row in rows]
        firsts = [row["id"] for row in rows if not row["row_in_record"]]
        documents = read_megatron(results / "outputs/o/megatron/train")[1]
        return list(zip(map(str, rows), lines, blocks, strict=True)), dict(
            zip(firsts, documents, strict=True)
        )

    (rows, documents), (shuffled, theirs) = made("plain"), made("shuffled", shuffle={"seed": 0})
    assert shuffled != rows and sorted(shuffled) == sorted(rows) and theirs == documents
    assert made("true", shuffle=True)[0] == shuffled != made("other", shuffle={"seed": 1})[0]
    assert not list(tmp_path.glob("*/results/seqmill_scratch/*"))


def test_the_pickle_export_is_shuffled_too(tmp_path):
    dataset = {"format": "table", "alphabet": "glycan", "path": str(EXAMPLE / "glycans.tsv")}
    results = run_steps(
        tmp_path, dataset, {"type": "wurcs_bpe"}, {"shuffle": True, "export": "pickle"}
    )
    entries = pickle.loads((results / "outputs/o/pickle/train.pkl").read_bytes())
    assert list(entries) == [row["id"] for row in rows_of(results)]


def two_datasets(folder):
    split = {"records": {"test": "r1*"}}
    lines = (f"t{n},{random_dna(70, -n)},x" for n in range(1, 30))
    table = source(folder, "t.csv", "\n".join(["id,sequence,note", *lines]), "table", "dna")
    return fasta(folder, RECORDS, split=split), {"e": table}


def test_a_list_of_datasets_gives_the_rows_of_each_with_its_name(tmp_path):
    dataset, others = two_datasets(tmp_path)

    def made(names):
        output = {"dataset": names, "max_length": 30, "export": "parquet"}
        return run_steps(tmp_path / "".join(names), dataset, BPE, output, others=others)

    both, alone = made(["e", "d"]), made(["d"])
    rows = plain(rows_of(both))
    count = sum(row["dataset"] == "e" for row in rows)
    assert rows[count:] == plain(rows_of(alone)) and count >= 29
    assert rows[0]["metadata"] == {"note": "x"} and parquet_rows(both) == rows
    assert plain(rows_of(both, "test")) == plain(rows_of(alone, "test"))
    opened = seqmill.open_output(both / "outputs/o")
    assert opened.collate([opened[-1], opened[0]])["dataset"] == ["d", "e"]
    assert list(stats_of(both)["splits"]["test"]["leakage_by_dataset"]) == ["d"]


def test_the_datasets_of_a_list_share_their_classes(tmp_path):
    def table(name, label):
        return source(tmp_path, name, f"sequence,label\nACGT,{label}", "table", "dna")

    output = {"dataset": ["d", "e"]}
    results = run_steps(
        tmp_path, table("d.csv", "yes"), LETTERS, output, others={"e": table("e.csv", "no")}
    )
    assert [row["label"] for row in rows_of(results)] == [1, 0]
    with pytest.raises(SeqmillError, match="'d' and 'e' have different labels"):
        run_steps(
            tmp_path, table("d.csv", "yes"), LETTERS, output, others={"e": fasta(tmp_path, RECORDS)}
        )


def test_a_tables_classes_do_not_pass_for_those_of_another_dataset(tmp_path):
    table = source(
        tmp_path, "t.csv", "sequence,label\nACGT,EEII", "table", "dna", label_type="per_letter"
    )
    others = {"e": labelled(tmp_path, ["ACGT"], [[0, 1, 0, 0]])}
    with pytest.raises(SeqmillError, match="have different labels"):
        run_steps(tmp_path, table, LETTERS, {"dataset": ["d", "e"]}, others=others)


@pytest.mark.parametrize("pack", [False, True])
def test_the_bytes_do_not_depend_on_shard_size(tmp_path, pack):
    dataset, others = two_datasets(tmp_path)
    output = {"dataset": ["d", "e"], "pack": pack, "shuffle": True, "max_length": 16}
    output["export"] = ["dnabert", "parquet", "nanogpt", "megatron"]
    made = [
        run_steps(tmp_path / str(size), dataset, BPE, output, others=others, shard_size=size)
        for size in (300, 10**6)
    ]
    one, other = (
        {k: v for k, v in exported(own).items() if pack or "shards" not in k} for own in made
    )
    assert one == other and plain(rows_of(made[0])) == plain(rows_of(made[1]))
    names = [row["dataset"] for row in rows_of(made[0])]
    assert names != sorted(names) and parquet_rows(made[0]) == plain(rows_of(made[0]))


@pytest.mark.slow
def test_memory_does_not_follow_the_corpus(tmp_path, monkeypatch):
    monkeypatch.setattr(sorting, "HELD_BYTES", 100_000)
    monkeypatch.setattr(sorting, "FILES", 16)
    monkeypatch.setattr(packing, "TOKENS_PER_SHARD", 50_000)

    def peak(records, pack):
        dataset = fasta(tmp_path, dict.fromkeys(range(records), random_dna(2000)))
        output = {"pack": pack, "shuffle": True, "max_length": 512, "export": "megatron"}
        steps = Steps(tmp_path / f"{records}{pack}", dataset, LETTERS, output, shard_size=100_000)
        steps.extract(), steps.train(), steps.encode()
        tracemalloc.start()
        steps.encode() if pack else steps.export("megatron")
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    assert all(peak(1500, pack) < 1.5 * peak(300, pack) for pack in (False, True))


@pytest.mark.parametrize(
    ("tokenizer", "output", "message"),
    [
        (LETTERS, {"pack": True}, "`pack` needs `max_length`"),
        (LETTERS, {"pack": True, "max_length": 9, "overlap": 2}, "takes no `overlap`"),
        ({"type": "char", "train_on": "d"}, {"pack": True, "max_length": 9}, "the role `eos`"),
        (LETTERS, {"dataset": ["d", "d"]}, "a name twice"),
        (LETTERS, {"dataset": ["d", "f"]}, "the dataset 'f' is not known"),
        (LETTERS, {"dataset": ["d", "e"]}, "mixes dna and text"),
        (LETTERS, {"shuffle": 5}, "shuffle"),
    ],
)
def test_wrong_keys_are_refused(tmp_path, tokenizer, output, message):
    with pytest.raises(SeqmillError, match=message):
        Steps(tmp_path, fasta(tmp_path, RECORDS), tokenizer, output, others={"e": NOTES})


def test_nanogpt_gets_what_its_train_py_opens(tmp_path):
    dataset = NOTES | {"document": "file", "split": {"tail": {"validation": 0.1, "test": 0.1}}}
    folder = (
        run_steps(tmp_path, dataset, {"type": "char"}, {"export": "nanogpt"}) / "outputs/o/nanogpt"
    )
    meta = pickle.loads((folder / "meta.pkl").read_bytes())
    text = "".join(meta["itos"][n] for n in np.memmap(folder / "val.bin", np.uint16, "r").tolist())
    assert text == rows_of(folder.parents[2], "validation")[0]["sequence"]
    assert meta["vocab_size"] == len(meta["stoi"]) == stats_of(folder.parents[2])["vocab_size"]


def test_parquet_has_no_extension_type_and_rows_open_beside_h5py(tmp_path):
    results = run_steps(tmp_path, fasta(tmp_path, RECORDS), LETTERS, {"export": "parquet"})
    schema = pq.read_schema(results / "outputs/o/parquet/train-00000.parquet")
    assert schema.field("metadata").type == pa.string()
    with h5py.File(next(results.glob("outputs/o/shards/train/*.h5"))) as shard:
        assert len(rows_of(results)) == len(shard["rows"]) == 60


@pytest.mark.slow
def test_a_run_packs_and_then_goes_back_to_plain_rows(tmp_path):
    dataset, others = two_datasets(tmp_path)
    dataset["split"] = {"records": {"validation": "r1*"}}

    def run(**keys):
        output = {"dataset": ["d", "e"], "tokenizer": "t", "max_length": 32, "export": "nanogpt"}
        config = {"datasets": {"d": dataset, **others}, "tokenizers": {"t": BPE}}
        seqmill_run(tmp_path, config | {"outputs": {"o": output | keys}, "shard_size": 5000})
        return result_bytes(results)

    results = tmp_path / "results"
    packed = run(pack=True, shuffle=True)
    assert {len(row["input_ids"]) for row in rows_of(results)[:-1]} == {32}
    assert {"outputs/o/nanogpt/val.bin", "outputs/o/nanogpt/meta.pkl"} <= packed.keys()
    assert 'id="dataset-e"' in (results / "report.html").read_text()
    dataset["split"] = None
    names = run().keys()
    assert not [name for name in names if "packed" in name or "val" in name]
    assert "sequence" in rows_of(results)[0] and not list(results.glob("unpacked/**/*.h5"))
