"""What every tokenizer type offers the encoding step."""

from abc import ABC, abstractmethod
from functools import cached_property

import numpy as np

from seqmill.arrays import Array, Ragged
from seqmill.tokenizers.spec import Spec
from seqmill.tokens import Tokens

BERT_SPECIALS = ["[UNK]", "[CLS]", "[SEP]", "[PAD]", "[MASK]"]
BERT_TEMPLATE = (["[CLS]"], ["[SEP]"])

# The special tokens that play each role, in order of preference.
ROLES = {
    "unk": ("[UNK]", "<unk>", "<|unk|>"),
    "pad": ("[PAD]", "<pad>"),
    "eos": ("<|endoftext|>", "[SEP]", "<eos>", "</s>"),
    "bos": ("<bos>",),
    "cls": ("[CLS]", "<cls>"),
    "sep": ("[SEP]",),
    "mask": ("[MASK]", "<mask>"),
}


def special_tokens(spec: Spec) -> dict[str, int]:
    return {token["content"]: token["id"] for token in spec["added_tokens"] if token["special"]}


def role_tokens(spec: Spec) -> dict[str, str]:
    specials = special_tokens(spec)
    found = {role: [name for name in names if name in specials] for role, names in ROLES.items()}
    return {role: names[0] for role, names in found.items() if names}


class Model(ABC):
    overlapping = False  # whether neighbouring tokens share letters
    takes_excerpts = True  # whether any part of a valid record is valid

    def __init__(self, spec: Spec) -> None:
        self.spec = spec
        self.specials = special_tokens(spec)
        self.roles = {role: self.specials[name] for role, name in role_tokens(spec).items()}

    @abstractmethod
    def encode(self, sequence: Ragged) -> Tokens:
        """The tokens of records that extraction has cleaned."""

    @cached_property
    def tokens(self) -> list[str]:
        """By id."""
        ids = self.spec["model"]["vocab"]
        return sorted(ids, key=ids.get)

    @cached_property
    def spellings(self) -> Ragged | None:
        """The bytes of each id, where a record's tokens always spell the record exactly."""
        return Ragged.of_strings(self.tokens)

    @cached_property
    def template(self) -> tuple[list[int], list[int]]:
        """The ids before and after a row."""
        parts = (self.spec["post_processor"] or {}).get("single", [])
        ids = [
            self.specials[part["SpecialToken"]["id"]] if "SpecialToken" in part else -1
            for part in parts
        ]
        middle = ids.index(-1) if ids else 0
        return ids[:middle], ids[middle + 1 :]

    def file_input(self, text: str) -> str:
        """The text as the saved `tokenizer.json` takes it."""
        return text

    def tiled(self, ids: Ragged) -> Tokens:
        """Tokens that follow each other with no gap or overlap."""
        assert self.spellings is not None
        widths = self.spellings.lengths
        return Tokens(ids, widths, widths)

    @property
    def id_type(self) -> "np.dtype[np.unsignedinteger]":
        return np.dtype(np.uint16 if len(self.tokens) <= 1 << 16 else np.uint32)


def byte_table(values: dict[str, int]) -> Array:
    """A table from an ASCII character's code to its value, or -1."""
    table = np.full(256, -1, np.int32)
    table[[ord(character) for character in values]] = list(values.values())
    return table
