"""Saved DNA and protein tokenizers, against `tokenizers` and `transformers`."""

import json
import re

import pytest
import tokenizers
from hypothesis import given, settings
from hypothesis import strategies as st

from helpers import fasta, random_dna, rows_of, spec_of
from seqmill import SeqmillError
from shared_data import shared_file
from step_calls import Steps, run_steps

pytestmark = pytest.mark.filterwarnings("ignore::seqmill.base.errors.SeqmillWarning")
SPECIALS = ["[UNK]", "[CLS]", "[SEP]", "[PAD]", "[MASK]"]


def assert_equals_tokenizers(
    results, texts, vocab_size, letters="ACGNT", unknown="N", longest=None
):
    reference = tokenizers.Tokenizer(tokenizers.models.BPE(unk_token="[UNK]"))
    reference.pre_tokenizer = tokenizers.pre_tokenizers.Split(unknown, "isolated")
    trainer = tokenizers.trainers.BpeTrainer(
        vocab_size=vocab_size,
        min_frequency=2,
        special_tokens=SPECIALS,
        initial_alphabet=list(letters),
        max_token_length=longest and longest + 1,  # theirs allows one less than it says
        show_progress=False,
    )
    reference.train_from_iterator(texts, trainer)
    expected, own = json.loads(reference.to_str())["model"], spec_of(results)["model"]
    assert (own["merges"], own["vocab"]) == (expected["merges"], expected["vocab"])
    ids = [row["input_ids"][1:-1].tolist() for row in rows_of(results)]
    assert ids == [reference.encode(text).ids for text in texts if text]


def test_bpe_equals_tokenizers_on_human_dna(tmp_path):
    path = shared_file("dna/chr16_slice.fa")
    dataset = {"format": "fasta", "alphabet": "dna", "path": str(path), "window": 10_000}
    results = run_steps(tmp_path, dataset, {"type": "bpe", "vocab_size": 4096}, shard_size=50_000)
    text = "".join(path.read_text().splitlines()[1:]).upper()
    assert_equals_tokenizers(results, re.findall(".{1,10000}", text), 4096)


REPEATS = st.builds(str.__mul__, st.text("ACGTN", min_size=1, max_size=3), st.integers(1, 40))
RECORDS = st.lists(
    st.lists(REPEATS | st.text("ACGT", max_size=12), max_size=4).map("".join), max_size=6
)


@settings(max_examples=60)
@given(RECORDS.filter(any), st.integers(10, 60), st.none() | st.integers(2, 9))
def test_bpe_equals_tokenizers_on_repeats_and_ties(tmp_path_factory, texts, vocab_size, longest):
    folder = tmp_path_factory.mktemp("bpe")
    tokenizer = {"type": "bpe", "vocab_size": vocab_size, "max_token_length": longest}
    results = run_steps(
        folder, fasta(folder, dict(enumerate(texts))), tokenizer, {"drop_empty": False}
    )
    assert_equals_tokenizers(results, texts, vocab_size, longest=longest)


def test_protein_bpe_equals_tokenizers(tmp_path):
    letters = "ACDEFGHIKLMNPQRSTVWXY"
    texts = [random_dna(400, seed, letters + "LLLAAG") for seed in range(20)]
    raw = {n: text.replace("X", "BJOUZ"[n % 5]).lower() + "*" for n, text in enumerate(texts)}
    results = run_steps(
        tmp_path, fasta(tmp_path, raw, alphabet="protein"), {"type": "bpe", "vocab_size": 300}
    )
    assert_equals_tokenizers(results, texts, 300, letters, "X")


def test_adjacent_kmers_restart_at_each_n(tmp_path):
    tokenizer = {"type": "kmer", "k": 3, "overlapping": False}
    results = run_steps(tmp_path, fasta(tmp_path, {"a": "ATCGNAAATTTG"}), tokenizer)
    tokens = list(spec_of(results)["model"]["vocab"])
    assert tokens[:8] == ["<unk>", "<pad>", "<mask>", "<cls>", "<eos>", "<bos>", "AAA", "AAT"]
    assert tokens[-6:] == ["GGG", "A", "T", "C", "G", "N"]
    row = [tokens[token_id] for token_id in rows_of(results)[0]["input_ids"]]
    assert row == ["<cls>", "ATC", "G", "N", "AAA", "TTT", "G"]


@pytest.mark.parametrize(
    "tokenizer",
    [
        {"type": "bpe", "vocab_size": 200},
        *(
            {"type": "kmer", "k": k, "overlapping": flag}
            for k in (1, 6, 8)
            for flag in (True, False)
        ),
    ],
    ids=str,
)
def test_transformers_gives_the_same_ids(tmp_path, tokenizer):
    from transformers import AutoTokenizer

    text = random_dna(2000) + "G" * 9 + random_dna(1001, 1, "ACGTacgt" * 9 + "NnUuRy")
    results = run_steps(tmp_path, fasta(tmp_path, {"a": text}), tokenizer)
    loaded = AutoTokenizer.from_pretrained(results / "tokenizers/t")
    if tokenizer.get("overlapping"):
        k = tokenizer["k"]
        text = " ".join(text[start : start + k] for start in range(len(text) - k + 1))
    expected = rows_of(results)[0]["input_ids"].tolist()
    assert loaded(text)["input_ids"] == loaded(text.lower())["input_ids"] == expected
    assert len(loaded) == len(spec_of(results)["model"]["vocab"])
    assert loaded.pad_token in ("[PAD]", "<pad>")


def bpe_steps(tmp_path, tokenizer, length=2000):
    steps = Steps(
        tmp_path, fasta(tmp_path, {"a": random_dna(length)}), {"type": "bpe", **tokenizer}
    )
    steps.extract()
    return steps


@pytest.mark.parametrize("length", [2000, 50_000])
def test_encoding_fails_where_the_saved_file_gives_other_ids(tmp_path, length):
    steps = bpe_steps(tmp_path, {"vocab_size": 50}, length)
    steps.train()
    spec = spec_of(tmp_path / "results")
    spec["pre_tokenizer"]["pattern"] = {"Regex": "G"}
    (tmp_path / "results/tokenizers/t/tokenizer.json").write_text(json.dumps(spec))
    with pytest.raises(SeqmillError, match="differ on the record 'a'"):
        steps.encode()
    assert not list(tmp_path.glob("results/outputs/**/*.h5"))


def test_stopping_short_is_a_warning(tmp_path):
    with pytest.warns(UserWarning, match="stopped at .* of 4,086 merges"):
        bpe_steps(tmp_path, {"vocab_size": 4096}).train()


def test_a_sample_is_seeded_and_ignores_where_shards_end(tmp_path):
    dataset = fasta(tmp_path, {n: random_dna(50_000, n) for n in range(20)})

    def trained(seed, shard_size):
        tokenizer = {"type": "bpe", "vocab_size": 200, "sample": {"fraction": 0.3, "seed": seed}}
        results = run_steps(tmp_path, dataset, tokenizer, shard_size=shard_size)
        return json.loads((results / "tokenizers/t/training.json").read_text())

    first = trained(0, 10**7)
    assert 200_000 < first["symbols"] < 400_000
    assert first == trained(0, 120_000) != trained(1, 10**7)
