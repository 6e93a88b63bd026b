import copy
import json

import pytest
import yaml
from jsonschema import Draft202012Validator

import write_schema
from helpers import fasta
from seqmill import SeqmillError
from seqmill.base.typed_json import to_plain
from seqmill.config.load import load_config
from shared_data import REPOSITORY

VALID = {
    "datasets": {
        "splice": {
            "format": "hdf5",
            "alphabet": "dna",
            "path": str(REPOSITORY / "config/example/splice_test.h5"),
        }
    },
    "tokenizers": {"k6": {"type": "kmer", "k": 6}, "bpe": {"type": "bpe", "train_on": ["splice"]}},
    "outputs": {"o": {"dataset": "splice", "tokenizer": "k6"}},
}


def edited(edits):
    config = copy.deepcopy(VALID)
    for path, value in edits.items():
        *parents, key = path.split("/")
        entry = config
        for parent in parents:
            entry = entry[parent]
        entry[key] = value
    return config


@pytest.mark.parametrize(
    ("edits", "message"),
    [
        ({"shardsize": 5}, "key 'shardsize' is not known. Did you mean 'shard_size'"),
        ({"outputs/o/max_len": 5}, "outputs.o: .*'max_len'.* Did you mean 'max_length'"),
        ({"outputs/o/dataset": "splce"}, "dataset 'splce' is not known. Did you mean 'splice'"),
        ({"outputs/o/tokenizer": "k7"}, "tokenizer 'k7' is not known"),
        ({"outputs/o/export": ["connl"]}, "Did you mean 'conll'"),
        ({"outputs/o/max_length": 2}, "leaves no room"),
        ({"outputs/o/max_length": 10, "outputs/o/overlap": 8}, "leaves no room"),
        ({"outputs/o/overlap": 8}, "`overlap` needs `max_length`"),
        ({"outputs/o": None}, "outputs.o: must be a mapping"),
        ({"outputs": ["o"]}, "outputs: must be a mapping"),
        ({"outputs": {"../up": VALID["outputs"]["o"]}}, "'../up' is not allowed"),
        ({"outputs/O": VALID["outputs"]["o"]}, "differ only in case"),
        ({"tokenizers/k6/k": 9}, "k6.k: must be at most 8"),
        ({"tokenizers/k6/k": True}, "must be a whole number"),
        ({"tokenizers/k6/type": "kmers"}, "Did you mean 'kmer'"),
        ({"tokenizers/k6/vocab_size": 9}, "`vocab_size` is for the type bpe"),
        ({"tokenizers/bpe/vocab_size": 9}, "alone take 10"),
        ({"tokenizers/bpe/vocab_size": 99, "tokenizers/bpe/num_merges": 9}, "not both"),
        ({"tokenizers/bpe/train_on": ["spice"]}, "unknown dataset 'spice'"),
        ({"datasets/splice/path": "missing.h5"}, "missing.h5 does not exist"),
        ({"datasets/splice/path": "missing/*.h5"}, "no file matches"),
        ({"datasets/splice/path": {"test": __file__}}, "split 'train', which .* lacks"),
        ({"datasets/splice/path": {"train": __file__, "test": None}}, "path.test: .* empty"),
        ({"datasets/splice/split": {"fractions": {"a": 0.5, "b": 0.5}}}, "nothing for train"),
        ({"datasets/splice/split": {"seed": 1}}, "either `fractions` or `records`"),
        ({"datasets/splice/channels": "ACGG"}, "distinct DNA letters"),
        (
            {"datasets/splice/alphabet": "protein"},
            "is for dna, but the dataset 'splice' is protein",
        ),
        ({"datasets/splice/format": "fasta", "outputs/o/export": "conll"}, "label for each base"),
        ({"datasets/splice/format": "fasta", "outputs/o/context": 5}, "`context` is for HDF5"),
    ],
)
def test_one_mistake_gives_one_message(edits, message):
    with pytest.raises(SeqmillError, match=message) as caught:
        load_config(edited(edits))
    assert "\n" not in str(caught.value)


def test_mistakes_are_reported_together():
    edits = {
        "outdri": "x",
        "tokenizers/k6/k": 0,
        "outputs/o/dataset": "x",
        "datasets/splice/path": "y",
    }
    with pytest.raises(SeqmillError) as caught:
        load_config(edited(edits))
    assert str(caught.value).count("\n  - ") == 4


@pytest.mark.parametrize("spelling", ["1e6", "1_000_000", "1000000", 1e6, "1.0E+6"])
def test_numbers_as_people_type_them(spelling):
    size = load_config(edited({"shard_size": spelling})).shard_size
    assert (size, type(size)) == (10**6, int)


def test_names_of_digits_are_text():
    edits = {"tokenizers": {6: VALID["tokenizers"]["k6"]}, "outputs/o/tokenizer": 6}
    config = to_plain(load_config(edited(edits)))
    assert list(config["tokenizers"]) == [config["outputs"]["o"]["tokenizer"]] == ["6"]


def test_the_example_loads_only_without_datasets():
    assert "splice_k6" in load_config({"outdir": "elsewhere"}).outputs
    assert load_config({"datasets": VALID["datasets"]}).outputs == {}


def test_the_schema_is_standard_and_current():
    assert write_schema.PATH.read_text() == write_schema.text(), "Run `make schema`."
    schema = yaml.safe_load(write_schema.text())
    Draft202012Validator.check_schema(schema)
    validator = Draft202012Validator(schema)
    validator.validate(yaml.safe_load((REPOSITORY / "config/config.yaml").read_text()))
    assert not validator.is_valid(edited({"tokenizers/k6/vocab_size": 9}))


def from_file(folder, text):
    path = folder / "config.yaml"
    path.write_text(text.replace("FILE", json.dumps(__file__)))
    return to_plain(load_config(yaml.safe_load(path.read_text()), [path]))


def test_a_file_is_read_as_typed(tmp_path):
    config = from_file(
        tmp_path,
        """
shard_size: 010
datasets:
  007: &first {format: FASTA, alphabet: DNA, path: FILE, include: [1.10, NO, 2:30]}
  2024-01-31: {<<: *first, window: 1_000}
tokenizers:
  no: {type: Kmer, k: 6, overlapping: off}
outputs:
  1.10: {dataset: 007, tokenizer: no, export: Parquet}
""",
    )
    assert config["shard_size"] == 10
    assert config["datasets"]["007"]["include"] == ["1.10", "NO", "2:30"]
    assert config["datasets"]["2024-01-31"]["window"] == 1000
    assert config["tokenizers"]["no"]["overlapping"] is False
    assert config["outputs"]["1.10"]["export"] == ["parquet"]


def test_a_key_given_twice_is_a_mistake(tmp_path):
    entry = "  d: {format: fasta, alphabet: dna, path: FILE}\n"
    with pytest.raises(SeqmillError, match="line 3: YAML takes 'd' for a key that came before"):
        from_file(tmp_path, f"datasets:\n{entry}{entry}")


def test_an_outdir_under_a_file_and_nan_are_mistakes(tmp_path):
    dataset = fasta(tmp_path, {"a": "ACGT"}, max_unknown=float("nan"))
    with pytest.raises(SeqmillError, match=r"(?s)max_unknown: must not be NaN.*in\.fa is a file"):
        load_config({"outdir": dataset["path"] + "/results", "datasets": {"d": dataset}})
