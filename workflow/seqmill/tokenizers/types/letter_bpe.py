"""The `bpe` type, for DNA and protein. The unknown letter is a token that never merges."""

from functools import cached_property

from seqmill.base.arrays import Ragged
from seqmill.bpe.encode import Encoder
from seqmill.config.keys.tokenizers import LetterBpeKeys
from seqmill.store.alphabets import ALPHABETS, Alphabet
from seqmill.store.tokens import Tokens
from seqmill.tokenizers import spec as specs
from seqmill.tokenizers.folder import TrainedTokenizer
from seqmill.tokenizers.model import Model, byte_table
from seqmill.tokenizers.spec import Merge, Spec
from seqmill.tokenizers.specials import BERT_SPECIALS, Specials
from seqmill.tokenizers.training import bpe_common
from seqmill.tokenizers.training.corpus import Corpus


def train(keys: LetterBpeKeys, corpus: Corpus) -> TrainedTokenizer:
    letters = ALPHABETS[corpus.alphabet]
    symbols = {letter: number for number, letter in enumerate(letters.letters)}
    del symbols[letters.unknown]
    specials = Specials.of_keys(keys, BERT_SPECIALS)
    merges, record = bpe_common.learn(
        keys,
        corpus,
        corpus.text(keys.sample),
        specials=specials.tokens,
        alphabet=letters.letters,
        symbol_of=byte_table(symbols),
    )
    return TrainedTokenizer(
        "bpe", corpus.alphabet, _spec(letters, merges, specials), specials.stated_roles, record
    )


def _spec(letters: Alphabet, merges: list[Merge], specials: Specials) -> Spec:
    return specs.assemble(
        specs.bpe_model([*specials.tokens, *letters.letters], merges, specials.unknown),
        specials.tokens,
        normalizer=specs.letter_normalizer(letters),
        pre_tokenizer=specs.split_pre_tokenizer(letters.unknown),
        decoder={"type": "Fuse"},
        template=specials.template,
    )


def recognise(spec: Spec) -> TrainedTokenizer | None:
    parts = specs.merges_of(spec), Specials.of_spec(spec)
    fitting = (name for name, letters in ALPHABETS.items() if spec == _spec(letters, *parts))
    return next((TrainedTokenizer("bpe", alphabet, spec) for alphabet in fitting), None)


def load(spec: Spec) -> Model:
    return LetterBpe(spec)


class LetterBpe(Model):
    """Encodes DNA or protein with BPE over each whole record, with no cutting into words."""

    short_text = 60

    @cached_property
    def _encoder(self) -> Encoder:
        alphabet = [token for token in self.tokens if len(token) == 1]
        return bpe_common.encoder(self, byte_table({c: i for i, c in enumerate(alphabet)}))

    def encode(self, sequence: Ragged) -> Tokens:
        return self.contiguous_tokens(self._encoder.encode(sequence))
