"""Counting and training for a tokenizer of any type, from nothing or from its `base`."""

from seqmill.config.keys.tokenizers import GrowingKeys, TokenizerKeys
from seqmill.store.records import Records
from seqmill.store.word_counts import WordCounts
from seqmill.tokenizers.folder import TrainedTokenizer
from seqmill.tokenizers.interface import counting_type, tokenizer_type
from seqmill.tokenizers.training.corpus import Corpus
from seqmill.tokenizers.training.going_on import go_on, require_growable
from seqmill.tokenizers.types import byte_bpe


def count_words(
    records: Records, keys: TokenizerKeys, base: TrainedTokenizer | None, where: str
) -> WordCounts:
    if base is None:
        return counting_type(keys.type).count(records, keys)
    require_growable(base, keys.type, where)
    return byte_bpe.count_as_in(base.spec, records)


def train(keys: TokenizerKeys, corpus: Corpus, base: TrainedTokenizer | None) -> TrainedTokenizer:
    if base and isinstance(keys, GrowingKeys):
        return go_on(keys, corpus, base)
    return tokenizer_type(keys.type).train(keys, corpus)
