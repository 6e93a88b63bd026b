"""The `wurcs_bpe` type: BPE for glycans.

No merge crosses a unit of the notation, so each token belongs to just one: the header, a residue
type, a residue or a linkage.
"""

from functools import cached_property

from seqmill.base.arrays import Ragged
from seqmill.bpe.encode import Encoder
from seqmill.config.keys.tokenizers import WurcsBpeKeys
from seqmill.glycans import linkage_types
from seqmill.glycans.wurcs import UNIT_PATTERN, UNITS
from seqmill.store.records import Records
from seqmill.store.tokens import Tokens
from seqmill.store.word_counts import WordCounts
from seqmill.tokenizers import spec as specs
from seqmill.tokenizers.folder import TrainedTokenizer
from seqmill.tokenizers.glycan_model import GlycanModel
from seqmill.tokenizers.model import Model, byte_table
from seqmill.tokenizers.pretokenize.normalizing import training_text
from seqmill.tokenizers.pretokenize.words import (
    WordSpans,
    count_cut_words,
    cut_by_pattern,
    expand,
    index_words,
)
from seqmill.tokenizers.spec import Merge, Spec
from seqmill.tokenizers.specials import BERT_SPECIALS, Specials
from seqmill.tokenizers.training import bpe_common
from seqmill.tokenizers.training.corpus import Corpus
from seqmill.tokenizers.training.word_text import Words

ALPHABET = [chr(code) for code in range(ord(" "), ord("~") + 1)]
SYMBOL_OF = byte_table({character: number for number, character in enumerate(ALPHABET)})


def cut(sequence: Ragged) -> WordSpans:
    """Cut each valid WURCS string into its units: header, residue types, residues and linkages."""
    return cut_by_pattern(sequence, UNITS)


def count(records: Records, keys: WurcsBpeKeys) -> WordCounts:
    """Count the units of the records' WURCS strings, each as a word."""
    return count_cut_words(training_text(records, None), cut)


def train(keys: WurcsBpeKeys, corpus: Corpus) -> TrainedTokenizer:
    text = Words(corpus.word_shards())
    specials = Specials.of_keys(keys, BERT_SPECIALS)
    merges, record = bpe_common.learn(
        keys, corpus, text, specials=specials.tokens, alphabet=ALPHABET, symbol_of=SYMBOL_OF
    )
    return _build_tokenizer(merges, specials, record)


def _build_tokenizer(
    merges: list[Merge], specials: Specials, files: dict[str, Spec]
) -> TrainedTokenizer:
    model = specs.bpe_model([*specials.tokens, *ALPHABET], merges, specials.unknown)
    spec = specs.assemble(
        model,
        specials.tokens,
        pre_tokenizer=specs.split_pre_tokenizer(UNIT_PATTERN),
        decoder={"type": "Fuse"},
        template=specials.template,
    )
    vocabulary = {
        "vocab_size": len(model["vocab"]),
        "special_tokens": specials.tokens,
        "token_to_id": model["vocab"],
        "merges": model["merges"],
        "linkage_types": linkage_types.IDS,
    }
    return TrainedTokenizer(
        "wurcs_bpe",
        "glycan",
        spec,
        specials.stated_roles,
        files | {"bpe_vocabulary.json": vocabulary},
    )


def recognise(spec: Spec) -> TrainedTokenizer | None:
    trained = _build_tokenizer(specs.merges_of(spec), Specials.of_spec(spec), {})
    return trained if trained.spec == spec else None


def load(spec: Spec) -> Model:
    return WurcsBpe(spec)


class WurcsBpe(GlycanModel):
    """Encodes WURCS strings by merging characters within each unit of the notation."""

    @cached_property
    def _encoder(self) -> Encoder:
        return bpe_common.encoder(self, SYMBOL_OF)

    def encode(self, sequence: Ragged) -> Tokens:
        words, numbers = index_words(sequence, cut)
        return self.contiguous_tokens(expand(self._encoder.encode(words), numbers))
