"""Tokenizers and training-ready datasets from DNA, protein, glycan and text corpora."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from seqmill.api.bedgraph import write_bedgraph
    from seqmill.api.reader import open_output
    from seqmill.api.to_bases import to_bases
    from seqmill.api.tokenizer import Tokenizer
    from seqmill.base.errors import SeqmillError

__version__ = "0.3.0"
__all__ = ["SeqmillError", "Tokenizer", "open_output", "to_bases", "write_bedgraph"]

# Loaded on first use: Snakemake imports this package in every job, and needs none of these.
_HOMES = {
    "SeqmillError": "base.errors",
    "Tokenizer": "api.tokenizer",
    "open_output": "api.reader",
    "to_bases": "api.to_bases",
    "write_bedgraph": "api.bedgraph",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'seqmill' has no attribute {name!r}")
    return getattr(import_module(f"seqmill.{_HOMES[name]}"), name)
