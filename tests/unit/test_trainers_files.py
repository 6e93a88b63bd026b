"""What Hugging Face `datasets` and nanoGPT make of the folders that are exported for them."""

import pickle
import shutil

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from helpers import LETTERS, fasta, random_dna, seqmill_run, source
from seqmill import SeqmillError
from step_calls import run_steps
from test_model_folders import ESM, model_folder, pretrained

PARQUET = {"export": "parquet"}
FORMS = ["folder", "data_dir"]


@pytest.fixture
def load(tmp_path, monkeypatch):
    """Gives a column of each split that `load_dataset` finds. All calls share one cache."""
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    import datasets

    def load(results, form, column="id"):
        folder, cache = str(results / "outputs/o/parquet"), str(tmp_path / "cache")
        where = {"path": folder} if form == "folder" else {"path": "parquet", "data_dir": folder}
        loaded = datasets.load_dataset(**where, cache_dir=cache)
        return {split: list(rows[column]) for split, rows in loaded.items()}

    return load


def with_splits(folder, splits, seed=0):
    """A dataset with one record in each split, named as the split."""
    paths = {}
    for number, split in enumerate(splits):
        sequence = random_dna(20, seed + number)
        paths[split] = fasta(folder, {split: sequence}, f"{number}.fa")["path"]
    return {"format": "fasta", "alphabet": "dna", "path": paths}


@pytest.mark.parametrize("form", FORMS)
def test_each_split_is_loaded_under_its_own_name(tmp_path, load, form):
    kept = ["train", "test", "test_hard", "holdout", "val", "dev", "v1.2", "2019", "no", "prüfung"]
    respelt = {"test-ood": "test_ood", "a+b": "a_b", "a..c": "a_.c", "all": "all_"}
    dataset = with_splits(tmp_path, [*kept, *respelt])
    results = run_steps(tmp_path, dataset, LETTERS, PARQUET)
    folder = results / "outputs/o/parquet"
    assert len(list(folder.rglob("*.parquet"))) == len(dataset["path"])
    for foreign in ("train-00001.parquet", "my_test_rows.parquet"):
        shutil.copy(folder / "dev-00000.parquet", folder / foreign)
    assert load(results, form) == {
        respelt.get(split, split): [split] for split in (*kept, *respelt)
    }


def test_pyarrow_reads_the_folder_or_stops_but_gets_no_row_twice(tmp_path):
    def read(splits):
        results = run_steps(tmp_path, with_splits(tmp_path, splits), LETTERS, PARQUET)
        return sorted(pq.read_table(results / "outputs/o/parquet")["id"].to_pylist())

    assert read(["train", "test"]) == ["test", "train"]
    with pytest.raises(pa.ArrowInvalid, match=r"README\.txt"):
        read(["train", "test", "holdout"])


def test_two_splits_that_datasets_cannot_tell_apart_are_refused(tmp_path):
    dataset = with_splits(tmp_path, ["train", "test-hard", "test_hard"])
    with pytest.raises(SeqmillError, match="both the splits 'test-hard' and 'test_hard'"):
        run_steps(tmp_path, dataset, LETTERS, PARQUET)
    assert not (tmp_path / "results").exists()


@pytest.mark.parametrize("form", FORMS)
def test_the_cache_of_datasets_never_gives_another_runs_rows(tmp_path, load, form):
    for seed, name in enumerate(["first", "first", "second"]):
        (folder := tmp_path / name).mkdir(exist_ok=True)
        results = run_steps(folder, with_splits(folder, ["train"], seed), LETTERS, PARQUET)
        assert load(results, form, "sequence") == {"train": [random_dna(20, seed)]}


def test_a_column_that_only_one_split_has_is_null_in_the_others(tmp_path, load):
    table = source(tmp_path, "d.csv", "sequence\nACGT\n", "table", "dna")
    genome = with_splits(tmp_path, ["zoo"])
    output = PARQUET | {"dataset": ["d", "genome"]}
    results = run_steps(tmp_path, table, LETTERS, output, others={"genome": genome})
    assert load(results, "folder", "chrom") == {"train": [None], "zoo": ["zoo"]}


@pytest.mark.slow
def test_a_split_that_the_config_has_lost_is_not_loaded(tmp_path, load):
    for splits in (["train", "test-hard", "holdout"], ["train", "holdout"], ["train"]):
        config = {
            "datasets": {"d": with_splits(tmp_path, splits)},
            "tokenizers": {"t": LETTERS},
            "outputs": {"o": {"dataset": "d", "tokenizer": "t", **PARQUET}},
        }
        seqmill_run(tmp_path, config)
        expected = {split.replace("-", "_"): [split] for split in splits}
        assert [load(tmp_path / "results", form) for form in FORMS] == [expected] * 2
    config["outputs"]["o"] = {"dataset": "d", "tokenizer": "t", "max_length": 9}
    seqmill_run(tmp_path, config)
    assert not [path for path in tmp_path.glob("results/outputs/o/parquet/**/*") if path.is_file()]


def nanogpt_folder(tmp_path, tokenizer, dataset=None):
    dataset = dataset or source(tmp_path, "in.txt", "Hello world\nHello there\n", "text", "text")
    return run_steps(tmp_path, dataset, tokenizer, {"export": "nanogpt"}) / "outputs/o/nanogpt"


def meta_in(folder):
    return pickle.loads((folder / "meta.pkl").read_bytes())


@pytest.mark.parametrize("merges", [0, 5])
@pytest.mark.parametrize("kind", ["byte_bpe", "word_bpe"])
def test_meta_has_no_stoi_where_a_token_is_no_character(tmp_path, kind, merges):
    folder = nanogpt_folder(tmp_path, {"type": kind, "num_merges": merges})
    meta, ids = meta_in(folder), np.fromfile(folder / "train.bin", np.uint16).tolist()
    assert ("stoi" in meta) == ((kind, merges) == ("word_bpe", 0))
    assert "".join(map(meta["itos"].get, ids)).startswith("Hello world")
    assert meta["vocab_size"] == len(meta["itos"])


@pytest.mark.parametrize("kind", ["char", "esm"])
def test_stoi_reads_a_prompt_as_the_tokenizer_does(tmp_path, kind):
    tokenizer = {"type": "char", "special_tokens": {"eos": "<end>"}}
    if kind == "esm":
        tokenizer = pretrained(model_folder(tmp_path, ESM))
    folder = nanogpt_folder(tmp_path, tokenizer, fasta(tmp_path, {"a": "MKVL"}, alphabet="protein"))
    ids = np.fromfile(folder / "train.bin", np.uint16).tolist()
    assert [meta_in(folder)["stoi"][letter] for letter in "MKVL"] == ids[:-1]


@pytest.mark.network
def test_gpt2s_tokenizer_gets_no_meta_and_loses_an_earlier_one(tmp_path):
    assert (nanogpt_folder(tmp_path, {"type": "byte_bpe", "num_merges": 1}) / "meta.pkl").exists()
    folder = nanogpt_folder(tmp_path, {"type": "pretrained", "model": "openai-community/gpt2"})
    assert np.fromfile(folder / "train.bin", np.uint16)[:3].tolist() == [15496, 995, 50256]
    assert not (folder / "meta.pkl").exists()


@pytest.mark.parametrize(
    ("held_out", "chosen"),
    [(["test", "Dev", "a"], "Dev"), (["test", "zoo"], "zoo"), (["Test", "hard_test"], None)],
)
def test_a_test_split_never_becomes_val_bin(tmp_path, held_out, chosen):
    folder = nanogpt_folder(tmp_path, LETTERS, with_splits(tmp_path, ["train", *held_out]))
    if chosen:
        assert (folder / "val.bin").read_bytes() == (folder / f"{chosen}.bin").read_bytes()
    else:
        assert not (folder / "val.bin").exists()
