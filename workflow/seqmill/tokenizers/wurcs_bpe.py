"""The `wurcs_bpe` type: BPE for glycans.

No merge crosses a unit of the notation, so each token belongs to just one: the header, a residue
type, a residue or a linkage.
"""

from array import array
from functools import cached_property

import numpy as np

from seqmill.base.arrays import Ragged, bounds_of
from seqmill.bpe.encode import Encoder
from seqmill.config.registry import Settings
from seqmill.data.records import Records
from seqmill.data.tokens import Tokens
from seqmill.data.word_counts import WordCounts
from seqmill.tokenizers import bpe_common
from seqmill.tokenizers import spec as specs
from seqmill.tokenizers.corpus import Corpus, TrainingText
from seqmill.tokenizers.folder import TrainedTokenizer
from seqmill.tokenizers.model import BERT_SPECIALS, BERT_TEMPLATE, Model, byte_table
from seqmill.tokenizers.pretokenize import WordSpans, count_cut_words, expand, index_words
from seqmill.tokenizers.spec import Merge, Spec
from seqmill.wurcs import linkage_types
from seqmill.wurcs.parser import UNIT_PATTERN, UNITS

ALPHABET = [chr(code) for code in range(ord(" "), ord("~") + 1)]
SYMBOL_OF = byte_table({character: number for number, character in enumerate(ALPHABET)})


def cut(sequence: Ragged) -> WordSpans:
    """Cut each valid WURCS string into its units: header, residue types, residues and linkages."""
    lengths, counts = array("q"), array("q")
    for text in sequence.to_strings():
        units = UNITS.findall(text)
        lengths.extend(map(len, units))
        counts.append(len(units))
    edges = bounds_of(np.asarray(lengths))
    return WordSpans(edges[:-1], edges[1:], bounds_of(np.asarray(counts)))


def count(records: Records) -> WordCounts:
    """Count the units of the records' WURCS strings, each as a word."""
    return count_cut_words(records, cut)


def train(settings: Settings, corpus: Corpus) -> TrainedTokenizer:
    text = TrainingText.of_words(corpus.words())
    merges, record = bpe_common.learn(
        settings, corpus, text, specials=BERT_SPECIALS, alphabet=ALPHABET, symbol_of=SYMBOL_OF
    )
    return _build_tokenizer(merges, record)


def _build_tokenizer(merges: list[Merge], files: dict[str, Spec]) -> TrainedTokenizer:
    model = specs.bpe_model([*BERT_SPECIALS, *ALPHABET], merges, "[UNK]")
    spec = specs.assemble(
        model,
        BERT_SPECIALS,
        pre_tokenizer=specs.split_pre_tokenizer(UNIT_PATTERN),
        decoder={"type": "Fuse"},
        template=BERT_TEMPLATE,
    )
    vocabulary = {
        "vocab_size": len(model["vocab"]),
        "special_tokens": BERT_SPECIALS,
        "token_to_id": model["vocab"],
        "merges": model["merges"],
        "linkage_types": linkage_types.IDS,
    }
    return TrainedTokenizer(
        "wurcs_bpe", "glycan", spec, extra_files=files | {"bpe_vocabulary.json": vocabulary}
    )


def recognise(spec: Spec) -> TrainedTokenizer | None:
    trained = _build_tokenizer(specs.merges_of(spec), {})
    return trained if trained.spec == spec else None


def load(spec: Spec) -> Model:
    return WurcsBpe(spec)


class WurcsBpe(Model):
    """Encodes WURCS strings by merging characters within each unit of the notation."""

    takes_excerpts = False

    @cached_property
    def _encoder(self) -> Encoder:
        return bpe_common.encoder(self, SYMBOL_OF)

    def encode(self, sequence: Ragged) -> Tokens:
        words, numbers = index_words(sequence, cut)
        return self.contiguous_tokens(expand(self._encoder.encode(words), numbers))

    def encode_text(self, text: str, alphabet: str) -> list[int]:
        """Encode with `tokenizers`, which unlike `cut` also takes a fragment of a glycan."""
        return self.reference_ids(text.strip())
