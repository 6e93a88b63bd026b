"""The `char` type: an id for each distinct character, in sorted order."""

from functools import cached_property

import numpy as np

from seqmill.base.arrays import Array, Ragged
from seqmill.base.errors import RecordError, SeqmillError
from seqmill.config.registry import Settings
from seqmill.data.alphabets import ALPHABETS
from seqmill.data.records import Records
from seqmill.data.tokens import Tokens
from seqmill.data.word_counts import WordCounts
from seqmill.tokenizers import spec as specs
from seqmill.tokenizers.code_points import point_table
from seqmill.tokenizers.corpus import Corpus
from seqmill.tokenizers.folder import TrainedTokenizer
from seqmill.tokenizers.model import Model
from seqmill.tokenizers.spec import Spec

BLOCK = 1 << 22


def _code_points(text: Array) -> Array:
    if text.max(initial=0) < 0x80:
        return text
    return np.frombuffer(text.tobytes().decode().encode("utf-32-le"), "<u4")


def count(records: Records) -> WordCounts:
    """Count the records' characters, each as a word of its own."""
    points = _code_points(records.sequence.values)
    counts = np.zeros(int(points.max(initial=0)) + 1, np.int64)
    for start in range(0, len(points), BLOCK):
        counts += np.bincount(points[start : start + BLOCK], minlength=len(counts))
    seen = np.flatnonzero(counts)
    return WordCounts(Ragged.of_strings(list(map(chr, seen.tolist()))), counts[seen])


def train(settings: Settings, corpus: Corpus) -> TrainedTokenizer:
    characters = sorted(corpus.words().text.to_strings())
    if not characters:
        raise SeqmillError(f"{corpus.name}: there is nothing to train on.")
    return TrainedTokenizer("char", corpus.alphabet, _spec(characters, corpus.alphabet))


def _spec(characters: list[str], alphabet: str) -> Spec:
    # The unknown token is not in the vocabulary, which makes `tokenizers` refuse a new character.
    return specs.assemble(
        specs.lookup_model(characters, "<unk>"),
        [],
        normalizer=specs.letter_normalizer(ALPHABETS[alphabet]) if alphabet in ALPHABETS else None,
        pre_tokenizer=specs.split_pre_tokenizer(r"[\s\S]"),
        decoder={"type": "Fuse"},
    )


def recognise(spec: Spec) -> TrainedTokenizer | None:
    characters = specs.characters_of(spec)
    fitting = (name for name in ("text", *ALPHABETS) if spec == _spec(characters, name))
    return next((TrainedTokenizer("char", alphabet, spec) for alphabet in fitting), None)


def load(spec: Spec) -> Model:
    return Characters(spec)


class Characters(Model):
    """Encodes each character as one token, and refuses one that training did not see."""

    @cached_property
    def _id_of(self) -> Array:
        """A table from code point to id, where unseen characters get the id after the last."""
        table = point_table(self.spec["model"]["vocab"], len(self.tokens))
        return table.astype(np.min_scalar_type(max(len(self.tokens), 256)))

    def encode(self, sequence: Ragged) -> Tokens:
        points, bounds = _code_points(sequence.values), sequence.bounds
        if len(points) < len(sequence.values):
            bounds = bounds - np.searchsorted(
                np.flatnonzero(sequence.values & 0xC0 == 0x80), bounds
            )
        ids = self._id_of[points]
        if ids.max(initial=0) == len(self.tokens):
            at = int(ids.argmax())
            record = int(np.searchsorted(bounds, at, "right")) - 1
            raise RecordError(
                record,
                f"the character {chr(points[at])!r} (U+{points[at]:04X}) at position "
                f"{at - bounds[record] + 1:,} is not one that this tokenizer was trained on.",
            )
        return self.contiguous_tokens(Ragged(ids, bounds))
