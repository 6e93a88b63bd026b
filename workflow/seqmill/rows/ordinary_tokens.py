"""Telling the tokens that stand for letters from special ones and those of unknown letters."""

import re

import numpy as np

from seqmill.base.arrays import Array
from seqmill.store.indexes import Index
from seqmill.store.token_shards import Vocabulary

_KNOWN_LETTERS = {
    "dna": re.compile("N*[ACGT][ACGTN]*", re.IGNORECASE),
    "protein": re.compile("X*[A-WYZ][A-Z]*", re.IGNORECASE),
}
# How vocabularies write that a token starts, continues or ends a word.
_WORD_MARKS = re.compile("^(##|▁|Ġ)|</w>$")
_SPECIAL_LOOKING = re.compile(r"\[([A-Z_]{2,}|unused)\d*\]|<\|.+\|>|</?[a-z_]{2,}\d*>")


def ordinary_tokens(vocabulary: Vocabulary, index: Index, used_ids: Array) -> Array:
    """Give a mask, by id, of the tokens that are not special and hold a known letter.

    An index from before 0.3.0 names neither the special ids nor the alphabet. They then show in
    the tokens' names, and in the letters of `used_ids`, which are some that the rows hold.
    """
    names = vocabulary.tokens.to_strings()
    special = {*vocabulary.roles.values(), *vocabulary.before, *vocabulary.after}
    if "special_ids" in index:
        special.update(index["special_ids"])
    else:
        special.update(n for n, name in enumerate(names) if _SPECIAL_LOOKING.fullmatch(name))
    letters = [_WORD_MARKS.sub("", name) for name in names]
    alphabet = index.get("alphabet") or _alphabet_of(
        "".join(letters[n] for n in used_ids.tolist() if n not in special)
    )
    if known := _KNOWN_LETTERS.get(alphabet):
        ordinary = np.array([bool(known.fullmatch(token)) for token in letters])
    else:
        ordinary = vocabulary.tokens.lengths > 0  # an id that the vocabulary skips has no name
    ordinary[list(special)] = False
    return ordinary


def _alphabet_of(letters: str) -> str:
    if re.fullmatch("[ACGTN-]*", letters):  # GENA-LM has `-` for a run of N
        return "dna"
    return "protein" if re.fullmatch("[A-Z]*", letters) else "text"
