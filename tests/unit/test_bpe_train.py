import gzip
import json
import random
import re
import tracemalloc
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tokenizers import Tokenizer, models, trainers

import plain_bpe
from plain_bpe import BARRIER
from seqmill.base.arrays import Ragged, bounds_of
from seqmill.bpe import train as trainer
from seqmill.bpe.sizing import choose_sizing, memory_needed
from seqmill.bpe.train import Goal, Pieces, train
from shared_data import REPOSITORY, shared_file

# Each forces, on a small input, paths that otherwise only a huge or odd one takes.
SIZINGS = {
    "usual": {},
    "no space for lists": {"list_capacity": 1},
    "little space for lists": {"list_capacity": 24, "listed_fraction": 0.1},
    "shared lists": {"buckets": 2, "listed_fraction": 1.0},
    "long epochs": {"list_capacity": 100_000, "listed_fraction": 1.0, "max_misses_per_slot": 1e6},
    "few counted pairs": {"max_counted_pairs": 2},
    "many tasks": {"min_task_size": 1},
    "wide types": {"id_type": np.int32, "position_type": np.int64, "min_task_size": 2},
}


def fast(
    pieces,
    *,
    alphabet_size,
    weights=None,
    sizing=None,
    batch_size=1000,
    threads=1,
    progress=None,
    **options,
):
    """Train on lists of symbols, with the arguments and the result of `plain_bpe.train`."""
    # The text holds symbol + 1, so that 0 is the barrier. A stray letter lies between the spans.
    letter_type = np.uint8 if alphabet_size < 256 else np.uint32

    def batches():
        for start in range(0, len(pieces), batch_size):
            some = slice(start, start + batch_size)
            padded = [np.append(piece, 0) + 1 for piece in pieces[some]]
            bounds = bounds_of(np.array([len(piece) for piece in padded]))
            text = np.concatenate(padded).astype(letter_type)
            text.flags.writeable = False
            spans = np.column_stack((bounds[:-1], bounds[1:] - 1))
            yield Pieces(text, spans, None if weights is None else np.array(weights[some]))

    sizing = {"max_threads": 8, **(sizing or {})}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(
            trainer, "choose_sizing", lambda *sizes: replace(choose_sizing(*sizes), **sizing)
        )
        merges = train(
            batches(),
            np.arange(-1, alphabet_size, dtype=np.int32),
            Goal(alphabet_size, **options),
            symbols=sum(map(len, pieces)),
            pieces=len(pieces),
            threads=threads,
            progress=progress,
        )
    assert merges.pairs.dtype == merges.replaced.dtype == np.int64
    assert merges.pairs.shape == (len(merges.replaced), 2)
    return [tuple(pair) for pair in merges.pairs.tolist()], merges.replaced.tolist()


def reference(
    pieces, *, alphabet_size, max_merges, weights=None, min_frequency=1, max_token_length=None
):
    """The pairs that `tokenizers` merges."""
    letters = [chr(0x4E00 + symbol) for symbol in range(alphabet_size)]
    words = []
    for piece, weight in zip(pieces, weights or [1] * len(pieces), strict=True):
        words += "".join(" " if s == BARRIER else letters[s] for s in piece).split() * weight
    tokenizer = Tokenizer(models.BPE())
    # Its limit is exclusive.
    limit = {"max_token_length": max_token_length + 1} if max_token_length else {}
    tokenizer.train_from_iterator(
        words,
        trainers.BpeTrainer(
            vocab_size=alphabet_size + max_merges,
            min_frequency=min_frequency,
            initial_alphabet=letters,
            show_progress=False,
            **limit,
        ),
    )
    model = json.loads(tokenizer.to_str())["model"]
    assert len(model["vocab"]) == alphabet_size + len(model["merges"]), "a spelling was made twice"
    return [(model["vocab"][left], model["vocab"][right]) for left, right in model["merges"]]


@pytest.mark.parametrize("seed", range(20))
def test_the_trainer_in_the_docs_learns_the_same_merges(seed):
    page, shown = (REPOSITORY / "docs/training.md").read_text(), {}
    exec(re.search(r"(?s)```python\n(.*?)```", page)[1], shown)
    rng = random.Random(seed)
    alphabet = "ACGT"[: rng.randint(1, 4)]
    texts = ["".join(rng.choices(alphabet, k=rng.randint(20, 200))) for _ in range(5)]
    options = {"max_merges": rng.choice([10, 1000]), "min_frequency": rng.randint(1, 3)}

    pieces = [[alphabet.index(letter) for letter in text] for text in texts]
    pairs, _ = fast(pieces, alphabet_size=len(alphabet), **options)
    tokens = list(alphabet)
    for left, right in pairs:
        tokens.append(tokens[left] + tokens[right])
    expected = [(tokens[left], tokens[right]) for left, right in pairs]
    assert expected and shown["train"](texts, alphabet, **options) == expected


def random_case(seed):
    """Pieces full of ties, runs, tandem repeats and barriers, and options to train them with."""
    rng = random.Random(seed)
    alphabet_size = rng.choice([1, 2, 2, 3, 4, 4, 20])

    def stretch():
        unit = rng.choices(range(alphabet_size), k=rng.choice([1, 1, 2, 3, 5, 30]))
        repeats = 1 if len(unit) > 5 else rng.choice([1, 2, 3, 7, 20])
        return [BARRIER] * repeats if rng.random() < 0.1 else unit * repeats

    pieces = [
        [symbol for _ in range(rng.choice([0, 1, 3, 8])) for symbol in stretch()]
        for _ in range(rng.randint(0, 8))
    ]
    return pieces, {
        "alphabet_size": alphabet_size,
        "max_merges": rng.choice([1, 10, 60, 200]),
        "weights": rng.choice([None, rng.choices([0, 1, 1, 2, 9], k=len(pieces))]),
        "min_frequency": rng.choice([0, 1, 1, 2, 5]),
        "max_token_length": rng.choice([None, None, 2, 3, 8]),
    }


def spellings_of(pairs, alphabet_size):
    spellings = [(symbol,) for symbol in range(alphabet_size)]
    for left, right in pairs:
        spellings.append(spellings[left] + spellings[right])
    return spellings[alphabet_size:]


@pytest.fixture(scope="module")
def dna():
    """Two megabases of human chrX, with N as the barrier."""
    with gzip.open(shared_file("dna/chrX_70Mb.fa.gz")) as file:
        file.readline()
        letters = file.read(2_000_000).replace(b"\n", b"").upper()
    symbol_of = np.full(256, BARRIER)
    symbol_of[list(b"ACGT")] = range(4)
    return symbol_of[np.frombuffer(letters, np.uint8)]


def test_overlapping_pairs_all_count_but_are_replaced_left_to_right():
    pieces = [[0, 0, 0, 0], [1, 2], [1, 2]]
    assert fast(pieces, alphabet_size=3, max_merges=9) == ([(0, 0), (1, 2), (3, 3)], [2, 2, 1])


def test_random_cases_equal_tokenizers():
    for seed in range(400):
        pieces, options = random_case(seed)
        assert fast(pieces, **options)[0] == reference(pieces, **options), seed


@settings(max_examples=200)
@given(st.lists(st.lists(st.integers(BARRIER, 2), max_size=40), max_size=5))
def test_any_pieces_equal_tokenizers_and_the_plain_trainer(pieces):
    options = {"alphabet_size": 3, "max_merges": 100}
    expected = plain_bpe.train(pieces, **options)
    assert expected[0] == reference(pieces, **options)
    assert fast(pieces, **options) == expected


@pytest.mark.parametrize("sizing", SIZINGS)
def test_random_cases_equal_the_plain_trainer(sizing):
    rng = random.Random(sizing)
    for _ in range(60):
        seed = rng.getrandbits(32)
        pieces, options = random_case(seed)
        if rng.random() < 0.5:
            made = spellings_of(fast(pieces, **options)[0], options["alphabet_size"])
            options["forbidden"] = [(), (0,), *rng.sample(made[:12], min(len(made), 4))]
        how = {
            "sizing": SIZINGS[sizing],
            "threads": rng.randint(1, 3),
            "batch_size": rng.randint(1, 9),
        }
        assert fast(pieces, **options, **how) == plain_bpe.train(pieces, **options), seed


def test_real_dna_equals_tokenizers(dna):
    windows = np.array_split(dna[-400_000:], 400)
    options = {"alphabet_size": 4, "max_merges": 2000}
    assert fast(windows, **options, threads=2)[0] == reference(windows, **options)


@pytest.mark.parametrize(
    "sizing",
    [
        {"min_task_size": 8},
        {"list_capacity": 50_000},
        {"max_counted_pairs": 300, "max_table_rows": 8192},
        SIZINGS["wide types"],
    ],
    ids=str,
)
def test_threads_and_sizings_change_nothing_on_one_long_piece(dna, sizing):
    options = {"alphabet_size": 4, "max_merges": 1500}
    assert fast([dna], **options, threads=4, sizing=sizing) == fast([dna], **options)


def test_weighted_english_words_equal_tokenizers():
    with gzip.open(shared_file("text/gcide.txt.gz")) as file:
        words = Counter(re.findall(rb" ?\w+|[^\w\s]+", file.read(300_000)))
    pieces = [list(word) for word in words]
    options = {"alphabet_size": 256, "max_merges": 5000, "weights": list(words.values())}
    assert fast(pieces, **options)[0] == reference(pieces, **options)


@pytest.mark.parametrize("sizing", [{}, {"max_counted_pairs": 50, "max_table_rows": 8192}], ids=str)
def test_an_alphabet_of_thousands_equals_tokenizers(sizing):
    pieces = (np.random.default_rng(0).zipf(1.2, (300, 100)) % 3000).tolist()
    options = {"alphabet_size": 3000, "max_merges": 600}
    assert fast(pieces, **options, sizing=sizing)[0] == reference(pieces, **options)


@pytest.mark.parametrize("vocabulary", [32_767, 32_768, 70_000])
def test_vocabularies_at_and_past_the_limit_of_narrow_ids(vocabulary):
    pieces = np.random.default_rng(0).integers(0, 200, (12_000, 10)).tolist()
    options = {"alphabet_size": 200, "max_merges": vocabulary - 200}
    pairs, _ = fast(pieces, **options)
    assert len(pairs) == vocabulary - 200
    assert pairs == reference(pieces, **options)


def test_counts_past_32_bits():
    pieces = [[0, 1, 0, 1, 2], [2, 2, 2], [1, 2, 0]]
    options = {"alphabet_size": 3, "max_merges": 9, "weights": [2**31, 2**40 + 1, 2**32 + 5]}
    assert fast(pieces, **options) == plain_bpe.train(pieces, **options)


@pytest.mark.parametrize("sizing", [{}, {"list_capacity": 1000}], ids=str)
@pytest.mark.parametrize("unit", [[0], [0, 1], [0, 1, 1, 2]], ids=str)
def test_a_megabase_repeat_becomes_one_token(unit, sizing):
    piece = np.tile(unit, 2**20 // len(unit))
    pairs, replaced = fast([piece], alphabet_size=3, max_merges=99, threads=2, sizing=sizing)
    assert sum(replaced) == len(piece) - 1
    assert spellings_of(pairs, 3)[-1] == tuple(piece)


def test_a_length_limit_of_one_allows_no_merge():
    assert fast([[0, 0, 0]], alphabet_size=1, max_merges=5, max_token_length=1) == ([], [])


def test_a_forbidden_spelling_is_made_by_no_route():
    pieces = [[0, 1, 2]] * 3 + [[0, 1, 2, 3]]
    pairs, _ = fast(pieces, alphabet_size=4, max_merges=9, forbidden=[[0, 1, 2]])
    assert spellings_of(pairs, 4) == [(0, 1), (2, 3), (0, 1, 2, 3)]


def test_max_merges_may_be_zero_or_huge():
    assert fast([[0, 1]], alphabet_size=2, max_merges=0) == ([], [])
    assert fast([[0, 1]], alphabet_size=2, max_merges=10**12) == ([(0, 1)], [1])


def test_progress_rises_to_the_number_of_merges(dna):
    reports = []
    fast([dna], alphabet_size=4, max_merges=300, progress=reports.append)
    assert reports == sorted(reports)
    assert (reports[0], reports[-1]) == (0, 300)


def test_an_interrupt_stops_every_thread(dna):
    def interrupt(merges):
        if merges:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        fast([dna], alphabet_size=4, max_merges=300, threads=3, progress=interrupt)


def train_bytes(batches, symbols, pieces, max_merges=9, threads=1):
    sizes = {"symbols": symbols, "pieces": pieces, "threads": threads}
    return train(batches, np.arange(128, dtype=np.int32), Goal(128, max_merges), **sizes)


def test_letters_past_the_table_are_barriers():
    words = Ragged.of_bytes([b"a\xffa\xff\xffab"])
    assert train_bytes([Pieces(words.values, words.spans)], 7, 1).pairs.tolist() == [[97, 98]]


@pytest.mark.parametrize(
    ("spans", "weights", "message"),
    [
        ([[0, 5]], [None], "not within"),
        ([[-1, 2]], [None], "not within"),
        ([[3, 2]], [None], "not within"),
        ([[0, 4]], [None] * 3, "than announced"),
        ([[0, 4]], [np.array([-1])], "one weight"),
        ([[0, 4]], [np.array([1, 1])], "one weight"),
        ([[0, 4]], [None, np.array([1])], "all batches"),
    ],
)
def test_faulty_batches_are_refused(spans, weights, message):
    batches = [Pieces(np.zeros(4, np.uint8), np.array(spans), each) for each in weights]
    with pytest.raises(ValueError, match=message):
        train_bytes(batches, symbols=8, pieces=2)


@pytest.mark.parametrize("weights", [None, np.array([3])], ids=["plain", "weighted"])
def test_memory_needed_covers_the_peak(weights):
    text = np.random.default_rng(0).integers(0, 128, 3_000_000, np.uint8)
    batch = Pieces(text, np.array([[0, len(text)]]), weights)
    train_bytes([batch], len(text), 1)  # so that loading the kernels is not counted
    tracemalloc.start()
    try:
        train_bytes([batch], len(text), 1, max_merges=20_000, threads=2)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak <= memory_needed(len(text), 1, 20_128, weights is not None)
