"""`from`: going on from a BPE, and keeping its first merges."""

import json
import random
from collections import Counter

import numpy as np
import pytest
import tokenizers

import plain_bpe
from helpers import fasta, random_dna, rows_of, unpacked
from seqmill import SeqmillError, Tokenizer
from seqmill.bpe.earlier import EarlierMerges
from seqmill.bpe.train import Goal
from seqmill.config.load import load_config
from seqmill.report.vocabulary_sizes import RARE, read_training
from seqmill.tokenizers.training import within_memory, word_text
from shared_data import REPOSITORY
from step_calls import Steps

NOTES = (REPOSITORY / "config/example/notes.txt").read_text().splitlines()
DNA = [random_dna(30_000, 1) + "NN" + "A" * 77 + "AC" * 500, random_dna(900, 2) * 3]
CORPORA = {"bpe": DNA, "byte_bpe": NOTES}


def files(tokenizer, folder):
    tokenizer.save(folder)
    return [(folder / name).read_bytes() for name in ("tokenizer.json", "training.json")]


@pytest.mark.parametrize(
    ("type", "in_rounds"), [("bpe", 0), ("bpe", 1), ("byte_bpe", 0), ("byte_bpe", 1)]
)
def test_going_on_and_cutting_give_the_files_of_one_training(
    tmp_path, monkeypatch, type, in_rounds
):
    small, wanted, large = (
        Tokenizer.train(CORPORA[type], type, vocab_size=n) for n in (300, 400, 500)
    )
    if in_rounds:
        monkeypatch.setattr(within_memory, "FEWEST_GUESSED", 0)
        monkeypatch.setattr(word_text, "BYTES_PER_WORD", 10**12)
    grown = Tokenizer.train(CORPORA[type], type, from_=small, num_merges=100)
    cut = Tokenizer.train([], type, from_=large, vocab_size=400)
    assert files(grown, tmp_path) == files(wanted, tmp_path) == files(cut, tmp_path)
    grown.save(tmp_path)
    parts = Tokenizer.load(tmp_path).parts(399)
    assert "".join(map(small.id_to_token, parts)) == grown.id_to_token(399) and grown.parts(7) == [
        7
    ]


@pytest.mark.parametrize("seed", range(30))
def test_blocks_are_merged_as_the_whole_text_is(seed):
    draws = random.Random(seed)
    letters = [draws.choice([0, 0, 0, 1, 1, 2]) for _ in range(300)] + [0] * 41
    pairs, _ = plain_bpe.train([letters[::-1]], alphabet_size=3, max_merges=draws.randint(1, 12))
    expected, replaced = letters, []
    for token, pair in enumerate(pairs, 3):
        merged = plain_bpe.replace(expected, pair, token)
        expected, replaced = merged, [*replaced, len(expected) - len(merged)]
    goal = Goal(3, len(pairs))
    earlier = EarlierMerges(vocabulary := goal.vocabulary(999), np.array(pairs))
    blocks = np.array_split(np.array(letters, np.uint16) + 1, draws.choice([2, 30, 341]))
    assert (np.concatenate(list(earlier.apply_to_blocks(iter(blocks)))) - 1).tolist() == expected
    earlier.note_replacements()
    assert goal.merges(vocabulary).replaced.tolist() == replaced


def plain_merges(library, texts, count):
    """Learn merges in plain Python, on the ids that `tokenizers` gives each word."""
    pieces = []
    for encoding in library.encode_batch(texts, add_special_tokens=False):
        words = {}
        for word, token in zip(encoding.word_ids, encoding.ids, strict=True):
            words.setdefault(word, []).append(token)
        pieces += words.values()
    names = list(map(library.id_to_token, range(library.get_vocab_size())))
    pairs, _ = plain_bpe.train(pieces, alphabet_size=len(names), max_merges=count)
    for left, right in pairs:
        names.append(names[left] + names[right])
    return [(names[left], names[right]) for left, right in pairs]


def check_grown(folder, base, type, texts):
    """Grow a model's tokenizer by 60 merges, and compare with the plain way and the model."""
    from transformers import AutoTokenizer

    base.save(folder / "old")
    Tokenizer.train(texts, type, from_=base, num_merges=60, min_frequency=1).save(folder / "new")
    old, new = (
        tokenizers.Tokenizer.from_file(f"{folder}/{n}/tokenizer.json") for n in ("old", "new")
    )
    grown, first = Tokenizer.load(folder / "new"), base.vocab_size
    assert grown.merges == base.merges + plain_merges(old, texts, 60)
    assert old.get_vocab().items() <= new.get_vocab().items() and grown.vocab_size == first + 60
    for number in range(first, first + 60):
        token = grown.id_to_token(number)
        assert [part.id for part in new.model.tokenize(token)] == [number]
        assert "".join(map(old.id_to_token, grown.parts(number))) == token
    theirs = AutoTokenizer.from_pretrained(folder / "new")(texts, add_special_tokens=False)
    assert grown.encode_batch(texts) == theirs["input_ids"] != base.encode_batch(texts)


def test_going_on_from_gena_lm(tmp_path):
    base = Tokenizer.load(unpacked("tokenizers/gena_lm_32k.json.gz", tmp_path))
    check_grown(tmp_path, base, "bpe", [random_dna(700, n % 3) + "ACGTT" * n for n in range(9)])


@pytest.mark.network
@pytest.mark.parametrize("model", ["openai-community/gpt2", "HuggingFaceTB/SmolLM2-135M"])
def test_going_on_from_a_model_of_text(tmp_path, model):
    check_grown(
        tmp_path,
        Tokenizer.train([], "pretrained", model=model),
        "byte_bpe",
        [*NOTES, NOTES[0][::-1], NOTES[1][::-1]],
    )


def edited(folder, change):
    Tokenizer.train(NOTES, "byte_bpe", vocab_size=280).save(folder / "own")
    spec = json.loads((folder / "own/tokenizer.json").read_text())
    change(spec)
    (folder / "tokenizer.json").write_text(json.dumps(spec))
    return Tokenizer.load(folder / "tokenizer.json")


def test_added_tokens_keep_their_ids_and_are_not_learned_again(tmp_path):
    def add(spec):
        flags = spec["added_tokens"][0] | {"special": False}
        spec["added_tokens"] += [
            flags | {"id": 280, "content": "tion"},
            flags | {"id": 281, "content": "é x"},
        ]
        spec["pre_tokenizer"]["add_prefix_space"] = True

    check_grown(tmp_path, edited(tmp_path, add), "byte_bpe", NOTES)


@pytest.mark.parametrize(
    ("change", "keys", "message"),
    [
        (lambda s: s["model"].update(ignore_merges=True), {}, "only rank its tokens"),
        (lambda s: s["model"]["merges"].reverse(), {}, "only rank its tokens"),
        (lambda s: s.update(normalizer={"type": "Lowercase"}), {}, "its normalizer"),
        (lambda s: s.update(decoder=None), {"vocab_size": 270}, "280 tokens, which all stay"),
        (lambda s: s.update(decoder=None), {"type": "bpe"}, "use `type: byte_bpe`"),
    ],
)
def test_a_file_that_cannot_be_continued_is_refused(tmp_path, change, keys, message):
    keys = {"type": "byte_bpe", "vocab_size": 300} | keys
    with pytest.raises(SeqmillError, match=message):
        Tokenizer.train(["ACGT"], from_=edited(tmp_path, change), **keys)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"from": "gpt2", "num_merges": 1}, "unknown tokenizer 'gpt2'"),
        ({"from": "t", "num_merges": 1}, "in a circle: t, t"),
        ({"from": "k", "num_merges": 1}, "and is kmer"),
        ({"from": "small"}, "give the new `vocab_size`"),
        (
            {"from": "small", "num_merges": 1, "special_tokens": ["<a>"]},
            "takes no `special_tokens`",
        ),
    ],
)
def test_a_config_s_mistakes_are_named(tmp_path, keys, message):
    every = {"t": {"type": "bpe"} | keys, "k": {"type": "kmer", "k": 1}, "small": {"type": "bpe"}}
    with pytest.raises(SeqmillError, match=message):
        load_config({"datasets": {"d": fasta(tmp_path, {"a": "ACGT"})}, "tokenizers": every})


def test_a_smaller_size_reads_no_dataset(tmp_path):
    every = {"large": {"type": "bpe", "vocab_size": 90}, "same": {"type": "bpe", "vocab_size": 50}}
    every["t"] = {"type": "bpe", "from": "large", "vocab_size": 50}
    outputs = {"o": {"dataset": "d", "tokenizer": "t"}}
    steps = Steps(tmp_path, fasta(tmp_path, {"a": DNA[1]}), tokenizers=every, outputs=outputs)
    steps.extract(), steps.train(), steps.encode()
    folder = steps.results / "tokenizers"
    assert list(steps.plan.jobs["train/t"].inputs()) == [str(folder / "large/tokenizer.json")]
    assert steps.tokenizer.read_bytes() == (folder / "same/tokenizer.json").read_bytes()
    assert rows_of(steps.results)[0]["input_ids"].max() == 49


def test_the_report_has_the_figures_of_each_smaller_vocabulary(tmp_path):
    large, held_out = Tokenizer.train(DNA, "bpe", vocab_size=200), random_dna(3000, 9)
    large.save(tmp_path)
    keys = Steps(tmp_path, fasta(tmp_path, {"a": "A"}), {"type": "bpe"}).config.tokenizers["t"]
    training = read_training(
        tmp_path, keys, {"val": np.bincount(large.encode(held_out), minlength=200)}
    )
    for size in (11, 90, 150, 200):
        small, at = Tokenizer.train([], "bpe", from_=large, vocab_size=size), size - 10
        counts = Counter(token for ids in small.encode_batch(DNA) for token in ids)
        assert training.sizes[at] == size
        assert training.symbols_per_token["val"][at] == 3000 / len(small.encode(held_out))
        assert training.symbols_per_token["train"][at] == sum(map(len, DNA)) / counts.total()
        assert training.rare_share[at] == np.mean([counts[n] < RARE for n in range(10, size)])
    assert 0 < training.rare_share[-1] < 1
