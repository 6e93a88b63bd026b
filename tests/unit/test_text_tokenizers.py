import gzip
import json
import re
import sys

import pytest
import tokenizers
from hypothesis import given, settings
from hypothesis import strategies as st

from helpers import rows_of, source, spec_of
from seqmill import SeqmillError, Tokenizer
from seqmill.base.arrays import Ragged
from seqmill.store.token_shards import indexed_shards
from seqmill.tokenizers.pretokenize import gpt2_pattern
from seqmill.tokenizers.types import word_bpe
from shared_data import shared_file
from step_calls import run_steps

pytestmark = pytest.mark.filterwarnings("ignore:.*stopped at")
SPECIALS = ["<|endoftext|>", "<|unk|>"]
TRICKY = [
    "'s",
    "'ll",
    "'re",
    "'l",
    "'S",
    "'",
    " ",
    "  ",
    "\n",
    "\t",
    "\u00a0",
    "\u3000",
    "\x1c",
    "\x85",
]
TRICKY += ["a", "ab", "aaa", "1", "²", "é", "語", "🧬", "!", "</w>", *SPECIALS]
TEXTS = st.lists(st.sampled_from(TRICKY) | st.text(max_size=3), max_size=14).map("".join)
CORPORA = st.lists(TEXTS, min_size=1, max_size=6).filter(lambda texts: "".join(texts).strip())


def byte_reference(texts, vocab_size):
    reference = tokenizers.Tokenizer(tokenizers.models.BPE())
    reference.pre_tokenizer = tokenizers.pre_tokenizers.ByteLevel(add_prefix_space=False)
    trainer = tokenizers.trainers.BpeTrainer(
        vocab_size=vocab_size,
        special_tokens=SPECIALS,
        initial_alphabet=tokenizers.pre_tokenizers.ByteLevel.alphabet(),
        show_progress=False,
    )
    reference.train_from_iterator(texts, trainer)
    return reference


def saved_file(tokenizer, folder):
    tokenizer.save(folder)
    return tokenizers.Tokenizer.from_file(str(folder / "tokenizer.json"))


@pytest.mark.slow
def test_byte_bpe_equals_tokenizers_on_a_dictionary(tmp_path):
    text = gzip.decompress(shared_file("text/gcide.txt.gz").read_bytes()).decode()[:10_000_000]
    dataset = source(tmp_path, "in.txt", text, "text", "text", document="paragraph")
    results = run_steps(tmp_path, dataset, {"type": "byte_bpe"}, shard_size=4_000_000)
    paragraphs = list(filter(None, re.split(r"\n(?:[ \t]*\n)+", f"\n\n{text}\n\n")))
    reference = byte_reference(paragraphs, 16_000)
    expected, own = json.loads(reference.to_str())["model"], spec_of(results)["model"]
    assert (own["merges"], own["vocab"]) == (expected["merges"], expected["vocab"])

    shards = indexed_shards(results / "outputs/o/shards/train/index.json")
    ids = Ragged.join([shard.ragged("input_ids") for shard, _ in shards])
    assert len(ids) == len(paragraphs)
    for number in range(0, len(ids), 10):
        assert ids[number].tolist() == reference.encode(paragraphs[number]).ids


@settings(max_examples=200)
@given(CORPORA, TEXTS, st.integers(258, 300))
def test_byte_bpe_equals_tokenizers_and_decodes_any_text(texts, other, vocab_size):
    own = Tokenizer.train(texts, type="byte_bpe", vocab_size=vocab_size)
    reference = byte_reference(texts, vocab_size)
    assert list(map(list, own.merges)) == json.loads(reference.to_str())["model"]["merges"]
    for text in (*texts, other):
        assert own.encode(text) == reference.encode(text).ids
        assert own.decode(own.encode(text)) == re.sub(r"<\|(endoftext|unk)\|>", "", text)
        assert not text or own.decode(own.tokenize(text)["input_ids"]) == text


def test_the_pattern_cuts_as_tokenizers_does_over_all_of_unicode():
    points = (p for p in range(sys.maxunicode + 1) if not 0xD800 <= p < 0xE000)
    # The planes in between have no characters.
    text = "".join(
        f"a{chr(p)}1{chr(p)}"
        for p in points
        if p < 0x34000 or 0xE0000 <= p < 0xE0200 or p % 997 == 0
    )
    cuts = gpt2_pattern.cut(Ragged.of_strings([text]))
    pieces = tokenizers.pre_tokenizers.ByteLevel(add_prefix_space=False).pre_tokenize_str(text)
    assert (cuts.ends - cuts.starts).tolist() == [len(piece) for piece, _ in pieces]


def test_word_bpe_splits_where_python_does():
    assert [p for p in range(sys.maxunicode + 1) if chr(p).isspace()] == word_bpe.SPACES


@settings(max_examples=150)
@given(CORPORA, TEXTS, st.integers(0, 60))
def test_word_bpe_knows_every_word_of_seen_characters(tmp_path_factory, texts, other, merges):
    own = Tokenizer.train(texts, type="word_bpe", num_merges=merges)
    reference = saved_file(own, tmp_path_factory.mktemp("word"))
    for text in (*texts, other):
        assert own.encode(text) == reference.encode(text).ids
    for text in (" ".join(texts), "".join(texts)[::-1]):
        row = own.tokenize(text)
        assert min(row["input_ids"]) > own.unk_id
        assert own.decode(row["input_ids"]) == " ".join(text.split())
        assert reference.decode(row["input_ids"].tolist()) == " ".join(text.split())
        spelt = [text.encode()[start:end].decode() for start, end in row["offsets"]]
        assert spelt == [own.id_to_token(number).rstrip(" ") for number in row["input_ids"]]


def test_word_bpe_merges_equal_those_of_tokenizers(tmp_path):
    texts = json.loads(shared_file("text/word_bpe.expected.json").read_text())["trained_on"]
    own = Tokenizer.train([texts], type="word_bpe", num_merges=300)
    reference = tokenizers.Tokenizer(tokenizers.models.BPE())
    trainer = tokenizers.trainers.BpeTrainer(
        vocab_size=own.vocab_size, special_tokens=SPECIALS, show_progress=False
    )
    reference.train_from_iterator([f"{word} " for word in texts.split()], trainer)
    assert list(map(list, own.merges)) == json.loads(reference.to_str())["model"]["merges"]


def test_word_bpe_rows_place_unknown_characters(tmp_path):
    paths = {
        split: source(tmp_path, split, content, "text", "text")["path"]
        for split, content in (("train", "ab ab"), ("test", "a\n \n\u3000ab\t語b"))
    }
    dataset = {"format": "text", "alphabet": "text", "path": paths}
    results = run_steps(tmp_path, dataset, {"type": "word_bpe"})
    _, row = rows_of(results, "test")
    assert row["sequence"] == "ab\t語b"
    assert row["offsets"].tolist() == [[3, 5], [6, 9], [9, 10], [10, 10]]
    assert row["input_ids"][1] == 1


def test_char_takes_every_split_and_names_an_unseen_character(tmp_path):
    paths = {
        s: source(tmp_path, s, c, "text", "text")["path"]
        for s, c in (("train", "ba"), ("test", "é"))
    }
    dataset = {"format": "text", "alphabet": "text", "path": paths}
    results = run_steps(tmp_path, dataset, {"type": "char"})
    assert spec_of(results)["model"]["vocab"] == {"a": 0, "b": 1, "é": 2}
    with pytest.raises(SeqmillError, match=r"'ü' \(U\+00FC\) at position 3"):
        Tokenizer.load(results / "tokenizers/t").encode("aéü")
    other = source(tmp_path, "other.txt", "éa\nbüa", "text", "text")
    with pytest.raises(SeqmillError, match=r"record 'other\.txt:2'.* 'ü' .* position 2"):
        run_steps(
            tmp_path,
            other,
            {"type": "pretrained", "path": str(results / "tokenizers/t")},
            outdir=str(tmp_path / "again"),
        )
