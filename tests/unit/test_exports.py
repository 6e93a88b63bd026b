import json
import struct
import tracemalloc

import numpy as np
import pytest
import tokenizers

from helpers import (
    LETTERS,
    fasta,
    hdf5,
    labelled,
    plain,
    random_dna,
    result_bytes,
    rows_of,
    source,
)
from seqmill import SeqmillError, Tokenizer
from seqmill.exports import parquet
from shared_data import REPOSITORY
from step_calls import Steps, run_steps

pytestmark = pytest.mark.filterwarnings("ignore:.*stopped at")
EXAMPLE = REPOSITORY / "config/example"
K3 = {"type": "kmer", "k": 3}
BPE = {"type": "bpe", "vocab_size": 60}
NOTES = {
    "format": "text",
    "alphabet": "text",
    "path": str(EXAMPLE / "notes.txt"),
    "document": "paragraph",
}


def exported(results, name):
    return (results / "outputs/o" / name).read_text()


def test_dnabert_lines_spell_every_kmer(tmp_path):
    dataset = fasta(tmp_path, {"a": "ACGTNA", "b": "GGG"})
    results = run_steps(tmp_path, dataset, K3, {"export": "dnabert", "max_length": 5})
    assert exported(results, "dnabert/train.txt") == "ACG CGT GTN\nTNA\nGGG\n"


def test_dnabert_takes_rows_longer_than_its_buffer(tmp_path):
    text = "A" * 3_000_000 + random_dna(1000)
    results = run_steps(tmp_path, fasta(tmp_path, {"a": text}), BPE, {"export": "dnabert"})
    tokenizer = Tokenizer.load(results / "tokenizers/t")
    names = map(tokenizer.id_to_token, tokenizer.encode(text))
    assert exported(results, "dnabert/train.txt") == " ".join(names) + "\n"


def test_dnabert_writes_a_tsv_for_labelled_records(tmp_path):
    dataset = source(tmp_path, "in.csv", "sequence,label\nACGT,yes\nA,no\nGGG,no\n", "table", "dna")
    results = run_steps(tmp_path, dataset, K3, {"export": "dnabert"})
    assert exported(results, "dnabert/train.tsv") == "sequence\tlabel\nACG CGT\t1\nGGG\t0\n"
    vectors = hdf5(tmp_path, x=np.array(["ACGT"], "S"), y=np.ones((1, 5))) | {"x": "x", "y": "y"}
    with pytest.raises(SeqmillError, match="one label per record"):
        run_steps(tmp_path, vectors, K3, {"export": "dnabert"})


def parquet_cases(folder):
    splice = {"format": "hdf5", "alphabet": "dna", "path": str(EXAMPLE / "splice_test.h5")}
    glycans = {"format": "table", "alphabet": "glycan", "path": str(EXAMPLE / "glycans.tsv")}
    lines = (
        '{"text": "a b", "label": "x", "n": [1]}\n{"text": "é", "label": "y", "n": "one", "m": 2}\n'
    )
    y = np.arange(12, dtype="f2").reshape(2, 3, 2)
    vectors = hdf5(folder, x=np.array(["ACGT", "GGG"], "S"), y=y) | {"x": "x", "y": "y"}
    return {
        "labels": (splice, BPE, {"max_length": 300, "overlap": 20}),
        "features": (glycans, {"type": "wurcs_bpe"}, {}),
        "metadata": (source(folder, "in.jsonl", lines, "table", "text"), {"type": "word_bpe"}, {}),
        "vectors": (vectors, K3, {}),
    }


@pytest.mark.parametrize("case", ["labels", "features", "metadata", "vectors"])
def test_datasets_loads_parquet_with_the_rows_of_open_output(tmp_path, case, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setattr(parquet, "GROUP_BYTES", 50_000)
    import datasets

    dataset, tokenizer, output = parquet_cases(tmp_path)[case]
    results = run_steps(
        tmp_path, dataset, tokenizer, output | {"export": "parquet"}, shard_size=2000
    )
    loaded = datasets.load_dataset(str(results / "outputs/o/parquet"), cache_dir=tmp_path / "cache")
    rows = [row | {"metadata": json.loads(row["metadata"])} for row in loaded["train"]]
    assert rows == plain(rows_of(results))


def read_megatron(stem):
    """The layout of Megatron's `IndexedDataset`."""
    index = stem.with_suffix(".idx").read_bytes()
    magic, version, code, count, documents = struct.unpack("<9sQBQQ", index[:34])
    assert (magic, version, documents) == (b"MMIDIDX\0\0", 1, count + 1)
    lengths = np.frombuffer(index, "<i4", count, 34)
    pointers = np.frombuffer(index, "<i8", count, 34 + 4 * count)
    assert np.frombuffer(index, "<i8", offset=34 + 12 * count).tolist() == list(range(count + 1))
    data, dtype = stem.with_suffix(".bin").read_bytes(), {8: "<u2", 4: "<i4"}[code]
    assert len(data) == lengths.sum() * np.dtype(dtype).itemsize
    return code, [
        np.frombuffer(data, dtype, n, at).tolist() for n, at in zip(lengths, pointers, strict=True)
    ]


@pytest.mark.parametrize(
    ("tokenizer", "code"),
    [
        ({"type": "byte_bpe", "vocab_size": 300}, 8),
        ({"type": "kmer", "k": 8, "overlapping": False}, 4),
    ],
)
def test_nanogpt_and_megatron_hold_whole_records(tmp_path, tokenizer, code):
    dataset, texts = NOTES, (EXAMPLE / "notes.txt").read_text().strip().split("\n\n")
    if tokenizer["type"] == "kmer":
        texts = [random_dna(300, seed) + "G" * 20 for seed in range(9)]
        dataset = fasta(tmp_path, {"unknown": "NNNN", **dict(enumerate(texts))})
    output = {"export": ["nanogpt", "megatron"], "max_length": 9, "overlap": 2}
    if tokenizer["type"] == "kmer":
        with pytest.raises(SeqmillError, match=r"has 65,547\..*\n  export: \[megatron\]"):
            run_steps(tmp_path, dataset, tokenizer, output)
        output["export"] = ["megatron"]
    folder = run_steps(tmp_path, dataset, tokenizer, output, shard_size=700) / "outputs/o"
    file = tokenizers.Tokenizer.from_file(str(folder.parents[1] / "tokenizers/t/tokenizer.json"))
    end = file.token_to_id("<eos>" if tokenizer["type"] == "kmer" else "<|endoftext|>")
    expected = [[*file.encode(text, add_special_tokens=False).ids, end] for text in texts]
    assert read_megatron(folder / "megatron/train") == (code, expected)

    if "nanogpt" in output["export"]:
        about = json.loads((folder / "nanogpt/train.json").read_text())
        ids = np.memmap(folder / "nanogpt/train.bin", np.uint16, "r")
        assert ids.tolist() == np.concatenate(expected).tolist()
        assert (about["dtype"], about["eos_id"], about["tokens"]) == ("uint16", end, len(ids))


@pytest.mark.parametrize("export", ["nanogpt", "megatron"])
def test_records_are_joined_with_no_end_token_only_on_request(tmp_path, export):
    dataset, output = source(tmp_path, "in.txt", "ab\nba\n", "text", "text"), {"export": export}

    def ids(dataset, tokenizer, output):
        results = run_steps(tmp_path, dataset, {"type": "char", **tokenizer}, output)
        return np.fromfile(results / "outputs/o" / export / "train.bin", "<u2").tolist()

    with pytest.raises(SeqmillError, match=r"(?s)special_tokens: .*add_special_tokens: false"):
        ids(dataset, {}, output)
    assert ids(dataset, {"special_tokens": {"eos": "<|endoftext|>"}}, output) == [1, 2, 0, 2, 1, 0]
    assert ids(dataset, {}, output | {"add_special_tokens": False}) == [0, 1, 1, 0]
    one_record = source(tmp_path, "one.txt", "abba", "text", "text")
    assert ids(one_record, {}, output) == [0, 1, 1, 0]


def test_an_empty_split_exports_empty_files(tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    (tmp_path / "test").mkdir()
    dataset = labelled(tmp_path, ["ACGT"], [[0, 1, 0, 0]])
    unknown = labelled(tmp_path / "test", ["NNNN"], [[0, 0, 0, 0]])
    dataset["path"] = {"train": dataset["path"], "test": unknown["path"]}
    exports = ["conll", "dnabert", "parquet", "nanogpt", "megatron"]
    steps = Steps(tmp_path, dataset, LETTERS, {"export": exports})
    steps.extract()
    steps.train()
    with pytest.raises(SeqmillError, match="no rows are left"):  # an export may be the only target
        steps.encode()
    for export in exports:
        steps.export(export)
    results = steps.results
    assert rows_of(results, "test") == []
    assert {
        exported(results, f) for f in ("conll/test.txt", "dnabert/test.txt", "nanogpt/test.bin")
    } == {""}
    assert read_megatron(results / "outputs/o/megatron/test") == (8, [])
    import datasets

    loaded = datasets.load_dataset(str(results / "outputs/o/parquet"), cache_dir=tmp_path / "cache")
    assert {split: rows["sequence"] for split, rows in loaded.items()} == {"train": ["ACGT"]}


def test_exports_ignore_where_shards_end(tmp_path):
    dataset = fasta(tmp_path, {n: random_dna(500, n) for n in range(20)})
    output = {"export": ["dnabert", "parquet", "nanogpt", "megatron"], "max_length": 50}
    made = [
        result_bytes(run_steps(tmp_path, dataset, BPE, output, shard_size=n)) for n in (900, 10**6)
    ]
    one, other = (
        {k: v for k, v in files.items() if k.startswith("outputs") and "shards" not in k}
        for files in made
    )
    assert len(one) == 12
    assert one == other


@pytest.mark.parametrize("export", ["dnabert", "parquet", "nanogpt", "megatron"])
@pytest.mark.slow
def test_an_exports_memory_does_not_follow_the_corpus(tmp_path, export, monkeypatch):
    monkeypatch.setattr(parquet, "GROUP_BYTES", 1 << 20)

    def peak(records):
        dataset = fasta(tmp_path, dict.fromkeys(range(records), random_dna(2000)))
        given = (tmp_path / f"of{records}", dataset, K3, {"export": export})
        run_steps(*given, shard_size=200_000)
        steps = Steps(*given, shard_size=200_000)
        tracemalloc.start()
        steps.export(export)
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    assert peak(1500) < 1.3 * peak(300)


@pytest.mark.parametrize(
    ("tokenizer", "output", "message"),
    [
        ({"type": "byte_bpe"}, {"export": "dnabert"}, "is for DNA and protein"),
        ({"type": "byte_bpe"}, {"export": "conll"}, "needs a label for each base"),
        ({"type": "byte_bpe"}, {"export": "pickle"}, "is for glycans"),
        ({"type": "char"}, {"max_length": 4096, "overlap": 4095}, "each token in 4,096 rows"),
    ],
)
def test_an_export_that_cannot_express_an_output_is_refused_first(
    tmp_path, tokenizer, output, message
):
    with pytest.raises(SeqmillError, match=message):
        run_steps(tmp_path, NOTES, tokenizer, output)
    assert not (tmp_path / "results").exists()


def test_the_pickle_is_not_padded_without_limit(tmp_path):
    glycans = {"format": "table", "alphabet": "glycan", "path": str(EXAMPLE / "glycans.tsv")}
    with pytest.raises(SeqmillError, match=r"makes 6\.0 MB of each.* `max_length: null`"):
        Steps(tmp_path, glycans, {"type": "wurcs_bpe"}, {"export": "pickle", "max_length": 10**6})
