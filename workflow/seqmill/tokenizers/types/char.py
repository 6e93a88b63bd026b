"""The `char` type: an id for each distinct character, in sorted order."""

from functools import cached_property

import numpy as np

from seqmill.base.arrays import Array, Ragged
from seqmill.base.errors import RecordError, SeqmillError
from seqmill.config.keys.tokenizers import CharKeys
from seqmill.store.alphabets import ALPHABETS, RARE_RESIDUES, letters_of
from seqmill.store.records import Records
from seqmill.store.tokens import Tokens
from seqmill.store.word_counts import WordCounts
from seqmill.tokenizers import spec as specs
from seqmill.tokenizers.folder import TrainedTokenizer
from seqmill.tokenizers.model import Model
from seqmill.tokenizers.pretokenize.code_points import code_points, point_table
from seqmill.tokenizers.spec import Spec
from seqmill.tokenizers.specials import Specials
from seqmill.tokenizers.training.corpus import Corpus

BLOCK = 1 << 22


def _code_points(text: Array) -> Array:
    if text.max(initial=0) < 0x80:
        return text
    return np.frombuffer(text.tobytes().decode().encode("utf-32-le"), "<u4")


def count(records: Records, keys: CharKeys) -> WordCounts:
    """Count the records' characters, each as a word of its own."""
    points = _code_points(records.sequence.values)
    counts = np.zeros(int(points.max(initial=0)) + 1, np.int64)
    for start in range(0, len(points), BLOCK):
        counts += np.bincount(points[start : start + BLOCK], minlength=len(counts))
    seen = np.flatnonzero(counts)
    return WordCounts(Ragged.of_strings(list(map(chr, seen.tolist()))), counts[seen])


def train(keys: CharKeys, corpus: Corpus) -> TrainedTokenizer:
    characters = sorted(corpus.words().text.to_strings())
    if not characters:
        raise SeqmillError(f"{corpus.name}: there is nothing to train on.")
    specials = Specials.of_keys(keys, [])
    return _build(characters, corpus.alphabet, specials)


def _build(characters: list[str], alphabet: str, specials: Specials) -> TrainedTokenizer:
    kept = "".join(c for c in RARE_RESIDUES if c in characters) if alphabet == "protein" else ""
    letters = letters_of(alphabet, kept)
    # With an unknown token that is not in the vocabulary, `tokenizers` refuses a new character.
    absent = "<unk>" if "<unk>" not in specials.tokens else "<no token>"
    spec = specs.assemble(
        specs.lookup_model([*specials.tokens, *characters], specials.unknown or absent),
        specials.tokens,
        normalizer=specs.letter_normalizer(letters) if letters else None,
        pre_tokenizer=specs.split_pre_tokenizer(r"[\s\S]"),
        decoder={"type": "Fuse"},
    )
    return TrainedTokenizer("char", alphabet, spec, specials.stated_roles, kept_residues=kept)


def recognise(spec: Spec) -> TrainedTokenizer | None:
    characters, specials = specs.characters_of(spec), Specials.of_spec(spec)
    built = (_build(characters, name, specials) for name in ("text", *ALPHABETS))
    return next((trained for trained in built if trained.spec == spec), None)


def load(spec: Spec) -> Model:
    return Characters(spec)


class Characters(Model):
    """Encodes each character as one token, and refuses a new one unless it has an unknown token."""

    short_text = 10

    @cached_property
    def _id_of(self) -> Array:
        """A table from code point to id, where unseen characters get `_unknown`."""
        ids = {token: number for number, token in enumerate(self.tokens) if len(token) == 1}
        table = point_table(ids, self._unknown)
        return table.astype(np.min_scalar_type(max(len(self.tokens), 256)))

    @cached_property
    def _unknown(self) -> int:
        """The unknown token's id, or else the one after the last."""
        return int(self.specials.get(self.spec["model"]["unk_token"], len(self.tokens)))

    @cached_property
    def spellings(self) -> Ragged | None:
        return self.names if self._unknown == len(self.tokens) else None

    def decode(self, ids: Array) -> str:
        return self.names.take(self.without_specials(ids)).values.tobytes().decode()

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
        if self.spellings is not None:
            return self.contiguous_tokens(Ragged(ids, bounds))
        edges = code_points(sequence)[1]
        shifts = np.repeat(sequence.bounds[:-1], np.diff(bounds))
        offsets = np.column_stack((edges[:-1] - shifts, edges[1:] - shifts))
        return self.tokens_with_offsets(Ragged(ids, bounds), offsets)
