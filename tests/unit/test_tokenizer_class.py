"""`seqmill.Tokenizer`, for every type, against the workflow and the saved file."""

import csv
import json
import pickle
import shutil

import pytest
import tokenizers

import peers
from helpers import plain, random_dna, result_bytes, rows_of, run, source
from seqmill import SeqmillError, Tokenizer
from shared_data import REPOSITORY
from step_calls import run_steps

pytestmark = pytest.mark.filterwarnings("ignore:.*stopped at")
EXAMPLE = REPOSITORY / "config/example"
with (EXAMPLE / "glycans.tsv").open() as table:
    GLYCANS = [row["wurcs"] for row in csv.DictReader(table, delimiter="\t")]
TEXTS = {
    "dna": [random_dna(200, seed) + "N" + random_dna(99, seed).lower() for seed in range(9)],
    "protein": [random_dna(200, seed, "ACDEFGHIKLMNPQRSTVWYLLLX") for seed in range(9)],
    "glycan": GLYCANS,
    "text": (EXAMPLE / "notes.txt").read_text().strip().split("\n\n"),
}
# The alphabet, the keys, and eos_id, unk_id and pad_id.
TYPES = {
    "overlapping": ("dna", {"type": "kmer", "k": 4}, (3, 1, 0)),
    "adjacent": ("dna", {"type": "kmer", "k": 4, "overlapping": False}, (4, 0, 1)),
    "dna": ("dna", {"type": "bpe", "vocab_size": 90}, (2, 0, 3)),
    "protein": ("protein", {"type": "bpe", "num_merges": 40}, (2, 0, 3)),
    "wurcs": ("glycan", {"type": "wurcs_bpe"}, (2, 0, 3)),
    "bytes": ("text", {"type": "byte_bpe", "vocab_size": 400}, (0, 1, None)),
    "words": ("text", {"type": "word_bpe", "num_merges": 99}, (0, 1, None)),
    "char": ("text", {"type": "char"}, (None, None, None)),
}


def trained(name):
    alphabet, keys, _ = TYPES[name]
    return Tokenizer.train(iter(TEXTS[alphabet]), **keys), TEXTS[alphabet]


def file_input(name, text):
    return (
        " ".join(text[i : i + 4] for i in range(len(text) - 3)) if name == "overlapping" else text
    )


@pytest.mark.parametrize("name", TYPES)
def test_it_gives_the_workflows_files_and_rows(tmp_path, name):
    alphabet, keys, roles = TYPES[name]
    tokenizer, texts = trained(name)
    content = "".join(json.dumps({"s": text}) + "\n" for text in texts)
    dataset = source(tmp_path, "in.jsonl", content, "table", alphabet, sequence_column="s")
    results = run_steps(tmp_path, dataset, keys, {"max_length": 30, "overflow": "truncate"})
    tokenizer.save(tmp_path / "own/tokenizers/t")
    assert result_bytes(tmp_path / "own").items() <= result_bytes(results).items()

    alone = shutil.copy(results / "tokenizers/t/tokenizer.json", tmp_path / "alone.json")
    expected = [row | {"id": ""} for row in plain(rows_of(results))]
    for same in (
        Tokenizer.load(results / "tokenizers/t"),
        Tokenizer.load(alone),
        pickle.loads(pickle.dumps(tokenizer)),
    ):
        assert plain(same.tokenize(text, max_length=30) for text in texts) == expected
        assert (same.eos_id, same.unk_id, same.pad_id) == roles


@pytest.mark.parametrize("name", TYPES)
def test_it_agrees_with_the_saved_file_and_decodes(tmp_path, name):
    from transformers import AutoTokenizer

    tokenizer, texts = trained(name)
    tokenizer.save(tmp_path)
    file = tokenizers.Tokenizer.from_file(str(tmp_path / "tokenizer.json"))
    auto = AutoTokenizer.from_pretrained(tmp_path)
    assert tokenizer.vocab_size == file.get_vocab_size() == len(auto)
    for token, number in file.get_vocab().items():
        assert (tokenizer.token_to_id(token), tokenizer.id_to_token(number)) == (number, token)
    assert (tokenizer.token_to_id("no such token"), tokenizer.id_to_token(10**6)) == (None, None)

    eos = "" if tokenizer.eos_id is None else tokenizer.id_to_token(tokenizer.eos_id)
    for text in texts:
        given = file_input(name, text)
        assert (
            tokenizer.encode(text + eos + text)
            == file.encode(given + eos + given, add_special_tokens=False).ids
        )
        row = tokenizer.tokenize(text)
        assert row["input_ids"].tolist() == auto(given)["input_ids"]
        expected = " ".join(text.split()) if name == "words" else row["sequence"]
        assert tokenizer.decode(row["input_ids"]) == expected
    assert (tokenizer.encode(""), tokenizer.decode([])) == ([], "")


@pytest.mark.network
def test_tokenizers_1_gives_the_same_ids(tmp_path):
    cases = {}
    for name in TYPES:
        tokenizer, texts = trained(name)
        tokenizer.save(tmp_path / name)
        if name in ("bytes", "words"):
            texts = [*texts, " it's\u00a0 \n\tnew: Ωμέγα  </w> "]
        cases[name] = [
            (file_input(name, t), tokenizer.tokenize(t, 10**4)["input_ids"].tolist()) for t in texts
        ]
    (tmp_path / "cases.json").write_text(json.dumps(cases))
    script = """
import json, tokenizers
assert tokenizers.__version__ == "1.0.0"
for name, cases in json.load(open("cases.json")).items():
    compiled = tokenizers.Tokenizer.from_file(f"{name}/tokenizer.json").compile()
    print(name, all(list(compiled.encode(text).ids) == ids for text, ids in cases))
"""
    python = peers.python("tokenizers 1.0.0", tmp_path / "environments")
    assert run(tmp_path, python, "-c", script).stdout == "".join(f"{name} True\n" for name in TYPES)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Tokenizer.train(["AC"], type="bpe", vocabsize=20), "Did you mean 'vocab_size'"),
        (lambda: Tokenizer.train(["AC"], type="bytes"), "Did you mean 'byte_bpe'"),
        (
            lambda: Tokenizer.train(["ACGTACGT", "AC?T"], type="bpe"),
            r"texts\[1\]: '\?' at position 3",
        ),
        (lambda: Tokenizer.train(["Gal(b1-4)Glc"], type="wurcs_bpe"), "IUPAC"),
        (lambda: Tokenizer.train([], type="byte_bpe"), "nothing to train on"),
        (lambda: Tokenizer.train(["abc"], type="word_bpe", vocab_size=5), "alone take 6"),
        (lambda: Tokenizer.load("no/such/folder"), "does not exist"),
        (lambda: trained("overlapping")[0].encode("ACGT CGTA"), "' ' at position 5"),
        (lambda: trained("overlapping")[0].tokenize("ACG"), "too short"),
        (lambda: trained("dna")[0].tokenize("ACG", 2), "no room"),
        (lambda: trained("dna")[0].decode([5, -100]), "the id -100 is outside"),
        (lambda: trained("bytes")[0].encode("a\ud800"), "not valid Unicode"),
        (lambda: trained("wurcs")[0].tokenize(GLYCANS[0][:-1]), "bad WURCS at position"),
    ],
)
def test_mistakes_are_named(call, message):
    with pytest.raises(SeqmillError, match=message):
        call()


def test_what_the_workflow_refuses_never_reaches_a_kernel():
    glycan = "WURCS=2.0/1,2,1/[a2122h-1b_1-5]/1-1/a4-b1"
    tokenizer = Tokenizer.train([glycan] * 2, type="wurcs_bpe", num_merges=3)
    with pytest.raises(SeqmillError, match="position 39: the character"):
        tokenizer.tokenize(glycan.replace("a4-", "a4\u2013"))
    with pytest.raises(SeqmillError, match="expected a string, but got bytes"):
        Tokenizer.train(["a"], type="byte_bpe", num_merges=0).encode(b"a")
