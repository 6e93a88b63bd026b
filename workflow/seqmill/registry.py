"""The tables of sources, tokenizer types and exports.

They hold what the config check and the rules need to know without importing the code.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from importlib import import_module
from types import ModuleType
from typing import Any

Settings = dict[str, Any]  # a part of the config, with its defaults filled in

LETTERED = ("dna", "protein")


@dataclass(frozen=True)
class Entry:
    module: str

    def load(self) -> ModuleType:
        return import_module(self.module)


@dataclass(frozen=True)
class Source(Entry):
    alphabets: tuple[str, ...]


@dataclass(frozen=True)
class TokenizerType(Entry):
    alphabets: tuple[str, ...]
    template_length: Callable[[Settings], int] = lambda settings: 0
    base_size: dict[str, int] = field(default_factory=dict)  # tokens before any merge, by alphabet


@dataclass(frozen=True)
class Export(Entry):
    suffix: str  # follows the split's name
    # Given the dataset and the tokenizer: why the format cannot express them, if it cannot.
    refusal: Callable[[Settings, Settings], str | None] = lambda dataset, tokenizer: None


def _needs_base_labels(dataset: Settings, tokenizer: Settings) -> str | None:
    if dataset["format"] != "hdf5" or dataset["x"] is not None:
        return "needs a label for each base, which only HDF5 chunks (X0, Y0, ...) give."
    return None


SOURCES = {
    "hdf5": Source("seqmill.sources.hdf5", LETTERED),
    "fasta": Source("seqmill.sources.fasta", LETTERED),
}

TOKENIZERS = {
    "kmer": TokenizerType(
        "seqmill.tokenizers.kmer", ("dna",), lambda settings: 2 if settings["overlapping"] else 1
    ),
    "bpe": TokenizerType(
        "seqmill.tokenizers.letter_bpe", LETTERED, lambda settings: 2, {"dna": 10, "protein": 26}
    ),
}

EXPORTS = {
    "conll": Export("seqmill.exports.conll", ".txt", _needs_base_labels),
}
