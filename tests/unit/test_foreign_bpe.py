"""seqmill's encoders give the ids and offsets of `tokenizers` for other models' files."""

import gzip
import json
import logging
import random
from functools import cache
from itertools import accumulate

import numpy as np
import pytest
import tokenizers
from hypothesis import given, settings
from hypothesis import strategies as st
from tokenizers import AddedToken, Regex, models, normalizers, processors, trainers
from tokenizers import pre_tokenizers as pre

from helpers import random_dna
from seqmill import Tokenizer
from seqmill.base.arrays import Ragged
from seqmill.bpe.by_rank import RankEncoder
from seqmill.tokenizers.foreign import Unsupported
from seqmill.tokenizers.foreign.any_file import AnyFile
from seqmill.tokenizers.pretokenize import patterns
from seqmill.tokenizers.spec import steps_of
from shared_data import REPOSITORY, shared_file

TRICKY = [
    " ",
    " ",
    "  ",
    "\n",
    "\r\n",
    "\t",
    "\x85",
    "\xa0",
    "\u3000",
    "\x1c",
    "\0",
    "'",
    "'s",
    "'S",
]
TRICKY += ["'LL", "'ſ", "'re", "'vE", "the", "a", "K", "1", "2024", "²", "٣", "é", "e\u0301", "ﬁ"]
TRICKY += ["語", "🧬", "!", "...", "_", "<|end|>", "<tool>", "<tool> ", "tool"]
TEXTS = st.lists(st.sampled_from(TRICKY) | st.characters(codec="utf-8"), max_size=25).map("".join)


def split_by(pattern, behavior="isolated", invert=False):
    steps = [pre.Split(Regex(pattern), behavior, invert), pre.ByteLevel(False, use_regex=False)]
    return pre.Sequence(steps)


ROBERTA = (("<|end|>", 0), ("<|end|>", 0), True)
KINDS = {
    "gpt2": {"pre_tokenizer": pre.ByteLevel(False)},
    "roberta": {
        "pre_tokenizer": pre.ByteLevel(False),
        "post_processor": processors.RobertaProcessing(*ROBERTA, False),
    },
    "roberta with a prefix space": {
        "pre_tokenizer": pre.ByteLevel(True),
        "post_processor": processors.RobertaProcessing(*ROBERTA, True),
    },
    "gpt2 with a prefix space": {"pre_tokenizer": pre.ByteLevel(True)},
    "smollm2": {"pre_tokenizer": pre.Sequence([pre.Digits(True), pre.ByteLevel(False)])},
    "cl100k": {
        "pre_tokenizer": split_by(patterns.CL100K_POSSESSIVE, "removed", True),
        "post_processor": processors.ByteLevel(trim_offsets=True),
    },
    "llama3": {"pre_tokenizer": split_by(patterns.CL100K)},
    "qwen": {"pre_tokenizer": split_by(patterns.QWEN), "normalizer": normalizers.NFC()},
}


@cache
def spec_like(kind):
    """A small file of this kind, with ids in no order. Llama 3's has tiktoken's kind of merges."""
    draws, library = random.Random(0), tokenizers.Tokenizer(models.BPE())
    for part, value in KINDS[kind].items():
        setattr(library, part, value)
    texts = ["".join(draws.choices(TRICKY, k=20)) for _ in range(300)]
    alphabet = [c for c in pre.ByteLevel.alphabet() if kind != "smollm2" or c != "Ą"]
    trainer = trainers.BpeTrainer(vocab_size=700, initial_alphabet=alphabet, show_progress=False)
    library.train_from_iterator([*texts, (REPOSITORY / "README.md").read_text()[:3000]], trainer)
    spec = json.loads(library.to_str())
    model, tokens = spec["model"], sorted(library.get_vocab(), key=library.token_to_id)
    if kind == "llama3":
        tokens = [*tokens[:256], *draws.sample(tokens[256:], len(tokens) - 256), "aaaK", "Ġtoola"]
        splits = ((token[:at], token[at:]) for token in tokens for at in range(1, len(token)))
        model["merges"] = [[a, b] for a, b in splits if a in model["vocab"] and b in model["vocab"]]
        model["ignore_merges"] = True
    model["vocab"] = dict(zip(draws.sample(tokens, len(tokens)), range(len(tokens)), strict=True))
    library = tokenizers.Tokenizer.from_str(json.dumps(spec))
    library.add_special_tokens(["<|end|>"])
    library.add_tokens([AddedToken("<tool>", lstrip=kind == "gpt2", normalized=kind == "qwen")])
    return json.loads(library.to_str())


@cache
def pair_like(kind):
    library = tokenizers.Tokenizer.from_str(json.dumps(spec_like(kind)))
    library.encode_special_tokens = True
    return AnyFile(spec_like(kind)), library


def assert_equal_to_tokenizers(model, library, texts):
    assert not isinstance(model.own_encoder, Unsupported), model.own_encoder
    tokens = model.encode(Ragged.of_strings(texts))
    offsets = Ragged(tokens.offsets, tokens.ids.bounds)
    for index, text in enumerate(texts):
        expected = library.encode(text, add_special_tokens=False)
        in_bytes = [0, *accumulate(len(character.encode()) for character in text)]
        assert tokens.ids[index].tolist() == expected.ids, text
        assert offsets[index].tolist() == [[in_bytes[a], in_bytes[b]] for a, b in expected.offsets]


@pytest.mark.parametrize("kind", KINDS)
@settings(max_examples=120, derandomize=True, deadline=None)
@given(st.lists(TEXTS.filter(lambda text: "\x04" not in text), max_size=6))
def test_ids_and_offsets_equal_those_of_tokenizers(kind, texts):
    assert_equal_to_tokenizers(*pair_like(kind), texts)


@pytest.mark.parametrize("kind", ["smollm2", "llama3", "qwen"])
def test_each_pattern_cuts_as_tokenizers_does_over_all_of_unicode(kind):
    # The planes in between have no characters.
    points = [*range(0xD800), *range(0xE000, 0x34000), *range(0xE0000, 0xE0200)]
    text = "".join(f"'{chr(p)}a1{chr(p)} " for p in (*points, *range(0x34000, 0x110000, 997)))
    words = patterns.cut_for(steps_of(spec_like(kind)["pre_tokenizer"]))(Ragged.of_strings([text]))
    pieces = KINDS[kind]["pre_tokenizer"].pre_tokenize_str(text)
    assert (words.ends - words.starts).tolist() == [len(piece) for piece, _ in pieces]


def test_only_the_records_that_need_it_go_through_tokenizers(caplog):
    model, _ = pair_like("qwen")
    with caplog.at_level(logging.DEBUG, "seqmill"):
        model.encode(Ragged.of_strings(["é語", "e\u0301", "a <tool>", "<|end|>"]))
    assert "2 of 4 records go through `tokenizers`" in caplog.text
    assert isinstance(pair_like("llama3")[0].own_encoder._merges._encoder, RankEncoder)


def test_a_feature_that_seqmill_lacks_goes_through_tokenizers_and_the_log_says_so(tmp_path, caplog):
    library = tokenizers.Tokenizer.from_str(json.dumps(spec_like("gpt2")))
    library.normalizer = normalizers.Lowercase()
    library.save(str(tmp_path / "tokenizer.json"))
    with caplog.at_level(logging.INFO, "seqmill"):
        tokenizer = Tokenizer.train([], type="pretrained", path=tmp_path)
    assert "through `tokenizers`, which is slower, since its normalizer" in caplog.text
    assert tokenizer.tokenize("The END")["input_ids"].tolist() == library.encode("the end").ids


@cache
def dna_pair(kind):
    if kind == "gena":
        text = gzip.decompress(shared_file("tokenizers/gena_lm_32k.json.gz").read_bytes())
        library = tokenizers.Tokenizer.from_str(text.decode())
    else:  # as DNABERT-2's, which has no N
        library = tokenizers.Tokenizer(models.BPE(unk_token="[UNK]", fuse_unk=kind == "fused"))
        library.pre_tokenizer = pre.Whitespace()
        trainer = trainers.BpeTrainer(vocab_size=300, special_tokens=["[UNK]"], show_progress=False)
        library.train_from_iterator([random_dna(300, seed) for seed in range(30)], trainer)
    library.encode_special_tokens = True
    return AnyFile(json.loads(library.to_str())), library


STRETCHES = st.sampled_from(
    ["N", "N" * 9, "N" * 10, "N" * 25, "A" * 40, "TTAGGG" * 9, "R", "Q", "a", "-"]
)
DNA = st.lists(STRETCHES | st.text("ACGT", max_size=60), max_size=8).map("".join)


@pytest.mark.parametrize("kind", ["gena", "dnabert2", "fused"])
@settings(max_examples=120, derandomize=True, deadline=None)
@given(st.lists(DNA, max_size=5))
def test_dna_files_too(kind, texts):
    assert_equal_to_tokenizers(*dna_pair(kind), texts)


@pytest.mark.parametrize("kind", ["llama3", "qwen", "roberta with a prefix space"])
def test_encode_and_encode_batch_read_special_tokens_as_tokenizers_does(tmp_path, kind):
    (tmp_path / "tokenizer.json").write_text(json.dumps(spec_like(kind)))
    own, library = (
        Tokenizer.load(tmp_path),
        tokenizers.Tokenizer.from_str(json.dumps(spec_like(kind))),
    )
    draws = random.Random(0)
    texts = ["".join(draws.choices(TRICKY, k=draws.choice([0, 3, 9]))) for _ in range(200)]
    texts += ["the tool " * 999, "<|end|> a" * 999]
    expected = [library.encode(text, add_special_tokens=False).ids for text in texts]
    assert own.encode_batch(iter(texts)) == list(map(own.encode, texts)) == expected


@pytest.mark.network
@pytest.mark.parametrize(
    "name",
    ["openai-community/gpt2", "FacebookAI/roberta-base", "HuggingFaceTB/SmolLM2-135M-Instruct"],
)
def test_real_models_on_a_dictionary_and_on_all_kinds_of_characters(name):
    tokenizer = Tokenizer.train([], type="pretrained", model=name)
    library = tokenizers.Tokenizer.from_str(json.dumps(tokenizer._trained.spec))
    library.encode_special_tokens = True
    with gzip.open(shared_file("text/gcide.txt.gz"), "rt") as file:
        texts = file.read(1_000_000).split("\n\n")
    points = np.random.default_rng(0).integers(0x20, [[0x250], [0x3000], [0xD800]], (3, 9000))
    texts += [
        "".join(map(chr, own)).replace("\x7f", " ") for own in points.reshape(-1, 30).tolist()
    ]
    assert_equal_to_tokenizers(tokenizer._model, library, texts)
