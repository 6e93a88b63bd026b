"""Distinct words get the numbers that a dict gives them."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from seqmill.base.arrays import Ragged
from seqmill.store.word_index import WordIndex
from seqmill.tokenizers.pretokenize.words import expand

# Words that differ only late, or only in zeros, on both sides of each size that a key holds.
WORDS = st.builds(
    lambda size, filler, end: filler * size + bytes(end),
    st.sampled_from([0, 1, 6, 7, 8, 13, 14, 15, 16, 23, 40]),
    st.sampled_from([b"\0", b"\xff"]),
    st.lists(st.sampled_from([0, 15, 255]), max_size=2),
)


def check(words):
    text, expected = Ragged.of_bytes(words), {}
    index, half = WordIndex(text.values), len(words) // 2
    first, second = text.part(0, half).bounds, text.part(half, len(words)).bounds
    numbers = [*index.of(first[:-1], first[1:]), *index.of(second[:-1], second[1:], first[-1])]
    assert numbers == [expected.setdefault(word, len(expected)) for word in words]
    assert index.words().to_bytes() == [*expected]
    records = Ragged(np.array(numbers, np.uint32), np.array([0, half, half, len(words)]))
    halves = [b"".join(words[:half]), b"", b"".join(words[half:])]
    assert expand(index.words(), records).to_bytes() == halves


@given(st.lists(WORDS, max_size=60))
def test_words_that_nearly_match(words):
    check(words)


def test_more_words_than_the_first_table_holds():
    check([b"%0*d" % (3 + number % 20, number) for number in range(30_000)] * 2)
