"""The `byte_bpe` type: GPT-2's scheme, with all 256 bytes, so that it spells any text."""

from functools import cached_property

import numpy as np

from seqmill.base.arrays import Ragged
from seqmill.bpe.encode import Encoder
from seqmill.config.registry import Settings
from seqmill.data.records import Records
from seqmill.data.tokens import Tokens
from seqmill.data.word_counts import WordCounts
from seqmill.tokenizers import bpe_common
from seqmill.tokenizers import spec as specs
from seqmill.tokenizers.corpus import Corpus, TrainingText
from seqmill.tokenizers.folder import TrainedTokenizer
from seqmill.tokenizers.gpt2_pattern import cut
from seqmill.tokenizers.model import TEXT_SPECIALS, Model
from seqmill.tokenizers.pretokenize import count_cut_words, expand, index_words
from seqmill.tokenizers.spec import Merge, Spec

# In a token's name, a visible Latin-1 byte stands for itself, and the others take U+0100 on.
_VISIBLE = [*range(0x21, 0x7F), *range(0xA1, 0xAD), *range(0xAE, 0x100)]
_HIDDEN = [byte for byte in range(256) if byte not in _VISIBLE]
ALPHABET = [*map(chr, _VISIBLE), *(chr(0x100 + number) for number in range(len(_HIDDEN)))]
BYTE_OF = dict(zip(map(ord, ALPHABET), _VISIBLE + _HIDDEN, strict=True))
SYMBOL_OF = np.argsort(_VISIBLE + _HIDDEN).astype(np.int32)


def count(records: Records) -> WordCounts:
    """Count the records' words, as GPT-2's pattern cuts them."""
    return count_cut_words(records, cut)


def train(settings: Settings, corpus: Corpus) -> TrainedTokenizer:
    text = TrainingText.of_words(corpus.words())
    merges, record = bpe_common.learn(
        settings, corpus, text, specials=TEXT_SPECIALS, alphabet=ALPHABET, symbol_of=SYMBOL_OF
    )
    return TrainedTokenizer("byte_bpe", "text", _spec(merges), extra_files=record)


def _spec(merges: list[Merge]) -> Spec:
    byte_level = {
        "type": "ByteLevel",
        "add_prefix_space": False,
        "trim_offsets": False,
        "use_regex": True,
    }
    model = specs.bpe_model([*TEXT_SPECIALS, *ALPHABET], merges, None)
    return specs.assemble(model, TEXT_SPECIALS, pre_tokenizer=byte_level, decoder=byte_level)


def recognise(spec: Spec) -> TrainedTokenizer | None:
    return (
        TrainedTokenizer("byte_bpe", "text", spec) if spec == _spec(specs.merges_of(spec)) else None
    )


def load(spec: Spec) -> Model:
    return ByteBpe(spec)


class ByteBpe(Model):
    """Encodes text by cutting it with GPT-2's pattern, then merging bytes within each word."""

    @cached_property
    def spellings(self) -> Ragged:
        text = "".join(self.tokens).translate(BYTE_OF).encode("latin-1")
        return Ragged.of_lengths(np.frombuffer(text, np.uint8), map(len, self.tokens))

    @cached_property
    def _encoder(self) -> Encoder:
        return bpe_common.encoder(self, SYMBOL_OF)

    def encode(self, sequence: Ragged) -> Tokens:
        words, numbers = index_words(sequence, cut)
        return self.contiguous_tokens(expand(self._encoder.encode(words), numbers))
