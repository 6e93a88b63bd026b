"""The `word_bpe` type: BPE within words, each closed by an end-of-word symbol.

That symbol is a space, which no word can hold. So no text can pass for it, as it could for the
customary `</w>`.
"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from seqmill.base.arrays import Array, Ragged, bounds_of
from seqmill.bpe.encode import Encoder
from seqmill.config.keys.tokenizers import WordBpeKeys
from seqmill.store.records import Records
from seqmill.store.tokens import Tokens
from seqmill.store.word_counts import WordCounts
from seqmill.store.word_index import WordIndex
from seqmill.tokenizers import spec as specs
from seqmill.tokenizers.folder import TrainedTokenizer
from seqmill.tokenizers.foreign.library import LibraryEncoder
from seqmill.tokenizers.model import Model
from seqmill.tokenizers.pretokenize.code_points import code_points, point_table
from seqmill.tokenizers.pretokenize.normalizing import (
    changed_records,
    normalizer_for,
    training_text,
)
from seqmill.tokenizers.pretokenize.words import WordSpans, count_cut_words, expand
from seqmill.tokenizers.spec import Spec
from seqmill.tokenizers.specials import TEXT_SPECIALS, Specials
from seqmill.tokenizers.training import bpe_common
from seqmill.tokenizers.training.corpus import Corpus
from seqmill.tokenizers.training.word_text import Words

END = " "
UNKNOWN = "<|unk|>"
# What `str.split` takes for white space.
SPACES = [*range(0x9, 0xE), *range(0x1C, 0x21), 0x85, 0xA0, 0x1680, *range(0x2000, 0x200B)]
SPACES += [0x2028, 0x2029, 0x202F, 0x205F, 0x3000]


def cut(sequence: Ragged) -> WordSpans:
    """Cut each record into words at white space, as `str.split` does."""
    text = sequence.values
    space = np.isin(np.arange(256), [point for point in SPACES if point < 0x80])[text]
    leads = np.flatnonzero(text >= 0xC2)
    for spelling in (chr(point).encode() for point in SPACES if point >= 0x80):
        found = leads
        for position, byte in enumerate(spelling):
            found = found[text[found + position] == byte]
        space[found[:, None] + np.arange(len(spelling))] = True

    gap = np.zeros(len(text) + 1, bool)  # whether a record ends before each byte
    gap[sequence.bounds] = True
    starts = np.flatnonzero(~space & (gap[:-1] | np.roll(space, 1)))
    ends = np.flatnonzero(~space & (gap[1:] | np.roll(space, -1))) + 1
    return WordSpans(starts, ends, np.searchsorted(starts, sequence.bounds))


def count(records: Records, keys: WordBpeKeys) -> WordCounts:
    """Count the records' words, cut at white space."""
    return count_cut_words(training_text(records, normalizer_for(keys)), cut)


def _with_end_of_word(words: Ragged) -> tuple[Ragged, Array]:
    """Return each word's code points followed by END, and each symbol's start in `words.values`."""
    points, starts = code_points(words)
    ends = points.bounds[1:]
    symbols = Ragged(np.insert(points.values, ends, ord(END)), bounds_of(points.lengths + 1))
    return symbols, np.insert(starts, ends, starts[ends])


def train(keys: WordBpeKeys, corpus: Corpus) -> TrainedTokenizer:
    words = Words(corpus.word_shards(), lambda text: _with_end_of_word(text)[0], memory_per_byte=40)
    found = (np.flatnonzero(np.bincount(words.as_symbols(own.text).values)) for own in words)
    alphabet = list(map(chr, sorted({point for points in found for point in points.tolist()})))
    specials = Specials.of_keys(keys, TEXT_SPECIALS)
    merges, record = bpe_common.learn(
        keys,
        corpus,
        words,
        specials=specials.tokens,
        alphabet=alphabet,
        symbol_of=point_table({character: n for n, character in enumerate(alphabet)}, -1),
    )
    model = specs.bpe_model([*specials.tokens, *alphabet], merges, specials.unknown)
    spec = word_spec(model, specials.tokens, normalizer_for(keys))
    return TrainedTokenizer("word_bpe", "text", spec, specials.stated_roles, record)


def word_spec(model: Spec, specials: Sequence[str], normal_form: Spec | None = None) -> Spec:
    """Build a `tokenizer.json` that applies the BPE `model` word by word.

    Its normalizer leaves exactly one space after each word, as the end-of-word symbol.
    """
    spaces = "".join(f"\\x{{{point:x}}}" for point in SPACES)
    edits = ((f"[{spaces}]+", END), (rf"\A{END}", ""), (rf"(?<=[^{END}])\z", END))
    steps = [*specs.steps_of(normal_form), *(specs.replacement(*edit) for edit in edits)]
    return specs.assemble(
        model,
        specials,
        normalizer={"type": "Sequence", "normalizers": steps},
        pre_tokenizer=specs.split_pre_tokenizer(END) | {"behavior": "MergedWithPrevious"},
        decoder={
            "type": "Sequence",
            "decoders": [{"type": "Fuse"}, specs.replacement(rf"{END}\z", "")],
        },
    )


def recognise(spec: Spec) -> TrainedTokenizer | None:
    specials = Specials.of_spec(spec)
    base = [*specials.tokens, *specs.characters_of(spec)]
    model = specs.bpe_model(base, specs.merges_of(spec), specials.unknown)
    is_word_bpe = spec == word_spec(model, specials.tokens, _normal_form(spec))
    is_word_bpe &= specials.unknown in specials.tokens
    return TrainedTokenizer("word_bpe", "text", spec) if is_word_bpe else None


def _normal_form(spec: Spec) -> Spec | None:
    steps = specs.steps_of(spec.get("normalizer"))[:1]
    return next((step for step in steps if step["type"] in ("NFC", "NFKC")), None)


def load(spec: Spec) -> Model:
    return WordBpe(spec)


class WordBpe(Model):
    """Encodes text by cutting it at white space, then merging characters within each word."""

    @cached_property
    def spellings(self) -> None:
        return None

    @cached_property
    def _unknown(self) -> int:
        return int(self.specials[self.spec["model"]["unk_token"]])

    @cached_property
    def _library(self) -> LibraryEncoder:
        return LibraryEncoder(self)

    @cached_property
    def _encoder(self) -> Encoder:
        characters = {token: number for number, token in enumerate(self.tokens) if len(token) == 1}
        return bpe_common.encoder(self, point_table(characters, self._unknown), with_specials=True)

    @cached_property
    def _token_lengths(self) -> Array:
        """The number of characters that each id stands for, which is 1 for the unknown token."""
        lengths = np.array(list(map(len, self.tokens)))
        lengths[self._unknown] = 1
        return lengths

    def encode(self, sequence: Ragged) -> Tokens:
        changed = changed_records(_normal_form(self.spec), sequence)
        ids, offsets = self._library.encode_some(sequence, changed, self._encode_normal)
        return self.tokens_with_offsets(ids, offsets)

    def _encode_normal(self, sequence: Ragged) -> tuple[Ragged, Array]:
        cuts = cut(sequence)
        numbering = WordIndex(sequence.values)
        numbers = Ragged(numbering.of(cuts.starts, cuts.ends), cuts.bounds)
        words = numbering.words()
        symbols, starts = _with_end_of_word(words)
        ids = self._encoder.encode(symbols)
        edges = starts[bounds_of(self._token_lengths[ids.values])]

        # From within the distinct words to within the records.
        shifts = cuts.starts - words.bounds[numbers.values]
        shifts -= np.repeat(sequence.bounds[:-1], np.diff(cuts.bounds))
        shifts = np.repeat(shifts, ids.lengths[numbers.values])
        offsets = np.empty((len(shifts), 2), np.int64)
        for side, values in enumerate((edges[:-1], edges[1:])):
            offsets[:, side] = expand(Ragged(values, ids.bounds), numbers).values + shifts
        return expand(ids, numbers), offsets

    def decode(self, ids: Array) -> str:
        return " ".join(
            "".join(self.tokens[i] for i in self.without_specials(ids).tolist()).split()
        )
