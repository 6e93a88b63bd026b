"""The tables of sources, tokenizer types and exports.

They hold what the config check and the rules need to know without importing the code.
"""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass, field
from importlib import import_module
from types import ModuleType
from typing import Any

from seqmill.config.special_tokens import roles_of

Settings = dict[str, Any]  # a part of the config, with its defaults filled in

LETTERED = ("dna", "protein")
ANY = (*LETTERED, "glycan", "text")
LONGEST_PARQUET_ROW = 10_000_000  # tokens; a row is built whole, at 400 bytes for each


@dataclass(frozen=True)
class Entry:
    """A registry entry, which names the module that implements it and imports it on demand."""

    module: str

    def load(self) -> ModuleType:
        return import_module(self.module)


@dataclass(frozen=True)
class Source(Entry):
    alphabets: tuple[str, ...]
    environment: str = "extract"
    divisible: bool = False  # whether several jobs can share one file


@dataclass(frozen=True)
class TokenizerType(Entry):
    alphabets: tuple[str, ...]
    template_length: Callable[[Settings], int] = lambda settings: 0
    base_size: dict[str, int] = field(default_factory=dict)  # tokens before any merge, by alphabet
    counts_words: bool = False
    # The memory that counting or encoding takes, for each byte of a record shard.
    memory_per_byte: int = field(kw_only=True)
    every_split: bool = False  # whether it learns from more than the split "train"


@dataclass(frozen=True)
class Export(Entry):
    suffix: str  # follows the split's name
    # Given an output, its dataset and its tokenizer: why the format cannot express it, if so.
    refusal: Callable[[Settings, Settings, Settings], str | None] = lambda *entries: None
    environment: str = "tables"
    labelled_suffix: str | None = None  # in place of `suffix`, where records have a label each
    companion_suffix: str | None = None  # of a second file that it writes


def source_of(dataset: Settings) -> Source:
    """Give a dataset's reader. FASTA is streamed, unless a key needs whole chromosomes."""
    is_genome = dataset.get("strands") == "both" or any(map(dataset.get, GENOME_KEYS))
    return GENOME if is_genome else SOURCES[dataset["format"]]


def counting(tokenizer: Settings) -> tuple[str, Settings]:
    """Return a name for how a tokenizer counts words, and the config keys that decide it.

    Tokenizers for which the name is the same share their word counts.
    """
    keys: Settings = {
        key: tokenizer[key] for key in ("type", "pattern", "normalize") if key in tokenizer
    }
    if keys.get("pattern") in (None, "gpt2") and not keys.get("normalize"):
        return tokenizer["type"], keys
    return f"{tokenizer['type']}-{hashlib.sha256(repr(keys).encode()).hexdigest()[:8]}", keys


def lacks_an_end_token(tokenizer: Settings) -> bool:
    """Tell whether the config alone shows that a tokenizer has no `eos_id`."""
    if (tokens := tokenizer.get("special_tokens")) is None:
        return bool(tokenizer["type"] == "char")
    return "eos" not in roles_of(tokens, tokenizer.get("special_roles") or {})


def _wrapping_length(tokenizer: Settings) -> int:
    """Return how many special tokens wrap a BPE row.

    With custom `special_tokens` this is 0, and the encode step checks that a row has room.
    """
    return 2 if tokenizer["special_tokens"] is None else 0


def genome_labels(dataset: Settings) -> str | None:
    """Tell what a genome's `labels` mark: `sites`, `stretches`, or each `record`."""
    if not (labels := dataset.get("labels")):
        return None
    if labels["per"] == "record":
        return "record"
    return "stretches" if labels["features"] or labels["bed"] else "sites"


def _needs_base_labels(output: Settings, dataset: Settings, tokenizer: Settings) -> str | None:
    chunks = dataset["format"] == "hdf5" and dataset["x"] is None
    placed = genome_labels(dataset) in ("sites", "stretches")
    if not (chunks or placed or dataset.get("label_type") == "per_letter"):
        return (
            "needs a label for each base, which a genome's `labels`, HDF5 chunks (X0, Y0, ...) "
            "and `label_type: per_letter` give."
        )
    if placed and dataset["labels"]["multi"]:
        return "takes one class a token. Use the `parquet` export."
    if dataset["alphabet"] == "text" and tokenizer["type"] in ("char", "word_bpe"):
        return f"puts a space after each token, and those of {tokenizer['type']} hold spaces."
    return None


def _needs_letters(output: Settings, dataset: Settings, tokenizer: Settings) -> str | None:
    if dataset["alphabet"] not in LETTERED:
        return "is for DNA and protein, whose tokens a space can separate."
    if dataset.get("label_type") == "multi" or genome_labels(dataset) == "record":
        return "takes one label a record. Use the `parquet` export."
    return None


def _needs_a_row_a_glycan(output: Settings, dataset: Settings, tokenizer: Settings) -> str | None:
    if dataset["alphabet"] != "glycan":
        return "is for glycans."
    if output["overflow"] == "window" and output["max_length"]:
        return "has one row under each key, so it needs `overflow: truncate`."
    return None


SOURCES = {
    "hdf5": Source("seqmill.sources.hdf5.reader", LETTERED, divisible=True),
    "fasta": Source("seqmill.sources.fasta.reader", LETTERED),
    "table": Source("seqmill.sources.table.reader", ANY, "tables"),
    "text": Source("seqmill.sources.text", ANY),
    "pickle": Source("seqmill.sources.pickled", ANY, "tables"),
}

GENOME = Source("seqmill.sources.genome.reader", ("dna",), "genome")
GENOME_KEYS = (
    *("annotation", "regions", "labels", "flank", "soft_mask", "tracks", "variants", "samples"),
)

TOKENIZERS = {
    "kmer": TokenizerType(
        "seqmill.tokenizers.kmer",
        ("dna",),
        lambda settings: 2 if settings["overlapping"] else 1,
        memory_per_byte=6,
    ),
    "bpe": TokenizerType(
        "seqmill.tokenizers.letter_bpe",
        LETTERED,
        _wrapping_length,
        {"dna": 10, "protein": 26},
        memory_per_byte=4,
    ),
    "wurcs_bpe": TokenizerType(
        "seqmill.tokenizers.wurcs_bpe",
        ("glycan",),
        _wrapping_length,
        {"glycan": 100},
        counts_words=True,
        memory_per_byte=12,
    ),
    "byte_bpe": TokenizerType(
        "seqmill.tokenizers.byte_bpe",
        ("text",),
        base_size={"text": 258},
        counts_words=True,
        memory_per_byte=14,
    ),
    "word_bpe": TokenizerType(
        "seqmill.tokenizers.word_bpe",
        ("text",),
        base_size={"text": 4},
        counts_words=True,
        memory_per_byte=32,
    ),
    "char": TokenizerType(
        "seqmill.tokenizers.char", ANY, counts_words=True, every_split=True, memory_per_byte=10
    ),
    "pretrained": TokenizerType("seqmill.tokenizers.pretrained", ANY, memory_per_byte=32),
}

EXPORTS = {
    "conll": Export("seqmill.exports.conll", ".txt", _needs_base_labels, "tokenize"),
    "dnabert": Export("seqmill.exports.dnabert", ".txt", _needs_letters, "tokenize", ".tsv"),
    "parquet": Export("seqmill.exports.parquet", "-00000.parquet"),
    "nanogpt": Export("seqmill.exports.nanogpt", ".bin", companion_suffix=".json"),
    "megatron": Export("seqmill.exports.megatron", ".bin", companion_suffix=".idx"),
    "pickle": Export("seqmill.exports.pickled", ".pkl", _needs_a_row_a_glycan),
}
