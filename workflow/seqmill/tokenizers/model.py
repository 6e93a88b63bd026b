"""What every tokenizer type offers the encoding step and `seqmill.Tokenizer`."""

import json
import re
from abc import ABC, abstractmethod
from contextlib import suppress
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
import tokenizers

from seqmill.base.arrays import Array, Ragged
from seqmill.config.special_tokens import roles_of
from seqmill.store.alphabets import (
    ALPHABETS,
    RARE_RESIDUES,
    normalize_sequence,
)
from seqmill.store.tokens import Tokens
from seqmill.tokenizers.spec import Spec, template_of


class Model(ABC):
    """A loaded tokenizer, built from the content of `tokenizer.json`. Each type subclasses it."""

    overlapping = False  # whether neighbouring tokens share letters
    takes_excerpts = True  # whether any part of a valid record is valid
    short_text = 300  # characters; up to this length `tokenizers` is faster than the kernels

    def __init__(self, spec: Spec) -> None:
        self.spec = spec
        self.specials = {t["content"]: t["id"] for t in spec["added_tokens"] if t["special"]}
        self.stated_roles: dict[str, str] = {}  # the tokens that the config or a model names
        self.kept_residues = ""  # the rare ones that it takes from raw text as they are
        self.drop_unknown_letters = False  # whether to go on where a letter would get no token

    @abstractmethod
    def encode(self, sequence: Ragged) -> Tokens:
        """Tokenize a batch of records that extraction has cleaned.

        A special token that is written in a record is read as plain text.
        """

    def encode_ids(self, sequence: Ragged) -> Ragged:
        """As `encode`, for a caller that needs no offsets."""
        return self.encode(sequence).ids

    def encode_text(self, text: str, alphabet: str) -> list[int]:
        """Return the ids of one raw text. Special tokens written in it get their own ids."""
        pieces = self.special_pattern.split(text)
        stored = [normalize_sequence(piece, alphabet, self.kept_residues) for piece in pieces[::2]]
        if len(text) <= self.short_text and len(stored) == 1:
            clean = text if alphabet == "text" else self.reference_input(stored[0].decode())
            with suppress(Exception):  # for which `encode` has the better message
                return self._quick_ids(clean, alphabet)
        ids = self.encode_ids(Ragged.of_bytes(stored))
        joined: list[int] = ids[0].tolist()
        for number, special in enumerate(pieces[1::2], 1):
            joined += [self.specials[special], *ids[number].tolist()]
        return joined

    def encode_texts(self, texts: list[str], alphabet: str) -> list[list[int]]:
        """Return what `encode_text` would for each text."""
        search, kept = self.special_pattern.search, self.kept_residues
        alone = [index for index, text in enumerate(texts) if search(text)]
        plain = texts.copy()
        for index in alone:
            plain[index] = ""
        ids = self.as_lists(self.encode_ids(normalize_sequences(plain, alphabet, kept)))
        for index in alone:
            ids[index] = self.encode_text(texts[index], alphabet)
        return ids

    def as_lists(self, ids: Ragged) -> list[list[int]]:
        """Convert ids to lists that share one `int` per id, and so take a quarter of the memory."""
        values = self._numbers[ids.values]
        return [values[start:end].tolist() for start, end in pairwise(ids.bounds.tolist())]

    @cached_property
    def _numbers(self) -> Array:
        return np.arange(len(self.tokens)).astype(object)

    def known_residues(self) -> str:
        """Return the rare residues that it has a token for."""
        return "".join(letter for letter in RARE_RESIDUES if letter in self.spec["model"]["vocab"])

    def decode(self, ids: Array) -> str:
        """Return the text that the ids spell, leaving out special tokens."""
        assert self.spellings is not None
        return (
            self.spellings.take(self.without_specials(ids))
            .values.tobytes()
            .decode(errors="replace")
        )

    @cached_property
    def tokens(self) -> list[str]:
        """The vocabulary as a list, in which a token's index is its id."""
        ids = self.spec["model"]["vocab"]
        return sorted(ids, key=ids.get)

    @cached_property
    def names(self) -> Ragged:
        """The same as `tokens`, in UTF-8 and as a `Ragged`."""
        return Ragged.of_strings(self.tokens)

    @cached_property
    def spellings(self) -> Ragged | None:
        """The bytes of text that each id stands for.

        It is None for a type whose tokens, joined, do not always spell the record exactly.
        """
        return self.names

    @property
    def spans_whole_characters(self) -> bool:
        """Whether its tokens spell the text, but their offsets take in the characters they cut."""
        return False

    @cached_property
    def roles(self) -> dict[str, int]:
        """The id for each role that a token plays, such as `{"unk": 0, "pad": 3}`."""
        return self._role_ids(self.stated_roles)

    def _role_ids(self, stated: dict[str, str]) -> dict[str, int]:
        stated = {role: token for role, token in stated.items() if token in self.tokens}
        roles = roles_of(self.specials, stated)
        return {role: self.tokens.index(token) for role, token in roles.items()}

    @cached_property
    def template(self) -> tuple[list[int], list[int]]:
        """The special ids that go before and after a row, such as `[CLS]`'s and `[SEP]`'s."""
        before, after = ([self.specials[name] for name in side] for side in template_of(self.spec))
        return before, after

    @cached_property
    def special_pattern(self) -> re.Pattern[str]:
        """A regex that matches any special token, in one group, so that `split` keeps them."""
        longest_first = sorted(self.specials, key=len, reverse=True)
        return re.compile(f"({'|'.join(map(re.escape, longest_first)) or '(?!)'})")

    def reference_ids(self, text: str) -> list[int]:
        """Encode with the `tokenizers` library. Special tokens in the text get their own ids."""
        return list(self._reference.encode(text, add_special_tokens=False).ids)

    def reference_pair(self, text: str, with_specials: bool) -> Any:
        """Give the `Encoding` that `tokenizers` makes of a pair of this text and itself."""
        text = self.reference_input(text)
        return self._reference.encode(text, text, add_special_tokens=with_specials)

    @cached_property
    def _reference(self) -> Any:
        return tokenizers.Tokenizer.from_str(json.dumps(self.spec))

    def _quick_ids(self, text: str, alphabet: str) -> list[int]:
        """Encode clean text with `tokenizers`. Clean DNA or protein needs no normalizer."""
        library = self._without_normalizer if alphabet in ALPHABETS else self._reference
        ids: list[int] = library.encode_batch_fast([text], add_special_tokens=False)[0].ids
        return ids

    @cached_property
    def _without_normalizer(self) -> Any:
        return tokenizers.Tokenizer.from_str(json.dumps(self.spec | {"normalizer": None}))

    def reference_input(self, text: str) -> str:
        """Return the text in the form that the saved `tokenizer.json` takes.

        Only overlapping k-mers change it: with k = 3, `ACGT` becomes `ACG CGT`.
        """
        return text

    def without_specials(self, ids: Array) -> Array:
        """Return the ids without those of special tokens."""
        return ids[~np.isin(ids, list(self.specials.values()))]

    def contiguous_tokens(self, ids: Ragged) -> Tokens:
        """Wrap ids as `Tokens` that have no gap or overlap between them, and so need no offsets."""
        assert self.spellings is not None
        widths = self.spellings.lengths
        return Tokens(ids, widths, widths)

    def tokens_with_offsets(self, ids: Ragged, offsets: Array) -> Tokens:
        """Wrap ids as `Tokens` with explicit offsets, for types whose ids do not imply them."""
        # A split's reader takes these from its first shard, and the others may have no offsets.
        spelt = self.spellings if self.spans_whole_characters else None
        widths = np.zeros(len(self.tokens), np.int64) if spelt is None else spelt.lengths
        return Tokens(ids, widths, widths, offsets)

    @property
    def id_type(self) -> "np.dtype[np.unsignedinteger]":
        return np.dtype(np.uint16 if len(self.tokens) <= 1 << 16 else np.uint32)


def byte_table(values: dict[str, int]) -> Array:
    """Build an array that maps a byte to its ASCII character's entry in `values`, else to -1."""
    table = np.full(256, -1, np.int32)
    table[[ord(character) for character in values]] = list(values.values())
    return table


def normalize_sequences(texts: list[str], alphabet: str, kept_residues: str = "") -> Ragged:
    """As `normalize_sequence`, for each text."""
    if alphabet == "text":
        with suppress(UnicodeEncodeError):  # `normalize_sequence` reports it below
            return Ragged.of_strings(texts)
    return Ragged.of_bytes([normalize_sequence(text, alphabet, kept_residues) for text in texts])
