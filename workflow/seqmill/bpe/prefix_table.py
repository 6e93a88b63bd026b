"""A look-up table that guesses the token at each position of a text from the next few letters.

Those letters are a *word*, and the guess is the first token of the word's own BPE encoding. So a
guess always matches the text and is reachable, which is all that the encoder's result depends on.
"""

from typing import NamedTuple

import numpy as np

from seqmill.base.arrays import Array
from seqmill.base.kernels import inline, kernel

# Nine bases, three amino acids or two bytes. Longer words guess better, but their table falls
# out of the CPU's cache.
WORD_BITS = 18
# The share of the tokens' letters that get a digit. One for N would shorten DNA's words by a third.
COVERED = 0.998
UNMERGED = -1  # in place of a digit, for a letter that few merges use, or none


class PrefixTable(NamedTuple):
    """The first token of every short word.

    The letters that merges commonly use are numbered as digits. A word's key is a 1 bit and then
    its digits, so that words of different lengths have different keys.
    """

    digit_bits: int
    word_length: int  # of the longest words in `first_token`
    symbol_of: Array  # by text value: its letter's id
    digit_of: Array  # by text value: its letter's digit, or UNMERGED
    first_token: Array  # by key
    length: Array  # by id: the token's letters, counted no further than word_length + 1


def make_prefix_table(
    pairs: Array, symbol_of: Array, alphabet_size: int, id_type: type
) -> PrefixTable:
    """The table for a merge list. The arguments are those of `Encoder`, and the ids' dtype."""
    letters = _common_letters(pairs, alphabet_size)
    digit_bits = max(len(letters) - 1, 1).bit_length()
    word_length = max(WORD_BITS // digit_bits, 1)
    digits = np.full(alphabet_size, UNMERGED, np.int32)
    digits[letters] = np.arange(len(letters))
    prefixes = PrefixTable(
        digit_bits,
        word_length,
        # Callers refuse the values that are no letter. One that slipped by must not index wildly.
        symbol_of=np.maximum(symbol_of, 0).astype(np.int32),
        digit_of=digits.take(symbol_of, mode="clip"),
        first_token=np.zeros(2 << digit_bits * word_length, id_type),
        length=np.ones(alphabet_size + len(pairs), np.uint8),
    )
    _encode_all_words(prefixes, letters, pairs)
    return prefixes


def _common_letters(pairs: Array, alphabet_size: int) -> Array:
    """The most used letters: enough to reach COVERED, rounded up to a power of two."""
    uses = _count_uses(pairs, alphabet_size)
    letters = np.argsort(-uses, kind="stable")[: np.count_nonzero(uses)]
    needed = int(np.searchsorted(np.cumsum(uses[letters]), COVERED * uses.sum()))
    return np.sort(letters[: 1 << max(needed, 1).bit_length()])


@kernel
def _count_uses(pairs: Array, alphabet_size: int) -> Array:
    """Count how often each letter occurs in the tokens, with a cap so that long runs cannot win."""
    uses = np.zeros(alphabet_size + len(pairs), np.int64)
    for rank in range(len(pairs) - 1, -1, -1):
        for half in pairs[rank]:
            uses[half] += min(uses[alphabet_size + rank] + 1, len(pairs))
    return uses[:alphabet_size]


@inline
def guess_tokens(prefixes: PrefixTable, text: Array, start: int, stop: int, guesses: Array) -> None:
    """Set `guesses[i]` to the token guessed at `text[start + i]`. None reaches past `stop`."""
    digit_bits = prefixes.digit_bits
    word_bits = digit_bits * prefixes.word_length
    word = 0  # the digits from this position on, the first one highest
    missing_bits = word_bits  # its low bits that lie past `stop` or an unmerged letter
    for offset in range(stop - start - 1, -1, -1):
        value = text[np.uintp(start + offset)]  # unsigned spares the test for a negative index
        digit = prefixes.digit_of[value]
        if digit == UNMERGED:
            missing_bits = word_bits
            guess = prefixes.symbol_of[value]
        else:
            word = word >> digit_bits | digit << (word_bits - digit_bits)
            missing_bits = max(missing_bits - digit_bits, 0)
            guess = prefixes.first_token[np.uintp((1 << word_bits | word) >> missing_bits)]
        guesses[np.uintp(offset)] = guess


@kernel
def _encode_all_words(prefixes: PrefixTable, letters: Array, pairs: Array) -> None:
    """Fill `first_token` and `length` by running BPE on every word at once, a merge at a time."""
    length, longest = prefixes.length, prefixes.word_length
    spelling = np.zeros(len(length), np.int64)  # the digits of each token that fits in a word
    has_digits = np.zeros(len(length), np.bool_)
    for digit, letter in enumerate(letters):
        spelling[letter], has_digits[letter] = digit, True
        for tail in range(longest):
            words = _words_from(prefixes, digit, 1, tail)
            for word in range(len(words)):
                words[word] = letter

    for rank in range(len(pairs)):
        merged, left, right = len(length) - len(pairs) + rank, pairs[rank, 0], pairs[rank, 1]
        length[merged] = min(length[left] + length[right], longest + 1)
        has_digits[merged] = has_digits[left] and has_digits[right]
        if length[merged] > longest or not has_digits[merged]:
            continue
        spelling[merged] = spelling[left] << prefixes.digit_bits * length[right] | spelling[right]
        # Long words first: a word makes this merge at its start before its rest can.
        for tail in range(longest - length[merged], -1, -1):
            words = _words_from(prefixes, spelling[merged], length[merged], tail)
            rests = _words_from(prefixes, spelling[right], length[right], tail)
            for word in range(len(words)):
                if words[word] == left and rests[word] == right:
                    words[word] = merged


@inline
def _words_from(prefixes: PrefixTable, head: int, head_length: int, tail_length: int) -> Array:
    """A view of `first_token` for the words of `head`'s digits and any `tail_length` more."""
    key = 1 << prefixes.digit_bits * head_length | head
    tail_bits = prefixes.digit_bits * tail_length
    return prefixes.first_token[key << tail_bits : (key + 1) << tail_bits]
