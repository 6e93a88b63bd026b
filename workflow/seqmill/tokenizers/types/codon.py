"""The `codon` type: the 64 codons, in a fixed frame that starts at a record's first base."""

from functools import cached_property
from itertools import product

import numpy as np

from seqmill.base.arrays import Array, Ragged, bounds_of
from seqmill.base.kernels import kernel
from seqmill.config.keys.tokenizers import CodonKeys
from seqmill.store.alphabets import DNA
from seqmill.store.tokens import Tokens
from seqmill.tokenizers import spec as specs
from seqmill.tokenizers.folder import TrainedTokenizer
from seqmill.tokenizers.model import Model, byte_table
from seqmill.tokenizers.spec import Spec
from seqmill.tokenizers.specials import BERT_SPECIALS
from seqmill.tokenizers.training.corpus import Corpus

UNKNOWN, FIRST_CODON = BERT_SPECIALS.index("[UNK]"), len(BERT_SPECIALS)
_DIGIT_OF = byte_table({base: digit for digit, base in enumerate("ACGT")})
_SPEC = specs.assemble(
    specs.lookup_model([*BERT_SPECIALS, *map("".join, product("ACGT", repeat=3))], "[UNK]"),
    BERT_SPECIALS,
    normalizer=specs.letter_normalizer(DNA),
    pre_tokenizer=specs.split_pre_tokenizer(".{1,3}"),
    decoder={"type": "Fuse"},
    template=(["[CLS]"], ["[SEP]"]),
)


def train(keys: CodonKeys, corpus: Corpus) -> TrainedTokenizer:
    """Give the fixed vocabulary. The corpus is not read."""
    return TrainedTokenizer("codon", "dna", _SPEC)


def recognise(spec: Spec) -> TrainedTokenizer | None:
    return TrainedTokenizer("codon", "dna", spec) if spec == _SPEC else None


def load(spec: Spec) -> Model:
    return Codons(spec)


class Codons(Model):
    """Encodes three bases at a time. A codon with an N, or one that is cut short, is unknown."""

    short_text = 12

    @cached_property
    def spellings(self) -> None:
        return None

    def encode(self, sequence: Ragged) -> Tokens:
        counts = -(-sequence.lengths // 3)
        ids = Ragged(
            _encode(sequence.values, sequence.bounds, _DIGIT_OF, counts.sum()), bounds_of(counts)
        )
        threes = np.full(len(self.tokens), 3)
        if not (sequence.lengths % 3).any():
            return Tokens(ids, threes, threes)
        starts = 3 * (np.arange(len(ids.values)) - np.repeat(ids.bounds[:-1], counts))
        ends = np.minimum(starts + 3, np.repeat(sequence.lengths, counts))
        return Tokens(ids, threes, threes, np.column_stack((starts, ends)))

    def decode(self, ids: Array) -> str:
        """Spell the codons, with `NNN` for an unknown one, so that the frame holds."""
        codons = ids[(ids >= FIRST_CODON) | (ids == UNKNOWN)].tolist()
        return "".join("NNN" if codon == UNKNOWN else self.tokens[codon] for codon in codons)


@kernel
def _encode(text: Array, bounds: Array, digit_of: Array, count: int) -> Array:
    ids, written = np.empty(count, np.uint16), 0
    for record in range(len(bounds) - 1):
        for start in range(bounds[record], bounds[record + 1], 3):
            number, is_known = 0, start + 3 <= bounds[record + 1]
            for letter in text[start : min(start + 3, bounds[record + 1])]:
                number, is_known = 4 * number + digit_of[letter], is_known and digit_of[letter] >= 0
            ids[written] = FIRST_CODON + number if is_known else UNKNOWN
            written += 1
    return ids
