"""What every tokenizer type offers the encoding step and `seqmill.Tokenizer`."""

import json
import re
from abc import ABC, abstractmethod
from functools import cached_property
from typing import Any

import numpy as np
import tokenizers

from seqmill.base.arrays import Array, Ragged
from seqmill.data.alphabets import normalize_sequence
from seqmill.data.tokens import Tokens
from seqmill.tokenizers.spec import Spec

BERT_SPECIALS = ["[UNK]", "[CLS]", "[SEP]", "[PAD]", "[MASK]"]
BERT_TEMPLATE = (["[CLS]"], ["[SEP]"])
TEXT_SPECIALS = ["<|endoftext|>", "<|unk|>"]

# The special tokens that usually play each role, in order of preference.
ROLES = {
    "unk": ("[UNK]", "<unk>", "<|unk|>"),
    "pad": ("[PAD]", "<pad>"),
    "eos": ("<|endoftext|>", "[SEP]", "<eos>", "</s>"),
    "bos": ("<bos>", "<s>"),
    "cls": ("[CLS]", "<cls>"),
    "sep": ("[SEP]",),
    "mask": ("[MASK]", "<mask>"),
}


class Model(ABC):
    """A loaded tokenizer, built from the content of `tokenizer.json`. Each type subclasses it."""

    overlapping = False  # whether neighbouring tokens share letters
    takes_excerpts = True  # whether any part of a valid record is valid

    def __init__(self, spec: Spec) -> None:
        self.spec = spec
        self.specials = {t["content"]: t["id"] for t in spec["added_tokens"] if t["special"]}
        self.stated_roles: dict[str, str] = {}  # the tokens that a pretrained model names

    @abstractmethod
    def encode(self, sequence: Ragged) -> Tokens:
        """Tokenize a batch of records that extraction has cleaned.

        A special token that is written in a record is read as plain text.
        """

    def encode_text(self, text: str, alphabet: str) -> list[int]:
        """Return the ids of one raw text. Special tokens written in it get their own ids."""
        pieces = self.special_pattern.split(text) if self.specials else [text]
        ids = self.encode(
            Ragged.of_bytes([normalize_sequence(p, alphabet) for p in pieces[::2]])
        ).ids
        joined: list[int] = ids[0].tolist()
        for number, special in enumerate(pieces[1::2], 1):
            joined += [self.specials[special], *ids[number].tolist()]
        return joined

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

    @cached_property
    def roles(self) -> dict[str, int]:
        """The id for each role that a token plays, such as `{"unk": 0, "pad": 3}`."""
        ids = {}
        for role, usual in ROLES.items():
            stated = self.stated_roles.get(role)
            if stated and stated in self.tokens:
                ids[role] = self.tokens.index(stated)
            elif found := [name for name in usual if name in self.specials]:
                ids[role] = self.specials[found[0]]
        return ids

    @cached_property
    def template(self) -> tuple[list[int], list[int]]:
        """The special ids that go before and after a row, such as `[CLS]`'s and `[SEP]`'s."""
        parts = (self.spec["post_processor"] or {}).get("single", [])
        ids = [self.specials[p["SpecialToken"]["id"]] if "SpecialToken" in p else -1 for p in parts]
        middle = ids.index(-1) if ids else 0
        return ids[:middle], ids[middle + 1 :]

    @cached_property
    def special_pattern(self) -> re.Pattern[str]:
        """A regex that matches any special token, in one group, so that `split` keeps them."""
        longest_first = sorted(self.specials, key=len, reverse=True)
        return re.compile(f"({'|'.join(map(re.escape, longest_first))})")

    def reference_ids(self, text: str) -> list[int]:
        """Encode with the `tokenizers` library. Special tokens in the text get their own ids."""
        return list(self._reference.encode(text, add_special_tokens=False).ids)

    @cached_property
    def _reference(self) -> Any:
        return tokenizers.Tokenizer.from_str(json.dumps(self.spec))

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
        unused = np.zeros(len(self.tokens), np.int64)
        return Tokens(ids, unused, unused, offsets)

    @property
    def id_type(self) -> "np.dtype[np.unsignedinteger]":
        return np.dtype(np.uint16 if len(self.tokens) <= 1 << 16 else np.uint32)


def byte_table(values: dict[str, int]) -> Array:
    """Build an array that maps a byte to its ASCII character's entry in `values`, else to -1."""
    table = np.full(256, -1, np.int32)
    table[[ord(character) for character in values]] = list(values.values())
    return table
