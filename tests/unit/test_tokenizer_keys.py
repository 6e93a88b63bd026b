"""`special_tokens`, `pattern`, `normalize` and `rare_residues`, for the types that learn."""

import json
import random

import pytest
import tokenizers
from tokenizers import models, normalizers, trainers
from tokenizers import pre_tokenizers as pre
from transformers import AutoTokenizer

from helpers import fasta, random_dna, rows_of, source, spec_of
from seqmill import SeqmillError, Tokenizer
from seqmill.tokenizers.pretokenize import patterns
from step_calls import run_steps
from test_foreign_bpe import TRICKY, split_by

pytestmark = pytest.mark.filterwarnings("ignore:.*stopped at")
DRAWN = ("".join(random.Random(seed).choices(TRICKY, k=30)) for seed in range(80))
TEXTS = [f".{text}.".replace("\r", "") for text in DRAWN]
GLYCAN = "WURCS=2.0/1,2,1/[a2122h-1b_1-5]/1-1/a4-b1"
SAMPLES = {
    "bpe": [random_dna(99, seed) for seed in range(5)],
    "wurcs_bpe": [GLYCAN] * 3,
    "byte_bpe": TEXTS,
    "word_bpe": TEXTS,
    "char": TEXTS,
}
ROLES = {
    "pad": "<pad>",
    "eos": "<｜the end｜>",
    "bos": "<go>",
    "unk": "<?>",
    "others": ["<a>", "<pad>"],
}


@pytest.mark.parametrize("kind", SAMPLES)
def test_special_tokens_come_first_with_their_roles(tmp_path, kind):
    texts = SAMPLES[kind]
    Tokenizer.train(texts, type=kind, special_tokens=ROLES).save(tmp_path)
    own, theirs = Tokenizer.load(tmp_path), AutoTokenizer.from_pretrained(tmp_path)
    assert kind in repr(own)
    assert list(map(own.id_to_token, range(5))) == ["<pad>", "<｜the end｜>", "<go>", "<?>", "<a>"]
    assert (own.pad_id, own.eos_id, own.unk_id) == (0, 1, 3)
    assert (theirs.pad_token_id, theirs.eos_token_id, theirs.bos_token_id) == (0, 1, 2)
    text = texts[0] + "☃" * (texts is TEXTS)
    ids = own.tokenize(text)["input_ids"].tolist()
    assert ids == theirs(text)["input_ids"]
    assert ((ids[0], ids[-1]) == (2, 1)) == (kind in ("bpe", "wurcs_bpe"))

    mixed = [
        *texts[:3],
        f"{texts[0]}<a>{texts[1]}",
        texts[0] * (1 if kind == "wurcs_bpe" else 30),
        "",
    ]
    expected = [theirs.encode(own, add_special_tokens=False) for own in mixed]
    assert own.encode_batch(mixed) == list(map(own.encode, mixed)) == expected


@pytest.mark.parametrize(
    ("pattern", "normalize"),
    [("GPT-4", None), ("gpt2", "nfkc"), ("gpt4", "nfc"), (r"\w+|\d", "nfc")],
)
def test_merges_and_ids_equal_those_of_tokenizers(tmp_path, pattern, normalize):
    keys = {"pattern": pattern, "normalize": normalize, "special_tokens": ["</s>", "<pad>"]}
    dataset = source(tmp_path, "in.txt", "~~".join(TEXTS), "text", "text", separator="~~")
    results = run_steps(
        tmp_path, dataset, {"type": "byte_bpe", "vocab_size": 400, **keys}, shard_size=900
    )

    library = tokenizers.Tokenizer(models.BPE())
    regex = patterns.CL100K if "4" in pattern else pattern
    library.pre_tokenizer = pre.ByteLevel(False) if pattern == "gpt2" else split_by(regex)
    library.normalizer = normalize and getattr(normalizers, normalize.upper())()
    options = {
        "special_tokens": keys["special_tokens"],
        "initial_alphabet": pre.ByteLevel.alphabet(),
    }
    library.train_from_iterator(
        TEXTS, trainers.BpeTrainer(vocab_size=400, show_progress=False, **options)
    )
    expected = json.loads(library.to_str())["model"]
    assert spec_of(results)["model"]["merges"] == expected["merges"]
    assert spec_of(results)["model"]["vocab"] == expected["vocab"]
    assert [row["input_ids"].tolist() for row in rows_of(results)] == [
        library.encode(t).ids for t in TEXTS
    ]
    assert [row["sequence"] for row in rows_of(results)] == TEXTS
    assert Tokenizer.load(results / "tokenizers/t").eos_id == 0


def test_word_bpe_learns_and_reads_the_normal_form():
    own = Tokenizer.train(["ﬁne cafe\u0301 fine café"], type="word_bpe", normalize="nfkc")
    assert own.merges == Tokenizer.train(["fine café fine café"], type="word_bpe").merges
    row = own.tokenize("ﬁne x café")
    assert own.decode(row["input_ids"][[0, -1]]) == "fine café"
    assert row["offsets"][[0, -1]].tolist() == [[0, 6], [8, 13]]
    assert own.encode("ﬁne " * 200) == own.encode("fine") * 200


@pytest.mark.parametrize(
    ("kind", "keys", "message"),
    [
        ("byte_bpe", {"pattern": "gpt3"}, "'gpt3' is not known. Did you mean"),
        ("byte_bpe", {"pattern": "(a"}, "`pattern` is no regular expression"),
        ("byte_bpe", {"special_tokens": ["<a>", "<a>"]}, "a token twice"),
        ("byte_bpe", {"special_tokens": ["!"]}, "at least 2 characters"),
        ("byte_bpe", {"special_tokens": {"end": "<a>"}}, "'end' is not known"),
        ("byte_bpe", {"special_tokens": {"pad": ["PAD"]}}, "put it in quotes"),
        ("byte_bpe", {"special_tokens": ["<a>", "<b>", "<c>"], "vocab_size": 258}, "take 259"),
        ("word_bpe", {"special_tokens": ["<a>"]}, "the role `unk`"),
        ("bpe", {"normalize": "nfc"}, "is for the type"),
    ],
)
def test_wrong_keys_are_refused(kind, keys, message):
    with pytest.raises(SeqmillError, match=message):
        Tokenizer.train(SAMPLES[kind], type=kind, **keys)


@pytest.mark.parametrize(("kind", "read"), [("bpe", "MKXLX"), ("char", "MKULO")])
def test_rare_residues_stay_in_the_records_and_are_x_to_a_tokenizer_without_them(
    tmp_path, kind, read
):
    dataset = fasta(tmp_path, {"a": "mkuLO"}, alphabet="protein", rare_residues="keep")
    results = run_steps(tmp_path, dataset, {"type": kind})
    (row,), own = rows_of(results), Tokenizer.load(results / "tokenizers/t")
    assert (row["sequence"], own.decode(row["input_ids"])) == ("MKULO", read)
    assert own.tokenize("mkuLO")["input_ids"].tolist() == row["input_ids"].tolist()
