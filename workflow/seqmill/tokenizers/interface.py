"""What the module of a tokenizer type must have."""

from importlib import import_module
from typing import TYPE_CHECKING, Protocol, cast

from seqmill.config.keys.tokenizers import TOKENIZERS, TokenizerKeys

if TYPE_CHECKING:  # `folder` imports this module
    from seqmill.store.records import Records
    from seqmill.store.word_counts import WordCounts
    from seqmill.tokenizers.folder import TrainedTokenizer
    from seqmill.tokenizers.model import Model
    from seqmill.tokenizers.spec import Spec
    from seqmill.tokenizers.training.corpus import Corpus


class TokenizerType(Protocol):
    """The module that a `TokenizerKeys` class names. Its functions get keys of that class."""

    def train(self, keys: TokenizerKeys, corpus: "Corpus") -> "TrainedTokenizer":
        """Make the tokenizer, whose `spec` is the content of `tokenizer.json`."""

    def load(self, spec: "Spec") -> "Model":
        """Turn that content into a `Model`, which encodes batches."""

    def recognise(self, spec: "Spec") -> "TrainedTokenizer | None":
        """Give the tokenizer if this type wrote that content, and else None."""


class CountingType(TokenizerType, Protocol):
    """A type that learns from word counts, as its keys' `counts_words` says."""

    def count(self, records: "Records", keys: TokenizerKeys) -> "WordCounts":
        """Count the words of one shard."""


def tokenizer_type(name: str) -> TokenizerType:
    """Import the module of the type with this name."""
    return cast(TokenizerType, import_module(TOKENIZERS[name].module))


def counting_type(name: str) -> CountingType:
    return cast(CountingType, tokenizer_type(name))
