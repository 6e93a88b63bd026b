"""The BPE encoder equals a plain one, and both equal `tokenizers`."""

import gzip
import json
from collections import Counter
from itertools import pairwise

import numpy as np
import pytest
from tokenizers import Tokenizer, models, trainers

from seqmill.base.arrays import Ragged, bounds_of
from seqmill.bpe.encode import BLOCK, Encoder
from seqmill.bpe.merge_index import BITMAP_IDS, NO_MERGE, first_crossing, index_merges
from shared_data import shared_file

DNA = "ACGNT"
BYTES = "".join(map(chr, range(256)))


def characters(count):
    return "".join(chr(0x10000 + index) for index in range(count))


class Vocabulary:
    """An alphabet and merges of strings, with three ways to encode a list of strings."""

    def __init__(self, alphabet, merges):
        self.alphabet = alphabet
        self.merges = merges
        self.tokens = [*alphabet, *(left + right for left, right in merges)]
        self.ids = {token: index for index, token in enumerate(self.tokens)}
        assert len(self.ids) == len(self.tokens)
        self.pairs = np.array([[self.ids[a], self.ids[b]] for a, b in merges], np.int64)
        self.pairs = self.pairs.reshape(-1, 2)

    def encoder(self, first_id=0):
        values = [ord(letter) for letter in self.alphabet]
        symbol_of = np.full(max(values) + 1, -1, np.int32)
        symbol_of[values] = np.arange(len(values))
        return Encoder(self.pairs, symbol_of, alphabet_size=len(values), first_id=first_id)

    def pieces(self, texts):
        values = np.frombuffer("".join(texts).encode("utf-32-le"), np.uint32)
        if max(self.alphabet) <= "\xff":
            values = values.astype(np.uint8)
        return Ragged(values, bounds_of(np.array([len(text) for text in texts], np.int64)))

    def fast(self, texts):
        return as_lists(self.encoder().encode(self.pieces(texts)))

    def plain(self, texts):
        merged_id = {pair: self.ids["".join(pair)] for pair in self.merges}
        return [[self.ids[token] for token in plain_bpe(text, merged_id)] for text in texts]

    def oracle(self, texts):
        tokenizer = Tokenizer(models.BPE(self.ids, self.merges))
        return [tokenizer.encode(text).ids for text in texts]


def plain_bpe(text, merged_id):
    """Make the earliest merge that applies, at its leftmost place, until none does."""
    tokens = list(text)
    while places := [(merged_id[p], at) for at, p in enumerate(pairwise(tokens)) if p in merged_id]:
        _, at = min(places)
        tokens[at : at + 2] = [tokens[at] + tokens[at + 1]]
    return tokens


def as_lists(ragged):
    return [ragged[index].tolist() for index in range(len(ragged))]


def trained(alphabet, texts, size):
    tokenizer = Tokenizer(models.BPE())
    trainer = trainers.BpeTrainer(
        vocab_size=size, initial_alphabet=list(alphabet), show_progress=False
    )
    tokenizer.train_from_iterator(texts, trainer)
    merges = json.loads(tokenizer.to_str())["model"]["merges"]
    return Vocabulary(alphabet, [tuple(merge) for merge in merges])


def trained_to_one_token(text):
    """`tokenizers` takes quadratic time to train on a long repeat."""
    tokens, merges = list(text), []
    while len(tokens) > 1:
        [(pair, _)] = Counter(pairwise(tokens)).most_common(1)
        merges.append(pair)
        tokens, earlier, joined = tokens[:1], tokens[1:], "".join(pair)
        for token in earlier:
            if (tokens[-1], token) == pair:
                tokens[-1] = joined
            else:
                tokens.append(token)
    return Vocabulary(DNA, merges)


def random_vocabulary(rng, alphabet, letters, count, longest=24):
    """Up to `count` merges over `letters`. BPE never reaches many of their tokens."""
    tokens, merges = list(letters), {}
    for draws in rng.random((count, 2)) ** 3:  # favours early tokens, which texts do hold
        left, right = (tokens[int(draw * len(tokens))] for draw in draws)
        if len(left + right) <= longest and left + right not in merges:
            merges[left + right] = (left, right)
            tokens.append(left + right)
    return Vocabulary(alphabet, list(merges.values()))


def random_text(rng, units, parts):
    """Random units, among them runs and tandem repeats."""

    def draw(count):
        return "".join(units[index] for index in rng.integers(len(units), size=count))

    return "".join(draw(rng.integers(1, 5)) * rng.choice([1, 1, 2, 3, 17]) for _ in range(parts))


def doublings(unit, count):
    """Merges that make 2, 4, 8, ... copies of a token."""
    return [(unit * 2**power,) * 2 for power in range(count)]


def test_an_earlier_merge_takes_letters_from_both_neighbours():
    vocabulary = Vocabulary("abcd", [("b", "c"), ("a", "b"), ("c", "d")])
    assert vocabulary.fast(["abcd", "ab", "cd", "", "abd"]) == [[0, 4, 3], [5], [6], [], [5, 3]]


@pytest.mark.parametrize("texts", [[], [""], ["", ""], ["", "GATN", ""]])
def test_no_merges_and_no_text(texts):
    vocabulary = Vocabulary(DNA, [])
    assert vocabulary.fast(texts) == vocabulary.plain(texts)


@pytest.mark.parametrize(("first_id", "dtype"), [(3, "u2"), (65_530, "u2"), (65_531, "u4")])
def test_ids_are_shifted_and_as_narrow_as_the_vocabulary_allows(first_id, dtype):
    vocabulary = Vocabulary(DNA, [("A", "C")])
    ids = vocabulary.encoder(first_id).encode(vocabulary.pieces(["AAC"])).values
    assert ids.dtype == dtype
    assert ids.tolist() == [first_id, first_id + 5]


def test_results_own_no_spare_room_and_outlive_later_calls():
    encoder = Vocabulary(DNA, doublings("A", 10)).encoder()
    first = encoder.encode(Ragged.of_strings(["A" * 1024]))
    encoder.encode(Ragged.of_strings(["C" * 1024]))
    assert first.values.tolist() == [14]
    assert first.values.base is None


@pytest.mark.parametrize("letters", ["A", "AC", "ACGT"])
def test_random_merges(letters):
    for seed in range(100):
        rng = np.random.default_rng(seed)
        vocabulary = random_vocabulary(rng, DNA, letters, rng.integers(1, 150))
        texts = [random_text(rng, letters + "N", parts) for parts in range(4)]
        texts += [random_text(rng, letters, 6), *vocabulary.tokens]
        assert vocabulary.fast(texts) == vocabulary.plain(texts) == vocabulary.oracle(texts), seed
        texts = [random_text(rng, vocabulary.tokens, 100)]
        assert vocabulary.fast(texts) == vocabulary.oracle(texts), seed


@pytest.mark.parametrize("letters", ["AC", "ACGT"])
def test_trained_merges(letters):
    for seed in range(20):
        rng = np.random.default_rng(seed)
        seen = [random_text(rng, letters, 40) for _ in range(10)]
        vocabulary = trained(DNA, seen, int(rng.integers(6, 600)))
        texts = [*seen, "".join(seen)[seed:], random_text(rng, letters + "N", 200)]
        assert vocabulary.fast(texts) == vocabulary.oracle(texts), seed


@pytest.mark.parametrize(
    ("alphabet", "letters", "count"),
    [
        pytest.param(DNA, "ACGT", 100_000, id="dna-past-16-bits"),
        pytest.param(BYTES, BYTES, 6_000, id="bytes"),
        pytest.param(characters(10_000), characters(10_000), 20_000, id="10000-letters"),
        pytest.param(characters(70_000), characters(70_000)[-3:], 500, id="70000-letters"),
        *(
            pytest.param(characters(size), characters(size)[-2:], 200, id=f"{size}-letters")
            for size in (
                BITMAP_IDS - 20,
                BITMAP_IDS - 1,
                BITMAP_IDS,
            )  # merges on both sides of the table's end
        ),
    ],
)
def test_large_vocabularies(alphabet, letters, count):
    rng = np.random.default_rng(0)
    vocabulary = random_vocabulary(rng, alphabet, letters, count, longest=60)
    assert len(vocabulary.tokens) > (2**16 if count > 2**16 else BITMAP_IDS)
    units = [*letters, *vocabulary.tokens[len(alphabet) :], alphabet[0]]
    texts = [random_text(rng, units, parts) for parts in range(50)] + units
    assert vocabulary.fast(texts) == vocabulary.oracle(texts)


def test_a_merge_crosses_just_the_boundaries_that_bpe_does_not_keep():
    for seed in range(10):
        vocabulary = random_vocabulary(np.random.default_rng(seed), "AC", "AC", 40)
        merges, tokens = index_merges(vocabulary.pairs, 2), vocabulary.tokens
        reached = [token for token, ids in enumerate(vocabulary.plain(tokens)) if ids == [token]]
        boundaries = [[before, after] for before in reached for after in reached]
        encodings = vocabulary.plain(
            [tokens[before] + tokens[after] for before, after in boundaries]
        )
        for (before, after), ids in zip(boundaries, encodings, strict=True):
            kept = ids == [before, after]
            assert (first_crossing(merges, before, after, 0) == NO_MERGE) == kept
            # A bit set in error would only slow the encoder, so no other test sees it.
            assert (merges.crossing_bitmap[before, after // 8] >> after % 8 & 1 == 0) == kept


def test_the_last_letter_can_change_every_token_before_it():
    alphabet = characters(BLOCK + 100)
    vocabulary = Vocabulary(alphabet, list(pairwise(alphabet))[::-1])
    texts = [alphabet, alphabet[:-1]]
    assert vocabulary.fast(texts) == vocabulary.oracle(texts)


@pytest.mark.parametrize("unit", ["A", "AC", "TTAGGG", "A" * 4095 + "C"], ids=len)
def test_tokens_as_long_as_the_repeat_they_were_trained_on(unit):
    repeat = unit * (150_000 // len(unit))
    vocabulary = trained_to_one_token(repeat)
    texts = [repeat, repeat[1:], repeat[:65_535] + "G" + repeat[:70_001]]
    assert vocabulary.fast(texts) == vocabulary.oracle(texts)


def test_megabases_of_runs_just_short_of_the_longest_token():
    vocabulary = Vocabulary(DNA, doublings("A", 20))
    pieces = Ragged.of_strings([("A" * (2**20 - 1) + "C") * 8, "N" * 2**21])
    ids = vocabulary.encoder().encode(pieces)
    halves = [vocabulary.ids["A" * 2**power] for power in range(19, -1, -1)]
    assert ids[0].tolist() == [*halves, vocabulary.ids["C"]] * 8
    assert np.array_equal(ids[1], np.full(2**21, vocabulary.ids["N"]))


@pytest.fixture(scope="module")
def chromosome_x():
    with gzip.open(shared_file("dna/chrX_70Mb.fa.gz"), "rt") as file:
        file.readline()
        return file.read(1_000_000).replace("\n", "").upper()


@pytest.mark.parametrize("size", [4096, 12_000])
def test_real_dna(chromosome_x, size):
    windows = [chromosome_x[at : at + 10_000] for at in range(0, len(chromosome_x), 10_000)]
    vocabulary = trained(DNA, "N".join(windows[::2]).split("N"), size)
    assert len(vocabulary.tokens) == size
    assert "N" in chromosome_x
    texts = [*windows, chromosome_x[:500_000]]
    assert vocabulary.fast(texts) == vocabulary.oracle(texts)
