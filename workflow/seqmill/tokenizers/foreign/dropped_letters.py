"""Finding the letters that a BPE with no unknown token drops, and its true offsets.

`tokenizers` drops a letter that such a vocabulary lacks, and counts the word's later offsets as
if it had not been there. Labels that followed those offsets would shift.
"""

import json
import unicodedata

import numpy as np
import tokenizers

from seqmill.base.arrays import Array, bounds_of
from seqmill.tokenizers import byte_names
from seqmill.tokenizers.spec import Spec

MISSING = "<seqmill: no token>"


def may_drop(spec: Spec) -> bool:
    """Tell whether this tokenizer can drop letters: it is a BPE with no unknown token.

    A byte-level one that has all 256 bytes cannot.
    """
    model = spec["model"]
    if model["type"] != "BPE" or model["unk_token"] is not None:
        return False
    on_bytes = '"ByteLevel"' in json.dumps(spec["pre_tokenizer"])
    return not (on_bytes and set(byte_names.ALPHABET) <= set(model["vocab"]))


def refusal(letter: str) -> str:
    """Word the error for a letter that would be dropped."""
    return (
        f"the tokenizer has no token for {letter!r} and no unknown token, so it would drop that "
        "letter and join its neighbours. Use a tokenizer that knows it, or leave such records out. "
        "To drop such letters, as its model does, give the tokenizer:\n"
        "  drop_unknown_letters: true"
    )


class DroppedLetters:
    """Finds the letters that a tokenizer drops, and corrects its offsets for them.

    It finds the kept letters with a copy of the tokenizer that has an unknown token and no merges.
    """

    def __init__(self, spec: Spec) -> None:
        model = spec["model"]
        vocabulary = model["vocab"] | {MISSING: max(model["vocab"].values(), default=-1) + 1}
        unmerged = {"vocab": vocabulary, "merges": [], "unk_token": MISSING, "fuse_unk": False}
        self._letters = tokenizers.Tokenizer.from_str(
            json.dumps(spec | {"model": model | unmerged})
        )
        self._letters.encode_special_tokens = True
        self._prefix = model["continuing_subword_prefix"] or ""
        self._suffix = model["end_of_word_suffix"] or ""
        self._falls_back = model["byte_fallback"]  # which puts unknown tokens out of order
        self._known = set[str]()  # characters that it has been seen to keep

    def first_in(self, text: str) -> str | None:
        """Return the first character of the text that gets no token, if any.

        Control characters and others that show nothing do not count: many normalizers remove them.
        """
        if self._known.issuperset(text):
            return None
        letters = self._letters.encode(text, add_special_tokens=False)
        spans = zip(letters.tokens, letters.offsets, strict=True)
        dropped = "".join(text[start:end] for name, (start, end) in spans if name == MISSING)
        if not (self._prefix or self._suffix):  # with these, it depends on the place in a word
            self._known |= set(text).difference(dropped)
        shown = (c for c in dropped if c in "\t\n" or not unicodedata.category(c).startswith("C"))
        return next(shown, None)

    def offsets(self, text: str, tokens: list[str], stated: Array) -> Array | None:
        """Return the tokens' true offsets in characters, or None if they cannot be worked out.

        `stated` are those that `tokenizers` gave. A token spans the dropped letters within it.
        """
        letters = self._letters.encode(text, add_special_tokens=False)
        kept = np.array([name != MISSING for name in letters.tokens], bool)
        if kept.all():
            return stated
        # Both spell the same kept letters, so a token's edge is a letter's edge.
        edges = self._letter_bounds([name for name in letters.tokens if name != MISSING])
        wanted = self._letter_bounds(tokens)
        if self._falls_back or wanted[-1] != edges[-1] or not np.diff(wanted).all():
            return None
        firsts = np.searchsorted(edges, wanted)
        spans = np.array(letters.offsets, np.int64)[kept]
        return np.column_stack((spans[firsts[:-1], 0], spans[firsts[1:] - 1, 1]))

    def _letter_bounds(self, names: list[str]) -> Array:
        """Return the tokens' bounds in letters, not counting markers such as `##` or `</w>`."""
        bare = (name.removeprefix(self._prefix).removesuffix(self._suffix) for name in names)
        return bounds_of(np.fromiter(map(len, bare), np.int64))
